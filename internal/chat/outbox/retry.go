package outbox

import (
	"context"
	"time"

	"github.com/beckon/beckon/internal/backoff"
	"github.com/beckon/beckon/internal/chat"
)

const (
	firstRetry = 500 * time.Millisecond
	// Most outages are short, so for that long a retry comes within quickRetry.
	shortOutage = 2 * time.Minute
	quickRetry  = 8 * time.Second
	slowRetry   = time.Minute

	// A send that met a failing server most likely posted nothing, so it gets
	// serverTries, a short outage's worth, before it counts as a possible twin.
	serverTries = 12
	serverRetry = 12 * time.Second
)

// Retries paces one run of failures. Its zero value is ready.
type Retries struct {
	pauses backoff.Pauses
	since  time.Time
}

// Next returns the pause before the next attempt.
func (r *Retries) Next() time.Duration {
	if r.since.IsZero() {
		r.since = time.Now()
	}
	r.pauses.First, r.pauses.Longest = firstRetry, quickRetry
	if time.Since(r.since) > shortOutage {
		r.pauses.Longest = slowRetry
	}
	return r.pauses.Next()
}

// Reset ends the run.
func (r *Retries) Reset() { *r = Retries{} }

// Sleep waits for d, unless ctx ends or early is ready first. It reports whether early was.
func Sleep(ctx context.Context, d time.Duration, early <-chan struct{}) bool {
	select {
	case <-early:
		return true
	case <-time.After(d):
	case <-ctx.Done():
	}
	return false
}

// Twins bounds the copies of one message that retries can cause, on a platform
// that cannot tell a second attempt from a new message.
type Twins struct {
	// Limit is how many attempts that may have posted the message are made in
	// quick succession. After that it is set aside for ever longer.
	Limit int

	unsure, serverDown int
}

// Count takes the failure of a send that may have posted its message, and returns the one for its Step to give.
func (t *Twins) Count(err error) error {
	failure := chat.FailureOf(err)
	if failure.Class == chat.ServerDown && t.serverDown < serverTries {
		if t.serverDown++; t.serverDown > 2 {
			failure.After = max(failure.After, serverRetry)
		}
		return &failure
	}
	if failure.Class == chat.ServerDown {
		t.unsure = max(t.unsure, t.Limit-1) // it has had its quick attempts
	}
	if t.unsure++; t.unsure < t.Limit {
		return err
	}
	return &chat.Failure{Class: chat.Permanent, After: slowRetry << min(2*(t.unsure-t.Limit), 10), Err: err}
}
