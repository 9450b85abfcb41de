package daemon

import (
	"context"
	"reflect"
	"sync/atomic"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/health"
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
	done   chan struct{}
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

func (s *slot) outdatedBy(cfg config.Config) bool {
	_, failed := s.current().(unbuilt)
	return failed || !reflect.DeepEqual(s.builtFrom(s.config), s.builtFrom(cfg))
}

// try reports whether the part could be built with a configuration, and changes nothing.
func (s *slot) try(ctx context.Context, cfg config.Config) (err error) {
	if s.outdatedBy(cfg) {
		_, err = s.builder(ctx, cfg)
	}
	return err
}

// configure puts a configuration in force. Calls take turns.
func (s *slot) configure(ctx context.Context, cfg config.Config) {
	if !s.outdatedBy(cfg) {
		if c, ok := s.current().(configurer); ok {
			c.Configure(cfg)
		}
		return
	}
	done := make(chan struct{})
	select {
	case s.changes <- change{cfg, done}:
		<-done
	case <-ctx.Done():
	}
}

func (s *slot) run(ctx context.Context) error {
	for {
		// The old part has stopped before the new one reads what it stored.
		next, err := s.runUntilChange(ctx)
		if next == nil {
			return err
		}
		if failure := s.build(context.WithoutCancel(ctx), next.config); failure != nil {
			s.part.Store(new(part(unbuilt{failure})))
		}
		if close(next.done); err != nil {
			return err
		}
	}
}

// unbuilt stands for a part that passed its trial and then could not be built. The next edit tries again.
type unbuilt struct{ failure error }

func (unbuilt) Run(context.Context) error { return nil }

func (u unbuilt) Health() health.Report {
	return health.Report{Links: []health.Link{{Name: "configuration", Detail: u.failure.Error(), Fix: "Mend that, then restart Beckon."}}}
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
