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

func (p Principal) patience() time.Duration {
	if p.Remote {
		return remotePatience
	}
	return localPatience
}

// caller is the process that waits for an ask. It is known only in memory, so
// its absence counts from the daemon's start. The inbox's mutex guards it.
type caller struct {
	holder      string
	patience    time.Duration
	connections int
	goneAt      time.Time
	timer       *time.Timer
}

// Await waits until no question of the ask is open, and returns them all. The
// answers are marked as sent; the caller then reports what became of them.
// While it waits, the caller counts as connected.
func (in *Inbox) Await(ctx context.Context, p Principal, ask string) ([]question.Question, error) {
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
			if countOpen(records) > 0 {
				changed = in.signals.next(askChange(ask))
			} else if records[0].Source == "" {
				b.handOver(records)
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
	needed := slices.ContainsFunc(records, func(r *Record) bool { return r.State.Waiting() })
	switch {
	case first.Patience == 0:
	case needed && c == nil:
		ask := first.Ask
		c = &caller{holder: first.Holder, patience: first.Patience}
		c.expect()
		c.timer = time.AfterFunc(c.patience, func() { in.abandon(ask) })
		in.callers[ask] = c
	case !needed && c != nil:
		c.timer.Stop()
		c.timer = nil
		delete(in.callers, first.Ask)
	}
}

// abandon withdraws an ask whose caller has not come back.
func (in *Inbox) abandon(ask string) {
	err := in.change(context.Background(), func(b *batch) error {
		c := in.callers[ask]
		if c == nil || c.connections > 0 || time.Now().Before(c.goneAt) {
			return nil
		}
		c.expect() // tries again, should the write fail
		records, err := b.ask(c.holder, ask)
		for _, r := range records {
			b.apply(r, question.Report{State: question.Withdrawn, Note: callerGone})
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
