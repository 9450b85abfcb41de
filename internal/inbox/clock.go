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
	// catchUpWait bounds how long a deadline waits for the channels.
	catchUpWait = 20 * time.Second
	// lateTimer is more than a busy machine explains: the process was stopped, or slept.
	lateTimer = 250 * time.Millisecond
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
	in.awakeAt = time.Now()
	in.ring()
}

// catchUp lets the channels pass on replies that were sent in time, if a
// question is to expire and the daemon may have missed some. It returns the
// time up to which deadlines may now pass.
func (in *Inbox) catchUp(ctx context.Context) (time.Time, error) {
	now := time.Now()
	due, err := in.store.Select(ctx, Query{DueBy: now, States: []question.State{question.Open}, Limit: 1})
	if err != nil || len(due) == 0 || in.opts.CatchUp == nil {
		return now, err
	}
	in.mu.Lock()
	missed := now.Sub(in.awakeAt) < catchUpWait || now.Sub(due[0].ExpiresAt) > lateTimer
	in.mu.Unlock()
	if missed {
		ctx, cancel := context.WithTimeout(ctx, catchUpWait)
		defer cancel()
		in.opts.CatchUp(ctx)
	}
	return now, nil
}

// keepTime does what is due, and returns when more will be.
func (in *Inbox) keepTime(ctx context.Context) (time.Time, error) {
	now, err := in.catchUp(ctx)
	if err != nil {
		return time.Time{}, err
	}
	err = in.change(ctx, func(b *batch) error {
		return b.each(Query{DueBy: now, Limit: duePage, MaxBytes: PageBytes}, func(r *Record) { b.passDeadlines(b.siblings(r), now) })
	})
	if err != nil {
		return time.Time{}, err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if err := in.trim(ctx); err != nil {
		return time.Time{}, err
	}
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

// passDeadlines ends the questions of an ask that were due by a time.
func (b *batch) passDeadlines(records []*Record, by time.Time) {
	passed := false
	for _, r := range records {
		if due := r.Due(); due.IsZero() || due.After(by) || due.After(b.now) {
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
