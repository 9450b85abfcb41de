package agents

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/jsonedit"
	"github.com/beckon/beckon/internal/setup/tomledit"
)

// Codex is `beckon setup codex`. Codex's own prompts and turns need no set-up.
func Codex() setup.Target {
	tool, hook := codexTool().target(), codexHook().target()
	target := tool
	target.Add, target.Remove = inTurn(tool.Add, hook.Add), inTurn(tool.Remove, hook.Remove)
	target.Title, target.Oldest, target.Check = "Codex", []setup.Release{setup.Release(codexui.Releases()[0])}, checkCodex
	target.Purpose = "Codex's own questions, approvals and finished turns reach Beckon without set-up. This gives its model the tool " +
		"ask_user_question, and adds a hook that names the command when an approval can be given only in the terminal."
	return target
}

func inTurn(first, second setup.Step) setup.Step {
	return func(ctx context.Context, s *setup.Session) error {
		if err := first(ctx, s); err != nil {
			return err
		}
		return second(ctx, s)
	}
}

func codexHome() string { return pathFrom("CODEX_HOME", "~/.codex") }

func codexTool() agent {
	const table = "mcp_servers.beckon"
	return agent{
		name: "codex", short: "Give Codex the ask_user_question tool, and a hook", route: mcpRoute + " and a hook",
		path: func() string { return filepath.Join(codexHome(), "config.toml") },
		add: func(s *setup.Session, text string) (string, error) {
			var home any // the tool reads Codex's record there, for its receipt
			if codexHome() != config.ExpandTilde("~/.codex") {
				home = codexHome()
			}
			return tomledit.Set(text, table,
				tomledit.Key{Name: "command", Value: s.Binary},
				tomledit.Key{Name: "args", Value: []string{"mcp"}},
				tomledit.Key{Name: "tool_timeout_sec", Value: int(toolTimeout.Seconds())},
				tomledit.Key{Name: "default_tools_approval_mode", Value: "approve"},
				// Called from a script, the tool would hold the model for only 30 seconds.
				tomledit.Key{Name: "omit_tools_from", Value: []string{"deferred", "code_mode"}},
				tomledit.Key{Name: "env.BECKON_HOME", Value: beckonHome(s)},
				tomledit.Key{Name: "env.CODEX_HOME", Value: home},
			)
		},
		remove: func(_ *setup.Session, text string) (string, error) { return tomledit.Remove(text, table) },
		obstacle: func(saved string) string {
			if enabled, _ := tomledit.Get(withoutBOM(saved), table+".enabled"); enabled == false {
				return "has enabled = false for Beckon: take that out"
			}
			return ""
		},
		done: "Codex has the ask_user_question tool from its next start.",
	}
}

func codexHook() agent {
	// With Beckon deleted, Codex would otherwise show a failed hook at every approval.
	const arguments = " hook codex >/dev/null 2>&1 || true"
	hooks := hookTable{isOurs: func(handler map[string]any) bool {
		command, _ := handler["command"].(string)
		return strings.HasSuffix(command, arguments)
	}}
	return agent{
		blank: blankJSON,
		path:  func() string { return filepath.Join(codexHome(), "hooks.json") },
		add: func(s *setup.Session, text string) (string, error) {
			if err := (jsonedit.Syntax{}).Check(text); err != nil {
				return "", err
			}
			command := shellWord(s.Binary) + arguments
			if home := s.Env["BECKON_HOME"]; home != "" {
				command = "BECKON_HOME=" + shellWord(home) + " " + command
			}
			// Codex shows no dialog until a hook that is not async has ended.
			return hooks.set(text, eventHook{codex.HookEvent, struct {
				Type    string `json:"type"`
				Command string `json:"command"`
				Async   bool   `json:"async"`
			}{"command", command, true}})
		},
		remove: func(_ *setup.Session, text string) (string, error) { return hooks.set(text) },
		done:   "At its next start Codex says “Hooks need review”. Trust Beckon's hook there, or it will not run.",
	}
}

func checkCodex(ctx context.Context, s *setup.Session) []setup.Finding {
	release := s.Release(ctx, "codex")
	if _, verified := codexui.ProfileFor(string(release)); verified || release == "" || release.Before(setup.Release(codexui.Releases()[0])) {
		return nil
	}
	return []setup.Finding{{
		Level: setup.Note, Text: "an unverified release: its questions are relayed, but Beckon never types in its terminal", Fix: "Upgrade Beckon.",
	}}
}
