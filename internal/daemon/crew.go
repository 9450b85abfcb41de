package daemon

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/beckon/beckon/internal/config"
)

// crew is a set of parts that start and stop together.
type crew struct {
	builders []builder
	config   config.Config
	parts    atomic.Pointer[[]part]
	changes  chan change
}

type change struct {
	config config.Config
	done   chan error
}

func newCrew(ctx context.Context, cfg config.Config, builders []builder) (*crew, error) {
	c := &crew{builders: builders, changes: make(chan change)}
	return c, c.build(ctx, cfg)
}

func (c *crew) current() []part { return *c.parts.Load() }

func (c *crew) build(ctx context.Context, cfg config.Config) error {
	var parts []part
	for _, build := range c.builders {
		p, err := build(ctx, cfg)
		if err != nil {
			return err
		}
		if p != nil {
			parts = append(parts, p)
		}
	}
	c.config = cfg
	c.parts.Store(&parts)
	return nil
}

// reconfigure replaces the running parts. If that fails, they go on as they were configured.
func (c *crew) reconfigure(ctx context.Context, cfg config.Config) error {
	done := make(chan error, 1)
	select {
	case c.changes <- change{cfg, done}:
		return <-done
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *crew) run(ctx context.Context) error {
	for {
		// The old parts have stopped before the new ones read what they stored.
		next, err := c.runUntilChange(ctx)
		if next == nil {
			return err
		}
		refused := c.build(ctx, next.config)
		if refused != nil && err == nil {
			err = c.build(ctx, c.config)
		}
		next.done <- refused
		if err != nil {
			return err
		}
	}
}

func (c *crew) runUntilChange(ctx context.Context) (*change, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range c.current() {
		group.Go(func() error { return p.Run(ctx) })
	}
	select {
	case next := <-c.changes:
		stop()
		return &next, group.Wait()
	case <-ctx.Done():
		return nil, group.Wait()
	}
}
