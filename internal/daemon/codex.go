package daemon

import (
	"context"
	"os"
	"path/filepath"

	"github.com/beckon/beckon/internal/agent/codex"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/config"
)

func (d *daemon) codex(_ context.Context, cfg config.Config) (part, error) {
	home, err := codexHome()
	if err != nil {
		d.Log.Warn("Codex is not watched: set CODEX_HOME", "error", err)
		return nil, nil
	}
	return codex.New(codex.Options{Home: home, Inbox: d.inbox, Keyboard: terminal.New(cfg.Tmux.Sockets), Log: d.Log}), nil
}

func codexHome() (string, error) {
	if home := os.Getenv("CODEX_HOME"); home != "" {
		return filepath.Abs(home)
	}
	user, err := os.UserHomeDir()
	return filepath.Join(user, ".codex"), err
}
