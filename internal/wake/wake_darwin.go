package wake

import (
	"context"
	"time"
)

// Without cgo, macOS announces no wake, so the two clocks are compared: the
// monotonic one, mach_absolute_time, stands still in sleep. The interval lets
// chats be connected again within 15 seconds of a wake.
const (
	interval = 5 * time.Second
	slack    = 2 * time.Second
)

// Watch calls woke after each sleep or setting of the clock, until ctx ends.
func Watch(ctx context.Context, woke func()) error {
	for {
		before := time.Now()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
		if drift := time.Since(before.Round(0)) - time.Since(before); drift.Abs() > slack {
			woke()
		}
	}
}
