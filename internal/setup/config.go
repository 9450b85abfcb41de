package setup

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/setup/tomledit"
	"github.com/beckon/beckon/internal/wire"
)

// Key is a key of a table in config.toml, and its value.
type Key = tomledit.Key

// Config returns Beckon's configuration as it now stands.
func (s *Session) Config() (config.Config, error) { return config.Load(s.Home) }

// Configure sets keys in a table of config.toml, and has a running daemon read it again.
func (s *Session) Configure(ctx context.Context, table string, keys ...Key) error {
	return s.editConfig(ctx, func(text string) (string, error) {
		text, err := tomledit.Set(text, table, keys...)
		if err != nil {
			return "", err
		}
		if _, err := config.Parse(s.Home, []byte(text)); err != nil {
			return "", errors.New(strings.TrimPrefix(err.Error(), s.Home.Config()+": "))
		}
		return text, nil
	})
}

// RemoveTable returns the Remove of a target that is one table of config.toml.
func RemoveTable(table string) func(context.Context, *Session) error {
	return func(ctx context.Context, s *Session) error {
		return s.editConfig(ctx, func(text string) (string, error) { return tomledit.Remove(text, table) })
	}
}

func (s *Session) editConfig(ctx context.Context, change Change) error {
	// The file is about to hold a secret, so it is made private first.
	if info, err := os.Stat(s.Home.Config()); err == nil && !s.DryRun {
		if err := os.Chmod(s.Home.Config(), info.Mode()&^0o077); err != nil {
			return err
		}
	}
	changed, err := s.Edit(ctx, s.Home.Config(), change)
	if err != nil || !changed || s.DryRun {
		return err
	}
	if err := s.reload(ctx); err != nil && !errors.Is(err, wire.ErrUnreachable) {
		return err
	}
	return nil
}

func (s *Session) reload(ctx context.Context) error {
	if err := s.call(ctx, http.MethodPost, "/v1/reload", nil); err != nil {
		return fmt.Errorf("having the daemon read its configuration again: %w", err)
	}
	return nil
}

// Status asks the daemon of this home how it stands. If none runs, the error is [wire.ErrUnreachable].
func (s *Session) Status(ctx context.Context) (status health.Status, err error) {
	err = s.call(ctx, http.MethodGet, "/v1/status", &status)
	return status, err
}

func (s *Session) call(ctx context.Context, method, path string, out any) error {
	conn, err := wire.Connect(wire.Address{Socket: s.Home.Socket()})
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, daemonWait, fmt.Errorf("the daemon has not answered in %v", daemonWait))
	defer cancel()
	return conn.Call(ctx, method, path, nil, out)
}
