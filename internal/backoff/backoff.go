// Package backoff paces attempts at something that keeps failing.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// Pauses double from First up to Longest. Each is shortened by up to a quarter
// at random, so that those who lost one server do not all return together.
type Pauses struct {
	First, Longest time.Duration

	last time.Duration
}

// Next returns the pause before the next attempt.
func (p *Pauses) Next() time.Duration {
	p.last = min(max(2*p.last, p.First), p.Longest)
	return p.last - rand.N(p.last/4+1)
}

// Reset starts again from First, after a success.
func (p *Pauses) Reset() { p.last = 0 }

// Wait sleeps through the next pause, and reports whether ctx still lasts.
func (p *Pauses) Wait(ctx context.Context) bool { return p.WaitOr(ctx, nil) }

// WaitOr is Wait, cut short and reset by word that an attempt is worth making now.
func (p *Pauses) WaitOr(ctx context.Context, now <-chan struct{}) bool {
	select {
	case <-time.After(p.Next()):
	case <-now:
		p.Reset()
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
