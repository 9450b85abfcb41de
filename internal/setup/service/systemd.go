package service

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/setup"
)

const unit = "beckon.service"

type systemd struct{}

func (systemd) program() string { return "systemctl" }

func (systemd) path() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), config.ExpandTilde("~/.config")), "systemd", "user", unit)
}

func (systemd) definition(s *setup.Session, env map[string]string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`, "\r", `\r`).Replace
	lines := []string{
		"# Written by `beckon setup service`. Put changes of your own in a drop-in:",
		"# systemctl --user edit beckon",
		"[Unit]",
		"Description=Beckon, which relays coding agents' questions",
		"StartLimitIntervalSec=0",
		"",
		"[Service]",
		`ExecStart="` + escape(s.Binary) + `" serve`,
		"Restart=always",
		"RestartSec=1",
	}
	for _, name := range sortedNames(env) {
		lines = append(lines, `Environment="`+escape(name+"="+env[name])+`"`)
	}
	return strings.Join(append(lines, "", "[Install]", "WantedBy=default.target", ""), "\n")
}

func (d systemd) ctl(ctx context.Context, args ...string) error {
	return run(ctx, d.program(), append([]string{"--user"}, args...)...)
}

// reach has systemd read the unit too.
func (d systemd) reach(ctx context.Context) error { return d.ctl(ctx, "daemon-reload") }

func (d systemd) running(ctx context.Context) bool { return d.ctl(ctx, "is-active", unit) == nil }

func (d systemd) start(ctx context.Context, afresh bool) error {
	if err := d.ctl(ctx, "enable", unit); err != nil {
		return err
	}
	if afresh {
		return d.ctl(ctx, "restart", unit)
	}
	return d.ctl(ctx, "start", unit)
}

// stop removes the link that enabling made, since systemctl refuses to disable a unit whose file has gone.
func (d systemd) stop(ctx context.Context) error {
	link := filepath.Join(filepath.Dir(d.path()), "default.target.wants", unit)
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !d.running(ctx) {
		return nil
	}
	return d.ctl(ctx, "stop", unit)
}

func (systemd) logs(*setup.Session) string { return "`journalctl --user -u beckon`" }
