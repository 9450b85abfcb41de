package daemon

import (
	"context"
	"os"
	"path/filepath"

	"github.com/beckon/beckon/internal/agent/codex"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/config"
)

func (d *daemon) codex(context.Context, config.Config) (part, error) {
	home, err := codexHome()
	if err != nil {
		d.Log.Warn("Codex is not watched: set CODEX_HOME", "error", err)
		return nil, nil
	}
	keyboard := terminal.New(func() []string { return d.config().Tmux.Sockets })
	relay := codex.New(codex.Options{Source: d.source, Home: home, Keyboard: keyboard})
	d.hooks[codex.Name] = relay.Handle
	return relay, nil
}

func codexHome() (string, error) {
	if home := os.Getenv("CODEX_HOME"); home != "" {
		return filepath.Abs(home)
	}
	user, err := os.UserHomeDir()
	return filepath.Join(user, ".codex"), err
}
