package inbox

import (
	"context"
	"slices"
	"time"

	"github.com/beckon/beckon/question"
)

// How long a waiting caller may stay disconnected before it counts as gone.
const (
	localPatience  = 10 * time.Second
	remotePatience = 2 * time.Minute
)

// patience returns a new Record's Patience.
func (p Principal) patience(source string) time.Duration {
	switch {
	case p.Remote:
		return remotePatience
	case source == "":
		return localPatience
	case p.Outside:
		return evidenceWait
	}
	return 0
}

// caller is the process that waits for an ask, or that has to pass its answers on.
// It is known only in memory, so
// its absence counts from the daemon's start. The inbox's mutex guards it.
type caller struct {
	holder      string
	source      string // empty for a caller that waits
	patience    time.Duration
	connections int
	goneAt      time.Time
	timer       *time.Timer
}

// Await waits until no question of the ask is open, and returns them all. The
// answers are marked as sent; the caller then reports what became of them.
// While it waits, the caller counts as connected.
func (in *Inbox) Await(ctx context.Context, p Principal, ask string) ([]question.Question, error) {
	return in.await(ctx, p, ask, func(b *batch, records []*Record) bool {
		if countOpen(records) > 0 {
			return false
		}
		if records[0].Source == "" {
			b.handOver(records)
		}
		return true
	})
}

// AwaitEnd waits until no question of the ask waits for anything, and returns
// them all. It keeps a caller connected while that looks for evidence.
func (in *Inbox) AwaitEnd(ctx context.Context, p Principal, ask string) ([]question.Question, error) {
	return in.await(ctx, p, ask, func(_ *batch, records []*Record) bool {
		return !slices.ContainsFunc(records, func(r *Record) bool { return r.State.Waiting() })
	})
}

func (in *Inbox) await(ctx context.Context, p Principal, ask string, done func(*batch, []*Record) bool) ([]question.Question, error) {
	var connected *caller
	defer func() { in.disconnect(connected) }()
	for {
		var records []*Record
		var changed <-chan struct{}
		err := in.change(ctx, func(b *batch) (err error) {
			if records, err = b.askOf(p, ask); err != nil {
				return err
			}
			if c := in.callers[ask]; c != nil && connected == nil {
				connected = c
				c.connections++
			}
			if !done(b, records) {
				changed, records = in.signals.next(askChange(ask)), nil // its text is not kept while it waits
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if changed == nil {
			return values(records), nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (in *Inbox) disconnect(c *caller) {
	if c == nil {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	c.connections--
	c.expect()
}

func (c *caller) expect() {
	c.goneAt = time.Now().Add(c.patience)
	if c.timer != nil {
		c.timer.Reset(c.patience)
	}
}

// trackCaller starts or stops expecting the caller of an ask, as its questions require.
func (in *Inbox) trackCaller(records []*Record) {
	first := records[0]
	c := in.callers[first.Ask]
	needed := slices.ContainsFunc(records, func(r *Record) bool {
		if r.Source == "" {
			return r.State.Waiting()
		}
		return r.State == question.Answered && r.Note.Code != codeRestOfAsk
	})
	switch {
	case first.Patience == 0:
	case needed && c == nil:
		ask := first.Ask
		c = &caller{holder: first.Holder, source: first.Source, patience: first.Patience}
		c.expect()
		c.timer = time.AfterFunc(c.patience, func() { in.abandon(ask) })
		in.callers[ask] = c
	case !needed && c != nil:
		c.timer.Stop()
		c.timer = nil
		delete(in.callers, first.Ask)
	}
}

// Watch counts a source outside the daemon as alive until done is called.
// A follower that gives no name may be any of them.
func (in *Inbox) Watch(source string) (done func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.watchers[source]++
	return func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		if in.watchers[source]--; in.watchers[source] == 0 {
			delete(in.watchers, source)
		}
		for _, c := range in.callers {
			if c.source != "" && (source == "" || source == c.source) {
				c.expect()
			}
		}
	}
}

// heardFrom gives an ask's source its whole patience again. The caller holds the mutex.
func (in *Inbox) heardFrom(ask string) {
	if c := in.callers[ask]; c != nil && c.source != "" {
		c.expect()
	}
}

// abandon ends what waits on a caller that has not come back.
func (in *Inbox) abandon(ask string) {
	err := in.change(context.Background(), func(b *batch) error {
		c := in.callers[ask]
		if c == nil || c.connections > 0 || time.Now().Before(c.goneAt) {
			return nil
		}
		c.expect() // tries again, should the write fail
		if c.source != "" && in.watchers[c.source]+in.watchers[""] > 0 {
			return nil
		}
		records, err := b.ask(c.holder, ask)
		if question.ReasonOf(err) == question.NotFound { // it was set aside as damaged
			c.timer.Stop()
			c.timer = nil
			delete(in.callers, ask)
		}
		for _, r := range records {
			if c.source == "" {
				b.apply(r, question.Report{State: question.Withdrawn, Note: callerGone})
			} else { // it may have sent the answer without marking it
				b.move(r, question.Unconfirmed, watcherGone, byBeckon)
			}
		}
		return err
	})
	if err != nil {
		in.opts.Log.Error("cannot withdraw an ask whose caller is gone", "ask", ask, "error", err)
	}
}

func (in *Inbox) forgetCallers() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, c := range in.callers {
		c.timer.Stop()
		c.timer = nil
	}
	clear(in.callers)
}
