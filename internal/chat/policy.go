package chat

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/question"
)

// policy is the configuration as one platform sees it: where a question goes,
// and who may answer it.
type policy struct {
	kinds    config.Kinds
	home     audience // for a question that no route fits
	routes   []route
	chats    map[string]bool // every chat that a question can go to
	everyone map[string]bool // everybody who may answer some question
}

// audience is the chats that show a question, and the people who may answer it.
type audience struct{ chats, people []string }

type route struct {
	config.Route
	realDir string // Dir with its links followed, as agents tend to report it
	audience
}

func newPolicy(cfg config.Config, platform string) *policy {
	table := cfg.Chats()[platform]
	p := &policy{kinds: table.Kinds, home: audience{people: table.Allow}, chats: map[string]bool{}, everyone: map[string]bool{}}
	if table.Chat != "" {
		p.home.chats = []string{table.Chat}
	}
	p.include(p.home)
	for _, r := range cfg.Routes {
		a := audience{chats: p.home.chats, people: slices.Concat(table.Allow, idsOn(platform, r.Allow))}
		if r.To != nil {
			a.chats = idsOn(platform, r.To)
		}
		p.include(a)
		realDir, _ := filepath.EvalSymlinks(r.Dir) // it may be another machine's
		p.routes = append(p.routes, route{r, realDir, a})
	}
	return p
}

func (p *policy) include(a audience) {
	for _, chat := range a.chats {
		p.chats[chat] = true
	}
	for _, person := range a.people {
		p.everyone[person] = true
	}
}

// idsOn picks one platform's ids from names like "feishu:oc_1".
func idsOn(platform string, names []string) (ids []string) {
	for _, name := range names {
		if id, ok := strings.CutPrefix(name, platform+":"); ok && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (p *policy) audienceOf(q question.Question) audience {
	if !p.kinds.Has(q.Kind) {
		return audience{}
	}
	for _, r := range p.routes {
		here := r.Dir == "" || under(r.Dir, q.Agent.Dir) || under(r.realDir, q.Agent.Dir)
		if here && r.Kinds.Has(q.Kind) && (r.Machine == "" || strings.EqualFold(r.Machine, q.Agent.Machine)) {
			return r.audience
		}
	}
	return p.home
}

// under reports whether dir is parent, or lies below it.
func under(parent, dir string) bool {
	rest, err := filepath.Rel(parent, dir)
	return err == nil && filepath.IsAbs(parent) && filepath.IsLocal(rest)
}

// RouteProblems describes each route that can never fit a question, or that
// names a chat which is not set up.
func RouteProblems(cfg config.Config) (problems []string) {
	chats := cfg.Chats()
	for i, r := range cfg.Routes {
		if why := neverFits(r, cfg.Routes[:i]); why != "" {
			problems = append(problems, fmt.Sprintf("route %d can never fit: %s", i+1, why))
		}
		for _, name := range slices.Concat(r.To, r.Allow) {
			if platform, _, _ := strings.Cut(name, ":"); chats[platform] == nil {
				problems = append(problems, fmt.Sprintf("route %d names %s, but [%s] is not set up", i+1, name, platform))
			}
		}
	}
	return problems
}

func neverFits(r config.Route, earlier []config.Route) string {
	left := slices.DeleteFunc([]question.Kind{question.KindQuestion, question.KindApproval, question.KindPlan},
		func(k question.Kind) bool { return !r.Kinds.Has(k) })
	if len(left) == 0 {
		return "its kinds are empty"
	}
	for i, e := range earlier {
		if (e.Dir == "" || under(e.Dir, r.Dir)) && (e.Machine == "" || strings.EqualFold(e.Machine, r.Machine)) {
			if left = slices.DeleteFunc(left, e.Kinds.Has); len(left) == 0 {
				return fmt.Sprintf("route %d comes first and takes its questions; put the narrower route first", i+1)
			}
		}
	}
	return ""
}
