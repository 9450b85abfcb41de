// Package codex relays the prompts and the stopped turns of running Codex sessions.
//
// The locks in Codex's home say which threads are alive, and which process holds
// each. Every such thread has one goroutine, which compares two durable things:
// Codex's record of the thread, and the inbox's records of its questions. It
// raises what is missing, reports what the record proves, and sends what waits.
// It stores nothing else, so a restart is only another comparison.
//
// An answer goes through the shared app-server if that holds the thread, and
// otherwise through the terminal or Codex's queue. It is marked in the inbox
// before the first byte, and a message that may have gone is never sent again.
package codex

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/holder"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/backoff"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
)

// Name is the kind of the agents, the source of their asks, and the name of the hook.
const Name = "codex"

// scanDelay gathers the events of one change, such as a lock's creation and
// its taking, which makes no event of its own.
const scanDelay = 50 * time.Millisecond

// Keyboard is the terminal of a Codex that runs alone.
type Keyboard interface {
	Reach(ctx context.Context, pid int, version string) error
	Look(ctx context.Context, pid int, version string, pending []codexui.Evidence) (terminal.Screen, error)
	Deliver(ctx context.Context, d terminal.Delivery) error
}

// Options configures a Relay.
type Options struct {
	*source.Source
	Home     string // Codex's home, absolute; it need not exist yet
	Keyboard Keyboard
}

// Relay watches one Codex home.
type Relay struct {
	opts    Options
	stale   source.Signal // the locks need another look
	running sync.WaitGroup

	// Run's own.
	hosts     map[proc.ID]*host
	terminals pairing
	watches   map[string]func() // by path: how to stop
	adopted   bool              // the threads that the inbox knew at the start have been taken on

	mu      sync.Mutex
	threads map[string]*thread
	trouble error
}

// New returns a Relay that does nothing until it is run.
func New(opts Options) *Relay {
	return &Relay{opts: opts, stale: source.NewSignal(), hosts: map[proc.ID]*host{}, watches: map[string]func(){}, threads: map[string]*thread{}}
}

// Run relays until ctx ends.
func (r *Relay) Run(ctx context.Context) error {
	defer r.running.Wait()
	defer func() { _ = r.watch(nil, nil) }() // which only stops watches
	rev := r.opts.Inbox.Rev()
	r.running.Go(func() { r.followInbox(ctx, rev) })
	retry := newRetry()
	for due := time.After(0); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-r.stale:
			if due == nil || retry.failing {
				due = time.After(scanDelay)
			}
		case <-due:
			err := r.scan(ctx)
			if err != nil && !retry.failing && ctx.Err() == nil {
				r.opts.Log.Warn("cannot watch Codex", "error", err)
			}
			r.mu.Lock()
			r.trouble = err
			r.mu.Unlock()
			due = retry.after(err)
		}
	}
}

// followInbox tells each thread of the changes to its own questions, so that an
// answer costs the same however many agents are running.
func (r *Relay) followInbox(ctx context.Context, rev int64) {
	for ctx.Err() == nil {
		changed, last := r.opts.Inbox.Changed(), r.opts.Inbox.Rev()
		r.mu.Lock()
		threads := maps.Clone(r.threads)
		r.mu.Unlock()
		for len(threads) > 0 && rev < last {
			records, err := r.opts.Inbox.ChangesWithTurns(ctx, rev)
			for id, t := range threads {
				if err != nil || slices.ContainsFunc(records, func(changed inbox.Record) bool { return changed.Agent.Session == id }) {
					t.inboxChanged.Raise()
				}
			}
			if len(records) == 0 {
				break
			}
			rev = records[len(records)-1].Rev
		}
		rev = max(rev, last)
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// scan finds where each thread is, tells its goroutine, and watches for what could change that.
func (r *Relay) scan(ctx context.Context) error {
	home := r.opts.Home
	changed := holder.Changed(home)
	locks, err := holder.Locks(ctx, home)
	if err != nil {
		return err
	}
	threads, err := r.unheld(ctx)
	if err != nil {
		return err
	}
	for _, lock := range locks {
		at := &location{opened: lock.Created, owed: threads[lock.ThreadID] != nil && threads[lock.ThreadID].owed}
		if at.host, err = r.host(ctx, lock.PID); err != nil {
			return err
		}
		threads[lock.ThreadID] = at
	}
	dirs := []string{holder.Dir(home)}
	rollouts := rollout.Find(home, slices.Collect(maps.Keys(threads)))
	for id, at := range threads {
		at.rollout, at.locksChanged = rollouts[id], changed
		at.meta, at.described = rollout.ReadMeta(at.rollout)
		if at.rollout == "" && !at.opened.IsZero() {
			dirs = append(dirs, rollout.Dirs(home, at.opened)...)
		}
		if at.host != nil { // going back in a thread begins a new file
			dirs = append(dirs, rollout.Dirs(home, time.Now())...)
		}
	}
	for _, paired := range r.terminals.pair(threads, func() []holder.Terminal { return holder.Terminals(home, locks) }) {
		r.scanAtExit(ctx, paired, func() {})
	}
	// A lock that was left behind can be taken again with no event but the next record.
	err = r.watch(dirs, slices.Collect(maps.Values(rollouts)))
	r.assign(ctx, threads)
	r.adopted = true
	return err
}

// unheld returns an empty location for each thread that needs a goroutine even if it has no lock.
func (r *Relay) unheld(ctx context.Context) (map[string]*location, error) {
	threads := map[string]*location{}
	if !r.adopted {
		asks, err := r.opts.Inbox.Held(ctx, Name)
		if err != nil {
			return nil, err
		}
		for _, records := range asks {
			if ask(records).waiting() {
				threads[records[0].Agent.Session] = &location{owed: true}
			}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for id := range r.threads {
		threads[id] = &location{}
	}
	return threads, nil
}

// host returns the process with this pid, or nil if there is none.
func (r *Relay) host(ctx context.Context, pid int) (*host, error) {
	info, err := proc.Find(pid)
	if errors.Is(err, proc.ErrGone) {
		return nil, nil
	}
	if err != nil || r.hosts[info.ID] != nil {
		return r.hosts[info.ID], err
	}
	process, err := holder.Describe(r.opts.Home, info)
	if err != nil {
		return nil, err
	}
	h := &host{Process: process}
	maps.DeleteFunc(r.hosts, func(id proc.ID, _ *host) bool { return id.Gone() })
	r.hosts[info.ID] = h
	r.scanAtExit(ctx, info.ID, h.close)
	return h, nil
}

// scanAtExit calls then when a process exits or ctx ends, and asks for a scan.
func (r *Relay) scanAtExit(ctx context.Context, id proc.ID, then func()) {
	r.running.Go(func() {
		if err := id.Wait(ctx); err != nil && ctx.Err() == nil {
			r.opts.Log.Warn("the end of a Codex process may be noticed late", "pid", id.PID, "error", err)
			<-ctx.Done()
		}
		then()
		r.stale.Raise()
	})
}

// watch replaces the watched paths. A new watch may have just missed a change, so it counts as one.
func (r *Relay) watch(dirs, rollouts []string) (err error) {
	wanted := map[string]func(){}
	for _, dir := range dirs {
		wanted[dir] = r.stale.Raise
	}
	for _, path := range rollouts {
		wanted[path] = func() { r.written(path) }
	}
	for path, changed := range wanted {
		if r.watches[path] != nil {
			continue
		}
		stop, failed := r.opts.Files.Watch(path, changed)
		if err = errors.Join(err, failed); failed == nil {
			r.watches[path] = stop
			r.stale.Raise()
		}
	}
	for path, stop := range r.watches {
		if wanted[path] == nil {
			stop()
			delete(r.watches, path)
		}
	}
	return err
}

func (r *Relay) assign(ctx context.Context, threads map[string]*location) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, at := range threads {
		t := r.threads[id]
		if t == nil && (at.host != nil || at.owed) {
			t = newThread(r.opts, id, r.stale.Raise)
			r.threads[id] = t
			r.running.Go(func() { t.run(ctx, func() bool { return r.retire(t) }) })
		}
		if t != nil {
			at.findSuccessors(threads)
			t.assigned.Store(at)
			t.wake.Raise()
		}
	}
}

// retire lets a thread's goroutine end, unless the thread has been taken up again.
func (r *Relay) retire(t *thread) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t.assigned.Load().host != nil {
		return false
	}
	delete(r.threads, t.id)
	return true
}

// written is told of each write to a rollout that is watched.
func (r *Relay) written(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.threads {
		if at := t.assigned.Load(); at.rollout == path && at.host != nil && at.described {
			t.wake.Raise()
			return
		}
	}
	r.stale.Raise()
}

// retry paces a loop for as long as its work fails.
type retry struct {
	pauses  backoff.Pauses
	failing bool
}

func newRetry() *retry {
	return &retry{pauses: backoff.Pauses{First: 100 * time.Millisecond, Longest: 10 * time.Second}}
}

// after returns when to try again: never, if the attempt succeeded.
func (r *retry) after(err error) <-chan time.Time {
	if r.failing = err != nil; r.failing {
		return time.After(r.pauses.Next())
	}
	r.pauses.Reset()
	return nil
}
