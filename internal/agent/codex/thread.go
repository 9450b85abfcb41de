package codex

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/source/files"
)

// thread keeps the inbox in line with one Codex thread. Its state belongs to the
// goroutine in run, so there is no lock: others reach it through its mailbox.
type thread struct {
	Options
	id string
	mailbox

	holding
	record
	server
	asks     *asks
	sender   sender
	requests map[string]time.Time // by key: zero while it is pending, then when it went
	screen   screenWatch
	listing  listing
	alarm    time.Time // when a pass is due even if nothing happens
}

// mailbox is the part of a thread that other goroutines use.
type mailbox struct {
	wake, inboxChanged source.Signal
	calls              chan func()
	assigned           atomic.Pointer[location]
	status             atomic.Pointer[status]
	rescan             func()
}

// holding is the process that holds the thread.
type holding struct {
	*location
	version string
	route   string    // how answers reach it, for people
	typed   time.Time // when a person last typed in it, even if that has since been rewound
	resumed time.Time // the last such time that was after its terminal had closed
	lost    time.Time // when the thread was first seen without a holder
}

// record is the thread's rollout, as far as it has been read.
type record struct {
	reader  *rollout.Reader
	history *history
	backlog *codexui.Backlog
}

// server is the thread as the shared app-server shows it.
type server struct {
	conn *appserver.Conn // nil unless view is current
	view appserver.View
}

func newThread(opts Options, id string, rescan func()) *thread {
	t := &thread{
		Options: opts, id: id,
		mailbox:  mailbox{wake: source.NewSignal(), inboxChanged: source.NewSignal(), calls: make(chan func()), rescan: rescan},
		holding:  holding{location: &location{}},
		asks:     newAsks(opts.Inbox, id),
		sender:   sender{attempts: map[string]*attempt{}},
		requests: map[string]time.Time{},
	}
	t.reread()
	return t
}

// run makes a pass whenever either side may have changed. When nobody holds the
// thread and nothing waits on it, it asks to retire.
func (t *thread) run(ctx context.Context, retire func() bool) {
	defer t.sender.jobs.Wait()
	retry := newRetry()
	var changed source.Signal
	var again, alarm <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case call := <-t.calls:
			call()
		case <-t.wake:
		case <-changed:
		case <-again:
		case <-alarm:
		}
		err := t.pass(ctx)
		t.publish(err)
		if t.host == nil && t.sender.job == nil && !t.asks.waiting() && err == nil && retire() {
			return
		}
		if err != nil && !retry.failing && ctx.Err() == nil {
			t.Log.Warn("cannot relay a Codex thread; trying again", "thread", t.id, "error", err)
		}
		changed, again, alarm = t.inboxChanged, retry.after(err), nil
		if err != nil {
			changed = nil // or a failed attempt's own writes would start the next
		}
		if !t.alarm.IsZero() {
			alarm = time.After(time.Until(t.alarm))
		}
	}
}

// call runs f on the thread's goroutine, between two passes.
func (t *thread) call(ctx context.Context, f func() error) error {
	result := make(chan error, 1)
	select {
	case t.calls <- func() { result <- f() }:
		return <-result
	case <-ctx.Done():
		return ctx.Err()
	}
}

// pass brings the inbox in line with Codex, and sends what waits. The server is
// looked at before the record, which is read to its end before anything is done.
func (t *thread) pass(ctx context.Context) error {
	t.alarm = time.Time{}
	t.relocate(ctx)
	unreachable := t.follow(ctx)
	for _, step := range []func(context.Context) error{
		t.catchUp, t.raiseQuestions, t.raiseRequests,
		t.asks.load, t.settleMessages, t.settleRequests, t.settleDialogs,
		t.asks.load, t.announceDialog, t.raiseStop, t.sendReplies, t.sendMessages, t.recoverMessages,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return unreachable
}

// relocate takes up what the last scan found.
func (t *thread) relocate(ctx context.Context) {
	old := t.location
	t.location = t.assigned.Load()
	if t.host != old.host {
		t.sender.stopTyping()
		if t.host != nil {
			t.version, t.lost, t.screen = t.host.Version(), time.Time{}, screenWatch{}
			t.route = t.findRoute(ctx)
			t.reread() // what it has on screen may have been read as its predecessor's
		}
	}
	if t.host == nil && t.lost.IsZero() {
		t.lost = time.Now()
	}
	if t.rollout != t.reader.Path && t.rollout != "" {
		t.reread()
	}
}

func (t *thread) reread() {
	t.record = record{rollout.NewReader(t.rollout, t.id), newHistory(t.asks), codexui.NewBacklog(t.version)}
}

// follow looks at the thread on the shared server, if it is there.
func (t *thread) follow(ctx context.Context) error {
	wasLoaded := t.view.Loaded
	t.server = server{}
	if !t.shared() {
		return nil
	}
	conn, err := t.host.connect(ctx)
	var view appserver.View
	if err == nil {
		view, err = conn.Follow(ctx, t.id, t.wake.Raise)
	}
	switch _, refused := errors.AsType[*appserver.Refusal](err); {
	case refused && !t.described: // a new thread has its lock before the server knows it
	case err != nil && t.host.ID.Gone(): // the next scan will say so
	case err != nil:
		return fmt.Errorf("cannot reach Codex's background server: %w", err)
	case view.Loaded:
		t.server = server{conn, view}
	case wasLoaded: // it has closed, and let go of its lock
		t.rescan()
	}
	return nil
}

// catchUp reads the inbox's side, and then the record to its end.
func (t *thread) catchUp(ctx context.Context) error {
	if err := t.asks.load(ctx); err != nil {
		return err
	}
	t.awaitResults()
	since := t.since()
	err := t.reader.Read(func(e rollout.Entry) {
		t.history.add(e)
		if t.onScreen() && !e.Time.Before(since) {
			t.noteSubmitted()
			t.backlog.Add(e.Record)
		}
	})
	if errors.Is(err, files.ErrRewritten) {
		t.reread()
		return t.catchUp(ctx)
	}
	if job := t.sender.job; job != nil && job.typing {
		job.pending.Store(new(t.backlog.Evidence()))
	}
	if at := t.history.typed; at.After(t.typed) && !at.Before(since) && t.attended() {
		t.typed = at
		t.Typed(at)
		if t.onScreen() && t.host.noteTyped(at) && !t.replaced.IsZero() {
			t.rescan() // which wakes the thread that the person has come back from
		}
	}
	return err
}

// running reports whether a turn is under way. One that an earlier holder never ended is not.
func (t *thread) running() bool {
	if t.conn != nil {
		return t.view.Active
	}
	turn := t.history.turn
	return turn.id != "" && !turn.over && !turn.started.Before(t.since())
}

// due reports whether a time has come, and otherwise sets the alarm for it.
func (t *thread) due(at time.Time) bool {
	if !time.Now().Before(at) {
		return true
	}
	if t.alarm.IsZero() || at.Before(t.alarm) {
		t.alarm = at
	}
	return false
}
