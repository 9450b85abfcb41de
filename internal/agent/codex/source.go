// Package codex relays the prompts of running Codex sessions.
//
// The locks in Codex's home say which threads are alive, and which process holds
// each. Every such thread has one reconciler, which compares two durable things:
// Codex's record of the thread, and the inbox's records of its questions. It
// raises what is missing, reports what the record proves, and sends what waits.
// It stores nothing else, so a restart is only another comparison.
//
// An answer goes through the shared app-server if that holds the thread, and
// otherwise through the terminal or `codex queue`. It is marked in the inbox
// before the first byte, and a marked message is never sent again.
package codex

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/agent/codex/holder"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/proc"
)

// name is the kind of the agents, and the source of their asks.
const name = "codex"

// surveyDelay gathers the events of one change, such as a lock's creation and
// its taking, which makes no event of its own.
const surveyDelay = 50 * time.Millisecond

// Keyboard types answers in the terminal of a Codex that runs alone.
type Keyboard interface {
	Reach(ctx context.Context, pid int, version string) error
	Deliver(ctx context.Context, d terminal.Delivery) error
}

// Options configures a Source.
type Options struct {
	Home     string // Codex's home, absolute; it need not exist yet
	Inbox    *inbox.Inbox
	Keyboard Keyboard
	Log      *slog.Logger
}

// Source watches one Codex home.
type Source struct {
	opts    Options
	stale   signal // the locks need another look
	running sync.WaitGroup
	hosts   map[proc.ID]*host
	adopted bool // the threads that the inbox knew at the start have been taken on

	mu      sync.Mutex
	threads map[string]*thread
	trouble error
}

// New returns a Source that does nothing until it is run.
func New(opts Options) *Source {
	return &Source{opts: opts, stale: newSignal(), hosts: map[proc.ID]*host{}, threads: map[string]*thread{}}
}

// Run relays until ctx ends.
func (s *Source) Run(ctx context.Context) error {
	defer s.running.Wait()
	files := &watcher{changed: s.stale.raise, written: s.written}
	defer files.close()
	var retry backoff
	for due := time.After(0); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-s.stale:
			if due == nil || retry.failing() {
				due = time.After(surveyDelay)
			}
		case <-due:
			err := s.survey(ctx, files)
			if err != nil && !retry.failing() && ctx.Err() == nil {
				s.opts.Log.Warn("cannot watch Codex", "error", err)
			}
			s.mu.Lock()
			s.trouble = err
			s.mu.Unlock()
			due = retry.after(err)
		}
	}
}

// survey gives each thread to its reconciler, and watches for what could change that.
func (s *Source) survey(ctx context.Context, files *watcher) error {
	locks, err := holder.Locks(ctx, s.opts.Home)
	if err != nil {
		return err
	}
	bindings, err := s.unheld(ctx)
	if err != nil {
		return err
	}
	for _, lock := range locks {
		b := binding{opened: lock.Created}
		if b.host, err = s.host(ctx, lock.PID); err != nil {
			return err
		}
		b.owed = bindings[lock.ThreadID].owed
		bindings[lock.ThreadID] = b
	}
	watched := []string{holder.Dir(s.opts.Home)}
	rollouts := rollout.Find(s.opts.Home, slices.Collect(maps.Keys(bindings)))
	for id, b := range bindings {
		b.rollout = rollouts[id]
		b.meta, b.described = rollout.ReadMeta(b.rollout)
		bindings[id] = b
		// A lock that was left behind can be taken again with no event but the next record.
		if b.rollout != "" {
			watched = append(watched, b.rollout)
		} else if !b.opened.IsZero() {
			watched = append(watched, rollout.Dirs(s.opts.Home, b.opened)...)
		}
		if b.host != nil { // going back in a thread begins a new file
			watched = append(watched, rollout.Dirs(s.opts.Home, time.Now())...)
		}
	}
	err = files.watch(watched)
	s.assign(ctx, bindings)
	s.adopted = true
	return err
}

// unheld returns an empty binding for each thread that needs a reconciler even if it has no lock.
func (s *Source) unheld(ctx context.Context) (map[string]binding, error) {
	bindings := map[string]binding{}
	if !s.adopted {
		asks, err := s.opts.Inbox.Held(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, records := range asks {
			if ask(records).waiting() {
				bindings[records[0].Agent.Session] = binding{owed: true}
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range s.threads {
		bindings[id] = binding{}
	}
	return bindings, nil
}

// host returns the process with this pid, or nil if there is none.
func (s *Source) host(ctx context.Context, pid int) (*host, error) {
	if pid == 0 {
		return nil, nil
	}
	info, err := proc.Find(pid)
	if errors.Is(err, proc.ErrGone) {
		return nil, nil
	}
	if err != nil || s.hosts[info.ID] != nil {
		return s.hosts[info.ID], err
	}
	process, err := holder.Describe(s.opts.Home, info)
	if err != nil {
		return nil, err
	}
	h := &host{Process: process}
	maps.DeleteFunc(s.hosts, func(id proc.ID, _ *host) bool { return id.Gone() })
	s.hosts[info.ID] = h
	s.running.Go(func() {
		if err := info.ID.Wait(ctx); err != nil && ctx.Err() == nil {
			s.opts.Log.Warn("the end of a Codex process may be noticed late", "pid", pid, "error", err)
			<-ctx.Done()
		}
		h.close()
		s.stale.raise()
	})
	return h, nil
}

func (s *Source) assign(ctx context.Context, bindings map[string]binding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, b := range bindings {
		t := s.threads[id]
		if t == nil && (b.host != nil || b.owed) {
			t = newThread(s.opts, id, s.stale.raise)
			s.threads[id] = t
			s.running.Go(func() { t.run(ctx, func() bool { return s.retire(t) }) })
		}
		if t != nil {
			b.findSuccessors(bindings)
			t.assigned.Store(&b)
			t.wake.raise()
		}
	}
}

// retire lets a reconciler end, unless its thread has been taken up again.
func (s *Source) retire(t *thread) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.assigned.Load().host != nil {
		return false
	}
	delete(s.threads, t.id)
	return true
}

// written is told of each write to a rollout that is watched.
func (s *Source) written(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.threads {
		if b := t.assigned.Load(); b.rollout == path && b.host != nil && b.described {
			t.wake.raise()
			return
		}
	}
	s.stale.raise()
}
