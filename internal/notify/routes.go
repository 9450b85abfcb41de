package notify

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/question"
)

// Audience is the chats of one platform that show a question, and the people who may answer it.
type Audience struct{ Chats, People []string }

// subject is all that routing needs to know of a question.
type subject struct {
	kind                  question.Kind
	dir, mainDir, machine string
	keptOut               bool // its own machine keeps it out of chat
}

func subjectOf(q question.Question) subject {
	return subject{kind: q.Kind, dir: q.Agent.Dir, mainDir: q.Agent.MainDir, machine: q.Agent.Machine, keptOut: q.NoChat}
}

type route struct {
	config.Route
	realDir string // Dir with its links followed, as agents tend to report it
}

type routes []route

func newRoutes(tables []config.Route) (rs routes) {
	for _, r := range tables {
		realDir, _ := filepath.EvalSymlinks(r.Dir) // it may be another machine's
		rs = append(rs, route{r, realDir})
	}
	return rs
}

// KeptOutOfChat reports whether the configuration's routes keep a question out of every chat.
func KeptOutOfChat(cfg config.Config, q question.Question) bool {
	r := newRoutes(cfg.Routes).first(subjectOf(q))
	return r != nil && r.keepsOut()
}

// first returns the route that decides, or nil if none fits.
func (rs routes) first(s subject) *route {
	for i, r := range rs {
		if r.takes(s.kind) && r.covers(s) {
			return &rs[i]
		}
	}
	return nil
}

func (r route) takes(kind question.Kind) bool {
	// A turn says much what a question does, so what keeps one out keeps the other out.
	return r.Kinds.Has(kind) || kind.Permits().Stop && r.keepsOut() && r.Kinds.Has(question.KindQuestion)
}

func (r route) keepsOut() bool { return r.To != nil && len(r.To) == 0 }

func (r route) covers(s subject) bool {
	holds := func(dir string) bool { return under(r.Dir, dir) || under(r.realDir, dir) }
	return (r.Dir == "" || holds(s.dir) || holds(s.mainDir)) && (r.Machine == "" || strings.EqualFold(r.Machine, s.machine))
}

// under reports whether dir is parent, or lies below it.
func under(parent, dir string) bool {
	rest, err := filepath.Rel(parent, dir)
	return err == nil && filepath.IsAbs(parent) && filepath.IsLocal(rest)
}

// audience returns who on a platform gets a question.
func (r *rules) audience(platform string, s subject) Audience {
	first := r.routes.first(s)
	if s.keptOut || first != nil && first.keepsOut() {
		return Audience{}
	}
	if platform == Devices {
		return Audience{Chats: []string{Devices}}
	}
	table := r.config.Chats()[platform]
	if table == nil || !table.Kinds.Has(s.kind) {
		return Audience{}
	}
	if first == nil {
		return audienceOf(platform, table, config.Route{}, s.kind)
	}
	return audienceOf(platform, table, first.Route, s.kind)
}

// audienceOf returns who gets a kind by a route. The zero route stands for none.
func audienceOf(platform string, table *config.Chat, r config.Route, kind question.Kind) Audience {
	a := Audience{Chats: idsOn(platform, r.To), People: slices.Concat(table.Allow, idsOn(platform, r.Allow))}
	if r.To == nil && table.Chat != "" {
		a.Chats = []string{table.Chat}
	}
	if !kind.Permits().Stop || r.Kinds.Names(kind) {
		return a
	}
	// A turn lets its reader start work, so nobody new gets one unasked. A
	// direct chat goes by the id of its person.
	if slices.Contains(a.Chats, table.Chat) && (table.Kinds.Names(kind) || slices.Contains(table.Allow, table.Chat)) {
		return Audience{Chats: []string{table.Chat}, People: table.Allow}
	}
	return Audience{}
}

// everybody returns each chat of a platform that can get a question, and each person who may answer one.
func (r *rules) everybody(platform string) Audience {
	table := r.config.Chats()[platform]
	if table == nil {
		return Audience{}
	}
	all := audienceOf(platform, table, config.Route{}, question.KindQuestion)
	for _, route := range r.routes {
		all.Chats, all.People = append(all.Chats, idsOn(platform, route.To)...), append(all.People, idsOn(platform, route.Allow)...)
	}
	return all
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
