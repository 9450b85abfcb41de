package daemon

import (
	"context"
	"reflect"
	"sync/atomic"

	"github.com/beckon/beckon/internal/config"
)

// slot runs one part, and replaces it when what it was built from changes.
type slot struct {
	builder   builder
	builtFrom func(config.Config) any
	changes   chan change

	config config.Config // what the part was built with
	part   atomic.Pointer[part]
}

type change struct {
	config config.Config
	done   chan error
}

// lasting returns the slot of a part that runs as long as the daemon.
func lasting(b builder) *slot { return rebuilt(b, func(config.Config) any { return nil }) }

func rebuilt(b builder, from func(config.Config) any) *slot {
	return &slot{builder: b, builtFrom: from, changes: make(chan change)}
}

// current returns the part, or nil.
func (s *slot) current() part { return *s.part.Load() }

func (s *slot) build(ctx context.Context, cfg config.Config) error {
	p, err := s.builder(ctx, cfg)
	if err == nil {
		s.config = cfg
		s.part.Store(&p)
	}
	return err
}

// configure puts a configuration in force. If that fails, the part goes on as it was. Calls take turns.
func (s *slot) configure(ctx context.Context, cfg config.Config) error {
	if reflect.DeepEqual(s.builtFrom(s.config), s.builtFrom(cfg)) {
		if c, ok := s.current().(configurer); ok {
			c.Configure(cfg)
		}
		return nil
	}
	done := make(chan error, 1)
	select {
	case s.changes <- change{cfg, done}:
		return <-done
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *slot) run(ctx context.Context) error {
	for {
		// The old part has stopped before the new one reads what it stored.
		next, err := s.runUntilChange(ctx)
		if next == nil {
			return err
		}
		refused := s.build(context.WithoutCancel(ctx), next.config)
		if refused != nil && err == nil {
			err = s.build(context.WithoutCancel(ctx), s.config)
		}
		next.done <- refused
		if err != nil {
			return err
		}
	}
}

func (s *slot) runUntilChange(ctx context.Context) (*change, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() {
		var err error
		if p := s.current(); p != nil {
			err = p.Run(ctx)
		}
		if err == nil {
			<-ctx.Done()
		}
		ended <- err
	}()
	select {
	case next := <-s.changes:
		stop()
		return &next, <-ended
	case err := <-ended:
		return nil, err
	}
}
