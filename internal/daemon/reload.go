package daemon

import (
	"context"
	"errors"
	"os"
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
func (d *daemon) reload(ctx context.Context) error { return d.applyFile(ctx, true) }

var errEmptied = errors.New("config.toml is missing or empty, so its routes stay in force: to drop them, send SIGHUP or restart Beckon")

// applyFile is reload. Unless the person has asked for it, it does not take a file that is gone for one with no routes.
func (d *daemon) applyFile(ctx context.Context, asked bool) error {
	s := &d.settings
	s.applying.Lock()
	defer s.applying.Unlock()
	old := d.config()
	cfg, err := config.Load(d.Home)
	switch {
	case err != nil || reflect.DeepEqual(cfg, old):
	case !asked && len(old.Routes) > 0 && d.configEmpty():
		err = errEmptied
	default:
		err = d.apply(ctx, cfg)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.broken = err; err != nil {
		return question.Refuse(question.Invalid, "%v", err)
	}
	s.good = cfg
	return nil
}

func (d *daemon) configEmpty() bool {
	info, err := os.Stat(d.Home.Config())
	return err != nil || info.Size() == 0
}

// apply tries all that can fail before it changes anything, so that a refused edit never lifts a private route.
func (d *daemon) apply(ctx context.Context, cfg config.Config) error {
	cfg.Machine = d.Config.Machine
	for _, s := range d.parts {
		if err := s.try(ctx, cfg); err != nil {
			return err
		}
	}
	// An edit that has passed is applied whole, even if whoever asked for it hangs up.
	for _, s := range d.parts {
		s.configure(d.running, cfg)
	}
	d.presence.Configure(cfg.Notify)
	d.inbox.Configure(cfg.Ask.Timeout.Duration, cfg.History.Duration)
	return nil
}
