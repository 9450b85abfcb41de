package setup

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/beckon/beckon/internal/config"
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

// RemoveTable returns the Remove of a chat or the hub, each of which is one table of config.toml.
func RemoveTable(table string) Step {
	remove := func(text string) (string, error) { return tomledit.Remove(text, table) }
	step := func(ctx context.Context, s *Session) error {
		cfg, _ := s.Config() // a table can be taken out of a file that has a mistake
		isChat := cfg.Chats()[table] != nil
		if isChat {
			s.closeCards(ctx, table) // while Beckon can still reach them
		}
		switch err := s.editConfig(ctx, remove); {
		case err != nil || s.DryRun:
			return err
		case isChat:
			s.Say("Beckon has forgotten its secrets for %s. They work until you revoke them there, and its messages stay there.", table)
		case table == "hub" && cfg.Hub != nil:
			s.Say("The hub still has this machine's token, and shows its open questions. Run `beckon machine remove NAME` there to end both.")
		}
		return nil
	}
	return func(ctx context.Context, s *Session) error { return s.askOnce(ctx, step, "", "Disconnect "+table+"?") }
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
