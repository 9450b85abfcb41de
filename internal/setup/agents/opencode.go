package agents

import (
	"os"
	"path/filepath"

	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/jsonedit"
)

// Opencode is `beckon setup opencode`.
func Opencode() setup.Target {
	server := jsonServer{at: "mcp/beckon", env: "environment", syntax: jsonedit.Syntax{Comments: true, TrailingCommas: true}}
	return agent{
		name: "opencode", short: "Give opencode the ask_user_question tool", route: mcpRoute, blank: blankJSON,
		path: func() string { return opencodeFile(server.at) },
		add: func(s *setup.Session, text string) (string, error) {
			return server.add(s, text, []member{
				{"type", "local"}, {"command", []string{s.Binary, "mcp"}}, {"timeout", toolTimeout.Milliseconds()},
			})
		},
		remove: server.remove,
		obstacle: func(saved string) string {
			if value[any](saved, server.at+"/enabled") == false {
				return `has "enabled": false for Beckon: take that out`
			}
			return ""
		},
		done: "opencode has the ask_user_question tool from its next start.",
	}.target()
}

// opencodeFile chooses among the files that opencode merges: the one that has the entry, or else one that exists.
func opencodeFile(entry string) string {
	if os.Getenv("OPENCODE_CONFIG") != "" {
		return pathFrom("OPENCODE_CONFIG", "")
	}
	dir := pathFrom("OPENCODE_CONFIG_DIR", filepath.Join(pathFrom("XDG_CONFIG_HOME", "~/.config"), "opencode"))
	chosen := filepath.Join(dir, "opencode.json")
	for _, path := range []string{filepath.Join(dir, "opencode.jsonc"), chosen} {
		if saved, err := os.ReadFile(path); value[any](string(saved), entry) != nil {
			return path
		} else if err == nil {
			chosen = path
		}
	}
	return chosen
}
