package daemon

import (
	"context"
	"iter"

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

// What a part may be as well.
type (
	// sleeper needs to know when the machine has slept.
	sleeper interface{ Woke() }
	// catcher returns once it has passed on all that people have sent so far, or when ctx ends.
	catcher interface{ CatchUp(ctx context.Context) }
	// configurer takes a new configuration while it runs.
	configurer interface{ Configure(cfg config.Config) }
)

// builder makes one part, or nil if the configuration has no use for it.
type builder func(context.Context, config.Config) (part, error)

// buildParts builds each part in this order, so one may use what an earlier one has set.
func (d *daemon) buildParts(ctx context.Context) error {
	d.parts = []*slot{
		lasting(d.machines),
		lasting(d.sensors),
		lasting(d.notify),

		lasting(d.agents),
		lasting(d.claude),
		lasting(d.codex),
		lasting(d.gemini),
		lasting(d.opencode),

		lasting(d.push),
		lasting(d.desktop),
		rebuilt(d.uplink, func(c config.Config) any { return []any{c.Hub, c.Routes} }),
		rebuilt(d.feishu, connectionOf("feishu")),
		rebuilt(d.slack, connectionOf("slack")),
		rebuilt(d.telegram, connectionOf("telegram")),
		rebuilt(d.ntfy, connectionOf("ntfy")),
	}
	for _, s := range d.parts {
		if err := s.build(ctx, d.Config); err != nil {
			return err
		}
	}
	return nil
}

// connectionOf keeps a chat connected through any edit but one of its credentials, its address or its language.
func connectionOf(chat string) func(config.Config) any {
	return func(c config.Config) any { return c.Connection(chat) }
}

// partsThatAre yields the parts that now run and are a T.
func partsThatAre[T any](d *daemon) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, s := range d.parts {
			if t, ok := s.current().(T); ok && !yield(t) {
				return
			}
		}
	}
}
