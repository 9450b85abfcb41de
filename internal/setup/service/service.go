// Package service has the system's service manager start Beckon at login, and
// again whenever it ends.
package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/setup"
)

// manager is systemd or launchd.
type manager interface {
	program() string
	path() string
	definition(s *setup.Session, env map[string]string) string
	// reach fails if the user has no session with the manager.
	reach(ctx context.Context) error
	running(ctx context.Context) bool
	// start also enables the service; afresh ends a run that has begun.
	start(ctx context.Context, afresh bool) error
	// stop also disables it.
	stop(ctx context.Context) error
	logs(s *setup.Session) string
}

type service struct{ manager }

// Target is `beckon setup service`.
func Target() setup.Target { return target(runtime.GOOS) }

func target(system string) setup.Target {
	v := service{systemd{}}
	if system == "darwin" {
		v = service{launchd{}}
	}
	return setup.Target{
		Name: "service", Title: "Start at login", Short: "Start Beckon at login, with systemd or launchd", Kind: setup.Service,
		Purpose: "Beckon relays only while it runs. As a service of your user it starts now, at every login, and again if it ends.",
		Add:     v.add, Remove: v.remove, Check: v.check,
	}
}

func (v service) add(ctx context.Context, s *setup.Session) error {
	if _, err := exec.LookPath(v.program()); err != nil {
		return fmt.Errorf("there is no service manager here (no %s). %s", v.program(), byHand(s))
	}
	env := environment(s)
	changed, err := s.Edit(ctx, v.path(), func(string) (string, error) { return v.definition(s, env), nil })
	if err != nil || s.DryRun {
		return err
	}
	for _, pair := range os.Environ() {
		// A secret's variable is BECKON_, its table and its key.
		name, value, _ := strings.Cut(pair, "=")
		if value != "" && strings.HasPrefix(name, "BECKON_") && strings.Count(name, "_") > 1 && name != "BECKON_PLAIN_HTTP" {
			s.Say("Warning: the service does not get %s. Put its value in config.toml.", name)
		}
	}
	if err := v.reach(ctx); err != nil {
		return fmt.Errorf("the service is written, but no service manager answers (%w).\nRun `beckon setup service` again in a login session. %s", err, byHand(s))
	}
	if err := s.Home.Create(); err != nil {
		return err
	}
	status, err := s.Status(ctx)
	serving := err == nil
	byAnother := serving && !v.running(ctx)
	if err := v.start(ctx, changed || serving && s.IsOld(status)); err != nil {
		return err
	}
	if byAnother {
		s.Say("Another `beckon serve` is running (process %d). The service takes over when you end it.", status.PID)
		return nil
	}
	if err := await(ctx, func() error { _, err := s.Status(ctx); return err }); err != nil {
		return fmt.Errorf("the service is installed, but Beckon has not come up: see %s", v.logs(s))
	}
	s.Say("Beckon is running, and starts at every login. Its log: %s", v.logs(s))
	return nil
}

func (v service) remove(ctx context.Context, s *setup.Session) error {
	changed, err := s.Edit(ctx, v.path(), func(string) (string, error) { return "", nil })
	if err != nil || !changed || s.DryRun {
		return err
	}
	if err := v.reach(ctx); err != nil {
		s.Say("No service manager answers (%v), so nothing was stopped.", err)
		return nil
	}
	if err := v.stop(ctx); err != nil {
		return err
	}
	s.Say("The service has stopped, and no longer starts at login.")
	return nil
}

// check is for a service that is installed.
func (v service) check(ctx context.Context, s *setup.Session) []setup.Finding {
	if v.running(ctx) {
		return nil
	}
	return []setup.Finding{{
		Level: setup.Note, Text: "installed, but not running",
		Fix: "End any `beckon serve` that you started yourself, and run `beckon setup service`. Its log: " + v.logs(s),
	}}
}

func byHand(s *setup.Session) string {
	command := strings.Join(append(s.Environ(), "beckon serve"), " ")
	return "To do without one, keep this running, in tmux for example:\n\n  " + command
}

// environment is what the daemon needs of the person's shell, which a service manager does not read.
func environment(s *setup.Session) map[string]string {
	env := maps.Clone(s.Env)
	for _, name := range []string{
		"PATH", "LANG", "TZ", "TMUX_TMPDIR", "XDG_STATE_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "DSH_HOME",
		"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy",
	} {
		if value := os.Getenv(name); value != "" {
			env[name] = value
		}
	}
	return env
}

func sortedNames(env map[string]string) []string { return slices.Sorted(maps.Keys(env)) }

// patience bounds each call to the manager, and each wait for what it does.
const patience = 30 * time.Second

func run(ctx context.Context, program string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	out, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err == nil {
		return nil
	}
	if said := strings.Join(strings.Fields(string(out)), " "); said != "" {
		err = errors.New(said)
	}
	return fmt.Errorf("%s %s: %w", program, strings.Join(args, " "), err)
}

// await repeats check until it passes, and returns its last error if it never does.
func await(ctx context.Context, check func() error) error {
	for deadline := time.Now().Add(patience); ; {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
