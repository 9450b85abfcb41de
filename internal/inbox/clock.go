package inbox

import (
	"context"
	"time"

	"github.com/beckon/beckon/question"
)

const (
	// retryWait paces attempts while the database cannot be written.
	retryWait = 5 * time.Second
	// duePage bounds how long a backlog of deadlines holds up an answer.
	duePage = 256
)

// Run passes deadlines and prunes history until ctx ends. It wakes only when one of them is due.
func (in *Inbox) Run(ctx context.Context) error {
	defer in.forgetCallers()
	for {
		next, err := in.keepTime(ctx)
		if err != nil && ctx.Err() == nil {
			in.opts.Log.Error("cannot pass deadlines or prune history", "error", err)
			next = time.Now().Add(retryWait)
		}
		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-due:
		case <-in.alarm:
		case <-ctx.Done():
			return nil
		}
	}
}

// Woke tells the inbox that the machine has slept, or that its clock was set.
// Timers stand still in sleep, and callers need time to connect again.
func (in *Inbox) Woke() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, c := range in.callers {
		c.expect()
	}
	in.ring()
}

// keepTime does what is due, and returns when more will be.
func (in *Inbox) keepTime(ctx context.Context) (time.Time, error) {
	err := in.change(ctx, func(b *batch) error {
		return b.each(Query{DueBy: b.now, Limit: duePage}, func(r *Record) { b.catchUp(b.siblings(r)) })
	})
	if err != nil {
		return time.Time{}, err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	oldest, err := in.store.Prune(ctx, time.Now().Add(-in.opts.History))
	if err != nil {
		return time.Time{}, err
	}
	due, err := in.store.NextDue(ctx)
	in.alarmAt = earlier(due, in.pruneAt(oldest))
	return in.alarmAt, err
}

// pruneAt returns when to prune what settled at the given time. It leaves a
// margin, so that one commit deletes many.
func (in *Inbox) pruneAt(settled time.Time) time.Time {
	if settled.IsZero() {
		return settled
	}
	at := settled.Add(in.opts.History)
	if at.After(time.Now()) {
		at = at.Add(min(in.opts.History/8, time.Hour))
	}
	return at
}

// catchUp passes the deadlines of an ask that the clock has passed.
func (b *batch) catchUp(records []*Record) {
	passed := false
	for _, r := range records {
		if due := r.Due(); due.IsZero() || due.After(b.now) {
			continue
		}
		passed = true
		if r.State == question.Open {
			b.move(r, question.Expired, timedOut, byBeckon)
		} else {
			b.move(r, question.Unconfirmed, noEvidence, byBeckon)
		}
	}
	if passed {
		b.advance(records)
	}
}

func (in *Inbox) setAlarmFor(r Record) {
	at := r.Due()
	if !r.State.Waiting() {
		at = in.pruneAt(r.UpdatedAt)
	}
	if at = earlier(at, in.alarmAt); !at.Equal(in.alarmAt) {
		in.alarmAt = at
		in.ring()
	}
}

func (in *Inbox) ring() {
	select {
	case in.alarm <- struct{}{}:
	default:
	}
}

// earlier returns the earlier of two times, where the zero time means never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
