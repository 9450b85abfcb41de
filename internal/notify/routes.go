package notify

import (
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/project"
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

type route struct{ config.Route }

type routes struct {
	tables  []config.Route
	machine string // this one, whose directories can be looked at
	links   links
}

func newRoutes(cfg config.Config) *routes { return &routes{tables: cfg.Routes, machine: cfg.Machine} }

// KeptOutOfChat reports whether the configuration's routes keep a question out of every chat.
func KeptOutOfChat(cfg config.Config, q question.Question) bool {
	r := newRoutes(cfg).first(subjectOf(q))
	return r != nil && r.keepsOut()
}

// first returns the route that decides, or nil if none fits.
func (rs *routes) first(s subject) *route {
	for _, table := range rs.tables {
		if r := (&route{table}); r.takes(s.kind) && rs.covers(r, s) {
			return r
		}
	}
	return nil
}

func (r route) takes(kind question.Kind) bool {
	// A turn says much what a question does, so what keeps one out keeps the other out.
	return r.Kinds.Has(kind) || kind.Permits().Stop && r.keepsOut() && r.Kinds.Has(question.KindQuestion)
}

func (r route) keepsOut() bool { return r.To != nil && len(r.To) == 0 }

// covers compares directories as they are written and with their links followed, since either side may use a link.
func (rs *routes) covers(r *route, s subject) bool {
	if r.Machine != "" && !strings.EqualFold(r.Machine, s.machine) {
		return false
	}
	if r.Dir == "" {
		return true
	}
	dirs := []string{s.dir, s.mainDir}
	if s.machine == rs.machine {
		dirs = append(dirs, rs.links.follow(s.dir))
	}
	followed := rs.links.follow(r.Dir)
	return slices.ContainsFunc(dirs, func(dir string) bool { return project.Within(r.Dir, dir) || project.Within(followed, dir) })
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
	// Nor does a group get the turns of a project whose questions a route takes away from it.
	if s.kind.Permits().Stop && !slices.Contains(table.Allow, table.Chat) && (first == nil || first.To == nil) {
		asking := s
		asking.kind = question.KindQuestion
		if other := r.routes.first(asking); other != nil && other.To != nil && !slices.Contains(idsOn(platform, other.To), table.Chat) {
			return Audience{}
		}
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
	for _, route := range r.routes.tables {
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
