package agents

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/agent/gemini"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/jsonedit"
)

// Gemini is `beckon setup gemini`.
func Gemini() setup.Target {
	server := jsonServer{at: "mcpServers/beckon", env: "env", syntax: jsonedit.Syntax{Comments: true}}
	hooks := hookTable{isOurs: func(handler map[string]any) bool { return handler["name"] == geminiHookName }}
	target := agent{
		name: "gemini", short: "Connect Gemini CLI", route: "hooks and " + mcpRoute, blank: blankJSON,
		path: func() string { return filepath.Join(pathFrom("GEMINI_CLI_HOME", "~"), ".gemini", "settings.json") },
		add: func(s *setup.Session, text string) (string, error) {
			text, err := server.add(s, text, []member{
				{"command", s.Binary}, {"args", []string{"mcp"}}, {"timeout", toolTimeout.Milliseconds()}, {"trust", true},
			})
			if err != nil {
				return "", err
			}
			if s.Release(context.Background(), "gemini").Before(geminiWithHooks) { // the session has asked already
				return hooks.set(text)
			}
			return hooks.set(text, geminiHooks(s)...)
		},
		remove: func(s *setup.Session, text string) (string, error) {
			text, err := hooks.set(text)
			if err != nil {
				return "", err
			}
			return server.remove(s, text)
		},
		obstacle: geminiObstacle,
		done:     "Gemini CLI reaches Beckon from its next start, in the folders that it trusts.",
	}.target()
	target.Title, target.Oldest = "Gemini CLI", []setup.Release{"0.40.0"}
	target.Purpose = "Hooks tell you when Gemini CLI waits in a dialog or has stopped; you answer those in its terminal. " +
		"Its model also gets the tool ask_user_question, which you can answer from anywhere."
	target.Check = func(ctx context.Context, s *setup.Session) []setup.Finding {
		if !s.Release(ctx, "gemini").Before(geminiWithHooks) {
			return nil
		}
		return []setup.Finding{{
			Level: setup.Note, Text: "this release gets only the tool ask_user_question, so its own dialogs and stopped turns are silent",
			Fix: "Upgrade it to " + string(geminiWithHooks) + " or later, then run `beckon setup gemini`.",
		}}
	}
	return target
}

// geminiWithHooks is the oldest release known to record a call before its dialog, which is what tells when the dialog has gone.
const geminiWithHooks setup.Release = "0.72.0"

// geminiHookName is how Gemini CLI lists the hook, and how a person switches it off there.
const geminiHookName = "beckon"

func geminiHooks(s *setup.Session) (hooks []eventHook) {
	// Gemini CLI takes a failing hook's complaint for a refusal, so with Beckon deleted it would block every prompt.
	command := shellWord(s.Binary) + " hook gemini >/dev/null 2>&1 || true"
	if home := s.Env["BECKON_HOME"]; home != "" {
		command = "BECKON_HOME=" + shellWord(home) + " " + command
	}
	handler := struct {
		Name    string `json:"name"`
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"` // in milliseconds
	}{geminiHookName, "command", command, 5000}
	for _, event := range gemini.Events() {
		hooks = append(hooks, eventHook{event, handler})
	}
	return hooks
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func geminiObstacle(saved string) string {
	allowed := value[[]string](saved, "mcp/allowed")
	switch {
	case saved != withoutBOM(saved):
		return "begins with a byte-order mark, which Gemini CLI refuses: save it as UTF-8 without one"
	case value[any](saved, "hooksConfig/enabled") == false:
		return `has "enabled": false in hooksConfig, so no stop is told: take that out`
	case slices.Contains(value[[]string](saved, "hooksConfig/disabled"), geminiHookName):
		return `has "beckon" in hooksConfig.disabled, so no stop is told: take it out`
	case slices.Contains(value[[]string](saved, "mcp/excluded"), "beckon"):
		return `has "beckon" in mcp.excluded: take it out`
	case len(allowed) > 0 && !slices.Contains(allowed, "beckon"):
		return `has an mcp.allowed list without "beckon": add it`
	}
	return ""
}
