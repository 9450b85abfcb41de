package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/health"
)

// part is a source or a channel that lives in the daemon.
type part interface {
	// Run works until ctx ends, and then returns nil. It rides out trouble
	// outside, and shows it in Health: an error stops the whole daemon.
	Run(ctx context.Context) error
	// Health may be called at any time, and must not wait on anything outside.
	Health() health.Report
}

// sleeper is a part that needs to know when the machine has slept.
type sleeper interface{ Woke() }

// wire builds the parts.
func (d *daemon) wire(ctx context.Context) error {
	for _, add := range []func(context.Context) error{
		// One line for each source and channel.
	} {
		if err := add(ctx); err != nil {
			return err
		}
	}
	return nil
}
