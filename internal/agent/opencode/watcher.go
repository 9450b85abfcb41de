// Package opencode relays opencode's permissions, questions and turns.
//
// opencode 2 runs one background service, and [Watcher] is one more of its
// clients. An event only says which session to look at again, so a gap in the
// events needs no path of its own. opencode 1 has no service, and loads [Plugin].
package opencode

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/beckon/beckon/internal/backoff"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
)

// Plugin is the code of the plugin for opencode 1, for plugin.Script.
//
//go:embed plugin.mjs
var Plugin string

const (
	kind = "opencode"
	// settleWait lets `opencode run` and --auto settle their own requests, which takes them under 50 ms.
	settleWait = 250 * time.Millisecond
	retryWait  = 2 * time.Second
	everything = "" // in place of a session's id
)

// Watcher follows the service of one user.
type Watcher struct {
	source  *source.Source
	state   string // opencode's directory of state
	service atomic.Pointer[service]
	trouble atomic.Pointer[error]
	stale   source.Signal
	tasks   sync.WaitGroup
	// terminals holds the proc.ID of each one whose exit is awaited.
	terminals sync.Map
	// denied holds, by session, the millisecond of our last denial with no reason, which ends its turn.
	denied sync.Map

	mu       sync.Mutex
	dirty    map[string]bool     // the sessions to look at again
	requests map[string]*request // by key

	// Only reconcile touches these.
	seen  map[string]time.Time // when each request that is yet to be raised was first seen
	turns map[string]int64     // when each session's last turn that was dealt with began
}

// New returns a Watcher of opencode's directory of state, which need not exist.
func New(s *source.Source, state string) *Watcher {
	return &Watcher{
		source: s, state: state, stale: source.NewSignal(), dirty: map[string]bool{}, requests: map[string]*request{},
		seen: map[string]time.Time{}, turns: map[string]int64{},
	}
}

// Run relays until ctx ends.
func (w *Watcher) Run(ctx context.Context) error {
	defer w.tasks.Wait()
	path, moved := filepath.Join(w.state, "service.json"), source.NewSignal()
	for file, changed := range map[string]func(){path: moved.Raise, w.tabsFile(): func() { w.touch(everything) }} {
		stop, err := w.source.Files.Watch(file, changed)
		if err != nil {
			w.source.Log.Warn("opencode may be noticed late", "error", err)
		}
		defer stop()
	}
	var started sync.Once
	for pauses := (backoff.Pauses{First: 50 * time.Millisecond, Longest: time.Minute}); ctx.Err() == nil; {
		svc, err := findService(path)
		w.service.Store(svc)
		started.Do(func() { w.tasks.Go(func() { w.reconcile(ctx) }) })
		if svc != nil {
			err = svc.listen(ctx, func(e event) {
				pauses.Reset()
				w.trouble.Store(nil)
				w.hear(e)
			})
			svc.client.CloseIdleConnections()
		}
		w.trouble.Store(&err)
		if w.touch(everything); svc != nil {
			pauses.WaitOr(ctx, moved)
			continue
		}
		select {
		case <-moved:
		case <-ctx.Done():
		}
	}
	return nil
}

// Health speaks of the service only while that runs.
func (w *Watcher) Health() health.Report {
	link := health.Link{Name: "opencode's service", OK: true, Detail: "connected"}
	if err := w.trouble.Load(); err != nil && !errors.Is(*err, errNoService) {
		link.OK, link.Detail, link.Fix = false, (*err).Error(), "Have it listen on 127.0.0.1, and run `opencode service restart`."
	} else if w.service.Load() == nil {
		return health.Report{}
	}
	return health.Report{Links: []health.Link{link}}
}

func (w *Watcher) touch(session string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dirty[session] = true
	for _, r := range w.requests {
		if session == everything || r.Session == session {
			r.ask.Wake()
		}
	}
	w.stale.Raise()
}

func (w *Watcher) hear(e event) {
	if e.Type == "permission.replied" {
		w.replied(e.Data.SessionID, e.Data.RequestID, e.Data.Reply)
	}
	w.touch(cmp.Or(e.Data.SessionID, e.Data.Form.SessionID))
}

// reconcile takes up the asks of the last daemon, and then looks at each session that may have changed.
func (w *Watcher) reconcile(ctx context.Context) {
	held, err := w.source.Held(ctx, kind)
	for _, h := range held {
		r := &request{w: w, ctx: ctx, key: h.Key, progress: progress{unsure: source.Marked(h.Questions[0])}}
		_ = json.Unmarshal(h.Memo, &r.memo) // an empty memo names a service that is gone
		r.follow(w.source.Join(agentOf(h.Questions[0].Agent.Session, h.Questions[0].Agent.Dir)).Resume(h, r.judge))
	}
	if err != nil {
		w.source.Log.Error("cannot carry on with opencode's questions", "error", err)
	}
	for {
		select {
		case <-w.stale:
		case <-ctx.Done():
			return
		}
		w.mu.Lock()
		dirty := w.dirty
		w.dirty = map[string]bool{}
		w.mu.Unlock()
		svc, shown := w.service.Load(), w.findTerminals(ctx)
		if dirty[everything] {
			w.addAll(ctx, svc, dirty, shown)
		}
		for id := range dirty {
			if err := w.look(ctx, svc, id, shown); err != nil && w.trouble.Load() == nil && ctx.Err() == nil { // or else a new connection will
				w.source.Log.Warn("cannot read a session of opencode; trying again", "error", err)
				time.AfterFunc(retryWait, func() { w.touch(id) })
			}
		}
	}
}

// addAll puts every session that can matter in place of everything.
func (w *Watcher) addAll(ctx context.Context, svc *service, dirty map[string]bool, shown map[string][]proc.Info) {
	delete(dirty, everything)
	var active map[string]any
	if svc.get(ctx, "/session/active", &active) != nil && svc != nil && w.trouble.Load() == nil { // or else a new connection will
		time.AfterFunc(retryWait, func() { w.touch(everything) })
	}
	for id := range active {
		dirty[id] = true
	}
	for id := range shown {
		dirty[id] = true
	}
	for _, session := range w.source.Sessions(kind) {
		dirty[session.Agent().Session] = true
	}
}

func agentOf(session, dir string) source.Agent {
	return source.Agent{Kind: kind, Session: session, Dir: dir, Route: "service"}
}

// look brings one session's row, requests and turn up to date.
func (w *Watcher) look(ctx context.Context, svc *service, id string, shown map[string][]proc.Info) error {
	info, err := svc.session(ctx, id)
	root := info // a subagent asks in the name of the session that people see
	for root.ParentID != "" && err == nil {
		root, err = svc.session(ctx, root.ParentID)
	}
	terminals, deleted := shown[cmp.Or(root.ID, id)], errors.Is(err, errSettled)
	w.awaitTerminals(ctx, terminals)
	if over := svc == nil || err == nil && !info.working && !root.working; deleted || over && len(terminals) == 0 {
		if session := w.source.Find(agentOf(id, "")); session != nil {
			session.Leave()
		}
		delete(w.turns, id)
		return nil
	}
	if err != nil {
		return err
	}
	agent := agentOf(root.ID, root.Location.Directory)
	if agent.Title, agent.Version = root.Title, svc.Version; len(terminals) == 1 {
		agent.Terminal = terminals[0].ID.PID
	}
	session := w.source.Join(agent)
	switch {
	case info.working:
		if info.ID == root.ID {
			session.Working(time.UnixMilli(info.Time.Busy))
		}
		return w.raiseRequests(ctx, svc, session, info, len(terminals) > 0)
	case info.ID == root.ID && info.Time.Busy > 0:
		return w.raiseTurn(ctx, svc, session, info, terminals)
	}
	return nil
}
