package claude

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// Presence says whether a subagent's dialog may be kept out of its terminal.
type Presence interface {
	SaidAway(machine string) bool
	Changed() <-chan struct{}
	AwaitInput(ctx context.Context) error
}

// Options configures a Source.
type Options struct {
	Source   *source.Source
	Presence Presence
	// Home is a configuration directory to look in for running sessions, beside those that hooks have named.
	Home string
	// PrintApprovals reports whether `claude -p` is to wait for an approval.
	PrintApprovals func() bool
}

// Source is the daemon's half: it raises what hooks ask, and judges how each ask ends.
type Source struct {
	opts    Options
	running chan struct{}   // closed once ctx is set and the stored state is back
	ctx     context.Context // Run's
	tasks   sync.WaitGroup
	turns   sync.Map // *turn, by its ask's key
	homes   sync.Map // the configuration directories that are stored

	mu       sync.Mutex
	sessions map[sessionKey]*session
}

// New returns a Source. It takes events once Run has begun.
func New(opts Options) *Source {
	return &Source{opts: opts, running: make(chan struct{}), sessions: map[sessionKey]*session{}}
}

// Run carries on from before the last restart, and works until ctx ends.
func (s *Source) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	s.ctx = ctx
	err := s.restore(ctx)
	if err == nil || ctx.Err() != nil {
		close(s.running)
		<-ctx.Done()
		err = nil
	}
	s.mu.Lock() // after this, join starts nothing
	cancel()
	s.mu.Unlock()
	s.tasks.Wait()
	return err
}

// join returns a session, which it begins to follow if it is new.
func (s *Source) join(id identity) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	shared := s.opts.Source.Join(id.agent())
	joined := s.sessions[id.sessionKey]
	if joined != nil && joined.Session == shared {
		joined.learn(id)
		return joined
	}
	joined = &session{
		Session: shared, opts: &s.opts, woken: source.NewSignal(), id: id, requests: map[string]*request{}, calmSince: time.Now(),
	}
	s.sessions[id.sessionKey] = joined
	if s.ctx.Err() == nil {
		s.tasks.Go(func() {
			s.follow(s.ctx, joined)
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.sessions[id.sessionKey] == joined && s.ctx.Err() == nil {
				delete(s.sessions, id.sessionKey)
			}
		})
	}
	return joined
}

func (s *Source) find(key sessionKey) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions[key]
}

// Health lists the living sessions.
func (s *Source) Health() (report health.Report) {
	for _, shared := range s.opts.Source.Sessions(Name) {
		known := shared.Agent()
		agent := health.Agent{Agent: shared.Describe(), Version: known.Version, Route: "hook"}
		if in := s.find(sessionKey{known.Session, known.Process}); in != nil && in.lacksMod() {
			agent.NotRelayed = "replies to its stopped turns, since Beckon's mod has not loaded"
			agent.Fix = "Run `beckon setup claude`, which says what keeps the mod from loading. Then type /reload-plugins in Claude Code."
		} else if !s.opts.Presence.SaidAway("") {
			agent.NotRelayed = "answers to subagents' prompts, until `beckon away`"
			agent.Fix = "Run `beckon away` when you leave. Until then Beckon tells you of such a prompt, and you answer it in the terminal."
		}
		report.Agents = append(report.Agents, agent)
	}
	return report
}

// Handle takes one event from [Relay].
func (s *Source) Handle(ctx context.Context, data []byte) (any, error) {
	var e event
	if err := jsonlimit.Unmarshal(data, &e); question.ReasonOf(err) == question.OverLimit {
		return nil, err
	} else if err != nil || e.Session.ID == "" {
		return nil, question.Refuse(question.Invalid, "this is not an event of `beckon hook claude`")
	}
	select {
	case <-s.running:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if e.At.IsZero() {
		e.At = time.Now()
	}
	s.remember(ctx, e.Session.Home)
	got, err := s.handle(ctx, e)
	if err == nil && !got.Raised && got.Answered == nil {
		err = ctx.Err() // a daemon that is stopping has let go of its asks, and the hook must come back
	}
	return got, err
}

func (s *Source) handle(ctx context.Context, e event) (reply, error) {
	// A process that seems gone is in another container, where its end could not be seen.
	asks := e.Ask != nil && !e.Hook.Gone() && !e.Session.Process.Gone()
	switch known := s.find(e.Session.sessionKey); e.Name {
	case permissionRequest:
		if asks && len(e.Calls) == 1 {
			waits, err := s.join(e.mainAgent()).raiseRequest(ctx, e)
			return reply{Raised: waits && err == nil}, err
		}
	case offerTurn:
		if known != nil {
			e.Session.Dir = "" // the mod does not know the project, which the session's directory must not leave
		}
		if asks && e.Offer.Key != "" {
			err := s.raiseTurn(ctx, s.join(e.mainAgent()), e)
			return reply{Raised: err == nil}, err
		}
	case awaitAnswers:
		if known != nil {
			return await(ctx, known, e)
		}
	case offerEnded:
		if t := s.turnOf(e); t != nil {
			t.ended.Store(&e.Offer)
			t.ask.Wake()
		}
	case sessionStart, preToolUse:
		s.join(e.mainAgent()).observe(e)
	case sessionEnd:
		if known != nil {
			known.leave()
		}
	default: // Claude Code does not wait for these, so they can trail the session's end, and must not revive it
		if known == nil && e.Session.stillRuns() {
			known = s.join(e.mainAgent())
		}
		if known != nil && (e.Ask != nil || e.Name != stop && e.Name != stopFailure) {
			known.observe(e)
		}
	}
	return reply{}, nil
}

// await gives a hook its answers, or nothing once the ask has ended without them.
//
// A hook that comes back after a restart gets them even if they were marked:
// it would not be asking had it received them, and it prints only once.
func await(ctx context.Context, in *session, e event) (reply, error) {
	ask := in.Ask(e.key())
	if ask == nil {
		return reply{}, nil
	}
	answered, err := ask.Take(ctx)
	if errors.Is(err, source.ErrSettled) {
		err = nil
	}
	return reply{Answered: answered}, err
}
