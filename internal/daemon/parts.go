package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/config"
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

// builder makes one part, or nil if the configuration has no use for it.
type builder func(context.Context, config.Config) (part, error)

// sources last as long as the daemon.
func (d *daemon) sources() []builder {
	return []builder{
		d.machines,
		// One line for each source.
		d.claude,
		d.codex,
	}
}

// channels are built again when the configuration is reloaded.
func (d *daemon) channels() []builder {
	return []builder{
		d.uplink,
		// One line for each channel.
		d.feishu,
		d.slack,
		d.telegram,
	}
}
