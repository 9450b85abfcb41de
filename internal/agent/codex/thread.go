package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// thread reconciles one Codex thread with the inbox.
type thread struct {
	Options
	id       string
	resurvey func()
	wake     signal
	assigned atomic.Pointer[binding]
	standing atomic.Pointer[standing]
	errands  sync.WaitGroup

	mu sync.Mutex // held by a pass, and by an errand's calls back
	*binding
	version string
	route   string
	lost    time.Time // when it was first seen without a holder
	alarm   time.Time // when a pass is due even if nothing happens

	// The inbox's side.
	asks    asks
	rev     int64           // of the inbox when they were read; negative before that
	refused map[string]bool // the keys that the inbox would not take

	// Codex's side.
	reader  *rollout.Reader
	ledger  *ledger
	backlog *codexui.Backlog
	conn    *appserver.Conn // nil unless view is current
	view    appserver.View

	// Answers on their way. None of this has to outlast a restart.
	errand    *errand
	noKeys    map[string]terminal.NoKeysError // by question: why the terminal could not carry it
	refusals  map[string]int                  // by question
	sightings map[string]time.Time            // by key of a request: zero while it is pending, then when it went
}

func newThread(opts Options, id string, resurvey func()) *thread {
	opts.Log = opts.Log.With("thread", id)
	t := &thread{
		Options: opts, id: id, resurvey: resurvey, wake: newSignal(), binding: &binding{}, asks: asks{}, rev: -1,
		refused: map[string]bool{}, noKeys: map[string]terminal.NoKeysError{}, refusals: map[string]int{}, sightings: map[string]time.Time{},
	}
	t.reread()
	return t
}

// run makes a pass whenever either side may have changed. When nobody holds the
// thread and nothing waits on it, it asks to retire.
func (t *thread) run(ctx context.Context, retire func() bool) {
	defer t.errands.Wait()
	var retry backoff
	var changed <-chan struct{}
	var again, alarm <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.wake:
		case <-changed:
		case <-again:
		case <-alarm:
		}
		changed, alarm = t.Inbox.Changed(), nil
		t.mu.Lock()
		err := t.pass(ctx)
		t.publish(err)
		waiting := slices.ContainsFunc(slices.Collect(maps.Values(t.asks)), ask.waiting)
		done := t.host == nil && t.errand == nil && !waiting && err == nil
		if !t.alarm.IsZero() {
			alarm = time.After(time.Until(t.alarm))
		}
		t.mu.Unlock()

		if done && retire() {
			return
		}
		if err != nil && !retry.failing() && ctx.Err() == nil {
			t.Log.Warn("cannot relay a Codex thread; trying again", "error", err)
		}
		if again = retry.after(err); !waiting || err != nil {
			changed = nil // or a failed attempt's own writes would start the next
		}
	}
}

// pass brings the inbox in line with Codex, and sends what waits. The server is
// looked at before the record, which is read to its end before anything is done.
func (t *thread) pass(ctx context.Context) error {
	t.alarm = time.Time{}
	t.rebind(ctx)
	unreachable := t.follow(ctx)
	for _, step := range []func(context.Context) error{
		t.catchUp, t.raiseQuestions, t.raiseRequests, t.load, t.settleQuestions, t.settleRequests, t.load, t.sendReplies, t.sendAnswers,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return unreachable
}

// rebind takes up what the last survey found.
func (t *thread) rebind(ctx context.Context) {
	old := t.binding
	t.binding = t.assigned.Load()
	if t.host != old.host {
		if t.errand != nil {
			t.errand.cancel()
		}
		if t.host != nil {
			t.version, t.lost = t.host.Version(), time.Time{}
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
	t.reader = &rollout.Reader{Path: t.rollout, ThreadID: t.id}
	t.ledger, t.backlog = newLedger(t.asks), codexui.NewBacklog(t.version)
}

// follow looks at the thread on the shared server, if it is there.
func (t *thread) follow(ctx context.Context) error {
	wasLoaded := t.view.Loaded
	t.conn, t.view = nil, appserver.View{}
	if !t.shared() {
		return nil
	}
	conn, err := t.host.connect(ctx)
	var view appserver.View
	if err == nil {
		view, err = conn.Follow(ctx, t.id, t.wake.raise)
	}
	switch _, refused := errors.AsType[*appserver.Refusal](err); {
	case refused && !t.described: // a new thread has its lock before the server knows it
	case err != nil && t.host.ID.Gone(): // the next survey will say so
	case err != nil:
		return fmt.Errorf("cannot reach Codex's app-server: %w", err)
	case view.Loaded:
		t.conn, t.view = conn, view
	case wasLoaded: // it has closed, and let go of its lock
		t.resurvey()
	}
	return nil
}

// catchUp reads the inbox's side, and then the record to its end.
func (t *thread) catchUp(ctx context.Context) error {
	if err := t.load(ctx); err != nil {
		return err
	}
	t.awaitResults()
	since := t.since()
	err := t.reader.Read(func(e rollout.Entry) {
		t.ledger.add(e)
		if t.host != nil && !t.shared() && !e.Time.Before(since) {
			t.noteTyped()
			t.backlog.Add(e.Record)
		}
	})
	if errors.Is(err, rollout.ErrRewritten) {
		t.reread()
		return t.catchUp(ctx)
	}
	for item, allowed := range t.view.Allowed {
		t.ledger.conclude(rollout.Result{Item: item, Allowed: &allowed})
	}
	return err
}

// load reads the thread's asks: all of them at first, and then those that can have changed.
func (t *thread) load(ctx context.Context) error {
	rev := t.Inbox.Rev()
	if rev == t.rev {
		return nil
	}
	var ours inbox.Record
	ours.Agent = question.Agent{Kind: name, Session: t.id}
	query := inbox.Query{AgentKey: ours.AgentKey()}
	if t.rev >= 0 {
		query.ChangedSince = &t.rev
	}
	records, err := t.Inbox.Select(ctx, query)
	if err != nil {
		return err
	}
	for _, r := range records {
		switch known := t.asks.record(refOf(r)); {
		case r.Source != name: // the same agent may also be asking through the MCP tool
		case known != nil:
			if known.Rev < r.Rev {
				*known = r
			}
		case r.Count == 1:
			t.asks[r.Key] = ask{r}
		default:
			whole, err := t.Inbox.Select(ctx, inbox.Query{Ask: r.Ask})
			if err != nil {
				return err
			}
			if len(whole) == r.Count { // unless it has just been pruned
				t.asks[r.Key] = whole
			}
		}
	}
	// A settled async question stays, since the record may yet show another answer to it.
	maps.DeleteFunc(t.asks, func(_ string, a ask) bool { return a[0].Blocking && a.closed() })
	t.rev = rev
	return nil
}

// raise puts an ask in the inbox. One that is refused stays with the terminal alone.
func (t *thread) raise(ctx context.Context, a question.Ask, m memo) error {
	m.Holder, m.Shared = t.host.ID, t.shared()
	a.Agent, a.Source, a.OnScreen = t.agent(), name, true
	a.Memo, _ = json.Marshal(m) // it has only plain fields
	_, err := t.Inbox.Raise(ctx, inbox.Local, a)
	if reason := question.ReasonOf(err); reason != "" {
		t.Log.Warn("a prompt of Codex is not relayed", "error", err)
		t.refused[a.Key] = true
		return nil
	}
	return err
}

// report commits reports about one ask.
func (t *thread) report(ctx context.Context, reports ...question.Report) error {
	if len(reports) == 0 {
		return nil
	}
	err := t.Inbox.Report(ctx, inbox.Local, reports...)
	if question.ReasonOf(err) == question.NotFound { // a thread can outlast the inbox's history
		return nil
	}
	return err
}

// running reports whether a turn is under way. One that an earlier holder never ended is not.
func (t *thread) running() bool {
	if t.conn != nil {
		return t.view.Active
	}
	turn := t.ledger.turn
	return turn.id != "" && !turn.over && !turn.started.Before(t.since())
}

// due reports whether a time has come, and otherwise sets the alarm for it.
func (t *thread) due(at time.Time) bool {
	if !time.Now().Before(at) {
		return true
	}
	if t.alarm = cmp.Or(t.alarm, at); at.Before(t.alarm) {
		t.alarm = at
	}
	return false
}
