package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/question"
)

// Name names the agent's kind, its source and its hook.
const Name = "claude"

// Store keeps small values across restarts.
type Store interface {
	Settings(ctx context.Context, prefix string) (map[string]string, error)
	SetSetting(ctx context.Context, key, value string) error
}

// Options configures a Source.
type Options struct {
	Inbox *inbox.Inbox
	Store Store
	Log   *slog.Logger
}

// Source is the daemon's half: it raises what hooks ask, and reports how each ask ends.
type Source struct {
	opts        Options
	running     chan struct{}   // closed once ctx is set and the stored state is back
	ctx         context.Context // Run's
	tasks       sync.WaitGroup
	transcripts watcher

	mu       sync.Mutex
	sessions map[sessionKey]*session
	requests map[proc.ID]*request // by their hook processes
}

// New returns a Source. It takes events once Run has begun.
func New(opts Options) *Source {
	return &Source{opts: opts, running: make(chan struct{}), sessions: map[sessionKey]*session{}, requests: map[proc.ID]*request{}}
}

// Run carries on from before the last restart, and works until ctx ends.
func (s *Source) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	s.ctx = ctx
	err := s.restore()
	if err == nil || ctx.Err() != nil {
		close(s.running)
		<-ctx.Done()
		err = nil
	}
	s.mu.Lock() // after this, spawn starts nothing
	cancel()
	s.mu.Unlock()
	s.tasks.Wait()
	return err
}

// spawn starts a task that Run waits for. The caller holds the mutex.
func (s *Source) spawn(task func()) {
	if s.ctx.Err() == nil {
		s.tasks.Go(task)
	}
}

func (s *Source) restore() error {
	sessions, err := s.opts.Store.Settings(s.ctx, sessionPrefix)
	if err != nil {
		return fmt.Errorf("reading Claude Code's sessions: %w", err)
	}
	held, err := s.opts.Inbox.Held(s.ctx, Name)
	if err != nil {
		return fmt.Errorf("reading Claude Code's questions: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stored := range sessions {
		var id identity
		if json.Unmarshal([]byte(stored), &id) == nil {
			s.join(id)
		}
	}
	for _, records := range held {
		var m memo
		_ = json.Unmarshal(records[0].Memo, &m) // an empty memo names processes that are gone, which ends the ask
		if records[0].State == question.Unconfirmed && s.sessions[m.Session.sessionKey] == nil {
			continue // its session has said all that it will
		}
		r := s.newRequest(m)
		r.ask = records[0].Ask
		s.spawn(func() { r.follow(s.ctx) })
	}
	return nil
}

// Health lists the living sessions.
func (s *Source) Health() (report health.Report) {
	s.mu.Lock()
	var living []identity
	for _, known := range s.sessions {
		living = append(living, known.identity)
	}
	s.mu.Unlock()
	slices.SortFunc(living, func(a, b identity) int { return cmp.Or(cmp.Compare(a.Dir, b.Dir), cmp.Compare(a.ID, b.ID)) })
	for _, id := range living {
		agent := health.Agent{Agent: id.agent(), Version: id.Version, Route: "hook"}
		if !s.opts.Inbox.Away("") {
			agent.NotRelayed = "subagents' prompts, until `beckon away`"
		}
		report.Agents = append(report.Agents, agent)
	}
	return report
}

// Handle takes one event from [Relay].
func (s *Source) Handle(ctx context.Context, data []byte) (any, error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil || e.Session.ID == "" {
		return nil, question.Refuse(question.Invalid, "this is not an event of `beckon hook claude`")
	}
	select {
	case <-s.running:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	switch {
	case e.Name == permissionRequest && e.Ask != nil && len(e.Calls) == 1:
		return s.raise(ctx, e)
	case e.Name == awaitAnswers:
		if r := s.requestOf(e.Hook); r != nil {
			return r.await(ctx)
		}
	default:
		s.observe(e)
	}
	return reply{}, ctx.Err() // a daemon that is stopping has let go of its requests
}

func (s *Source) requestOf(hook proc.ID) *request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[hook]
}

func (s *Source) observe(e event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Events that Claude Code does not wait for can trail the session's end, and must not revive it.
	switch known := s.sessions[e.Session.sessionKey]; {
	case e.Name == sessionStart:
		s.join(e.Session)
	case e.Name == preToolUse:
		s.join(e.Session).announce(e)
	case e.Name == sessionEnd && known != nil:
		s.leave(known)
	case e.Name == postToolUse || e.Name == postToolBatch:
		for _, c := range e.Calls {
			s.callEnded(e, c, known != nil && known.retire(c.ID))
		}
	}
}

// callEnded passes the news on to the requests that it can be about. If the
// call is a stranger, they include one whose call's beginning was missed. The
// caller holds the mutex.
func (s *Source) callEnded(e event, c call, stranger bool) {
	var unpaired []*request
	for _, r := range s.requests {
		switch {
		case r.Session.sessionKey != e.Session.sessionKey:
		case slices.Contains(r.Calls, c.ID):
			stranger = false
			r.hear(c)
		case len(r.Calls) == 0 && r.path == e.Transcript && r.Call.Tool == c.Tool && r.Call.Digest == c.Digest:
			unpaired = append(unpaired, r)
		}
	}
	if stranger && len(unpaired) == 1 {
		unpaired[0].Calls = []string{c.ID}
		unpaired[0].hear(c)
	}
}

// raise opens the ask of a hook, which may be repeating itself after a restart.
func (s *Source) raise(ctx context.Context, e event) (reply, error) {
	// A subagent's dialog opens only when the hook has exited. A process that
	// seems gone is in another container, where its end could not be seen.
	if e.Subagent && !s.opts.Inbox.Away("") || e.Hook.Gone() || e.Session.Process.Gone() {
		return reply{}, nil
	}
	s.mu.Lock()
	if s.requests[e.Hook] != nil {
		s.mu.Unlock()
		return reply{Raised: true}, nil
	}
	m := memo{Session: e.Session, Hook: e.Hook, Subagent: e.Subagent, Call: e.Calls[0]}
	m.Calls, m.Transcript = s.join(e.Session).candidates(e)
	r := s.newRequest(m) // from now on, so that it misses no event
	s.mu.Unlock()

	around := readBackground(ctx, e.Transcript, m.Calls)
	s.mu.Lock()
	r.session.Title = cmp.Or(around.named, around.title, r.session.Title)
	m.Session.Title = r.session.Title
	s.mu.Unlock()

	ask := *e.Ask
	ask.Agent, ask.Source, ask.Context = m.Session.agent(), Name, around.said
	ask.Key = fmt.Sprintf("%d@%s", e.Hook.PID, e.Hook.Birth)
	ask.Memo, _ = json.Marshal(m) // plain fields
	raised, err := s.opts.Inbox.Raise(ctx, inbox.Local, ask)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		delete(s.requests, e.Hook)
		if question.ReasonOf(err) != "" {
			s.opts.Log.Warn("a prompt of Claude Code stays in its terminal", "reason", err)
		}
		return reply{}, err
	}
	r.ask = raised[0].Ask
	s.spawn(func() { r.follow(s.ctx) })
	return reply{Raised: true}, nil
}
