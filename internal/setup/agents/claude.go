package agents

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/agent/claude"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/jsonedit"
)

const (
	// oldestClaude is the first release that runs a hook with "args". Some before
	// it do not know every event, and then skip the whole file, deny rules and all.
	oldestClaude setup.Release = "2.1.139"
	// firstClaudeForMod is the first release that tells a mod of open dialogs, without which a reply could reach another conversation.
	firstClaudeForMod setup.Release = "2.1.333"
)

// Claude is `beckon setup claude`.
func Claude() setup.Target {
	hooks := agent{
		name: "claude", short: "Connect Claude Code", route: "hooks", blank: blankJSON,
		path:   claudeSettings,
		add:    addHooks,
		remove: func(s *setup.Session, text string) (string, error) { return claudeHooks(s).set(text) },
		obstacle: func(saved string) string {
			if value[bool](saved, "disableAllHooks") {
				return `has "disableAllHooks": true, so nothing reaches Beckon: take that out`
			}
			return ""
		},
		done: "Claude Code's questions, approvals, plans and stopped turns now reach Beckon. Whoever may answer an approval can run commands here.\n" +
			"`claude -p` now waits for your answer to an approval, where by itself it refuses. " +
			"To keep it from waiting, set print_approvals = false under [claude] in Beckon's config.toml.",
	}.target()

	target := hooks
	target.Title, target.Oldest, target.Check = "Claude Code", []setup.Release{oldestClaude}, checkClaudeMod
	target.Purpose = "Hooks in Claude Code's settings tell Beckon when it asks or stops, and a small mod lets your reply be its next prompt."
	target.Add = func(ctx context.Context, s *setup.Session) error {
		if err := hooks.Add(ctx, s); err != nil || s.Release(ctx, "claude").Before(firstClaudeForMod) {
			return err
		}
		changed, err := s.Install(ctx, claudeMod(s))
		if changed && !s.DryRun {
			s.Say("In a Claude Code that is already running, type /reload-plugins so that it can take replies.")
		}
		return err
	}
	target.Remove = func(ctx context.Context, s *setup.Session) error {
		if err := hooks.Remove(ctx, s); err != nil {
			return err
		}
		return s.Uninstall(ctx, claudeMod(s))
	}
	return target
}

func claudeHome() string { return pathFrom("CLAUDE_CONFIG_DIR", "~/.claude") }

func claudeSettings() string { return filepath.Join(claudeHome(), "settings.json") }

func claudeMod(s *setup.Session) setup.Files {
	return setup.Files{Dir: filepath.Join(claudeHome(), "skills"), Content: claude.Mod(append([]string{s.Binary}, claudeHookArgs(s)...))}
}

func claudeHookArgs(s *setup.Session) []string {
	args := []string{"hook", "claude"}
	if home := s.Env["BECKON_HOME"]; home != "" { // a hook's entry has no environment
		args = append(args, "--home", home)
	}
	return args
}

// checkClaudeMod says why a stopped turn cannot be replied to, where that is so.
func checkClaudeMod(ctx context.Context, s *setup.Session) []setup.Finding {
	off := func(why, fix string) []setup.Finding {
		return []setup.Finding{{Level: setup.Note, Text: "you are told of its stopped turns, but cannot reply to them: " + why, Fix: fix}}
	}
	saved, _ := os.ReadFile(claudeSettings()) // Add reports a file that cannot be read
	const plugin = claude.ModName + "@skills-dir"
	switch release := s.Release(ctx, "claude"); {
	case len(claudeHooks(s).find(withoutBOM(string(saved)), "Stop")) == 0 || value[bool](string(saved), "disableAllHooks"):
		return nil // nothing is told, which has a finding of its own
	case release.Before(firstClaudeForMod):
		return off("this release is too old for Beckon's mod", fmt.Sprintf("Upgrade Claude Code to %s or later, then run `beckon setup claude`.", firstClaudeForMod))
	case value[map[string]any](string(saved), "enabledPlugins")[plugin] == false:
		return off("Beckon's mod is disabled", "Run `claude plugin enable "+plugin+"`.")
	case release == "":
		return nil
	}
	// Only these two commands say so, and mods are early access, so that a later release may refuse this one.
	mod := filepath.Join(claudeMod(s).Dir, claude.ModName)
	if why := claudeSays(ctx, mod, "hooks modules are turned off", "plugin", "test"); why != "" {
		return off("Claude Code says that "+why, "Allow mods in its settings, or ask whoever manages them.")
	}
	if claudeSays(ctx, mod, "Validation failed", "plugin", "validate", ".") != "" {
		return off("this release refuses Beckon's mod", "Upgrade Beckon, then run `beckon setup claude`.")
	}
	return nil
}

// claudeSays runs Claude Code, and returns the rest of the line from where it prints a phrase, or "".
func claudeSays(ctx context.Context, dir, phrase string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "claude", args...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	out, _ := cmd.CombinedOutput() // its status does not tell one failure from another
	_, rest, found := strings.Cut(string(out), phrase)
	if !found {
		return ""
	}
	rest, _, _ = strings.Cut(rest, "\n")
	return phrase + strings.TrimSuffix(rest, ".")
}

// handler is one command that an event runs.
type handler struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Timeout int      `json:"timeout,omitempty"`
	Async   bool     `json:"async,omitempty"`
}

func addHooks(s *setup.Session, text string) (string, error) {
	// Claude Code ignores the whole file, without a word, if it is not standard JSON.
	if err := (jsonedit.Syntax{}).Check(text); err != nil {
		return "", err
	}
	var wanted []eventHook
	for _, hook := range claude.Hooks() {
		wanted = append(wanted, eventHook{hook.Event, handler{"command", s.Binary, claudeHookArgs(s), hook.Timeout, hook.Async}})
	}
	return claudeHooks(s).set(text, wanted...)
}

func claudeHooks(s *setup.Session) hookTable {
	return hookTable{isOurs: func(handler map[string]any) bool { return runsOurHook(s, handler) }}
}

// runsOurHook knows Beckon at an older path too, and in a plain command line that was written by hand.
func runsOurHook(s *setup.Session, handler map[string]any) bool {
	program, _ := handler["command"].(string)
	args, direct := handler["args"].([]any)
	if direct && (len(args) < 2 || args[0] != "hook" || args[1] != "claude") {
		return false
	}
	if !direct {
		var found bool
		if program, found = strings.CutSuffix(program, " hook claude"); !found || strings.ContainsAny(program, ";&|") {
			return false
		}
	}
	return program == s.Binary || strings.HasPrefix(filepath.Base(program), "beckon")
}
