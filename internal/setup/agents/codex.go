package agents

import (
	"path/filepath"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/tomledit"
)

// Codex is `beckon setup codex`. Codex's own prompts need no set-up.
func Codex() setup.Target {
	const table = "mcp_servers.beckon"
	home := func() string { return pathFrom("CODEX_HOME", "~/.codex") }
	return agent{
		name: "codex", short: "Give Codex the ask_user_question tool", route: mcpRoute,
		path: func() string { return filepath.Join(home(), "config.toml") },
		add: func(s *setup.Session, text string) (string, error) {
			var codexHome any // the tool reads Codex's record there, for its receipt
			if home() != config.ExpandTilde("~/.codex") {
				codexHome = home()
			}
			return tomledit.Set(text, table,
				tomledit.Key{Name: "command", Value: s.Binary},
				tomledit.Key{Name: "args", Value: []string{"mcp"}},
				tomledit.Key{Name: "tool_timeout_sec", Value: int(toolTimeout.Seconds())},
				tomledit.Key{Name: "default_tools_approval_mode", Value: "approve"},
				// Called from a script, the tool would hold the model for only 30 seconds.
				tomledit.Key{Name: "omit_tools_from", Value: []string{"deferred", "code_mode"}},
				tomledit.Key{Name: "env.BECKON_HOME", Value: beckonHome(s)},
				tomledit.Key{Name: "env.CODEX_HOME", Value: codexHome},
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
	}.target()
}
