package daemon

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/question"
)

// settings is how config.toml stands.
type settings struct {
	applying sync.Mutex // held through a reload

	mu     sync.Mutex
	good   config.Config // in force, but for the keys that need a restart
	broken error         // why the saved file is not
}

// config returns the configuration that is in force.
func (d *daemon) config() config.Config {
	d.settings.mu.Lock()
	defer d.settings.mu.Unlock()
	return d.settings.good
}

func (d *daemon) configTroubles() (broken string, needRestart []string) {
	d.settings.mu.Lock()
	defer d.settings.mu.Unlock()
	if d.settings.broken != nil {
		broken = d.settings.broken.Error()
	}
	return broken, d.settings.good.NeedRestart(d.Config)
}

// reload puts config.toml in force: all of it, or if it is broken, none.
func (d *daemon) reload(ctx context.Context) error {
	s := &d.settings
	s.applying.Lock()
	defer s.applying.Unlock()
	old := d.config()
	cfg, err := config.Load(d.Home)
	if err == nil && !reflect.DeepEqual(cfg, old) {
		if err = d.apply(ctx, cfg); err != nil {
			err = errors.Join(err, d.apply(ctx, old))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.broken = err; err != nil {
		return question.Refuse(question.Invalid, "%v", err)
	}
	s.good = cfg
	return nil
}

func (d *daemon) apply(ctx context.Context, cfg config.Config) error {
	cfg.Machine = d.Config.Machine
	for _, s := range d.parts {
		if err := s.configure(ctx, cfg); err != nil {
			return err
		}
	}
	d.presence.Configure(cfg.Notify)
	d.inbox.Configure(cfg.Ask.Timeout.Duration, cfg.History.Duration)
	return nil
}
