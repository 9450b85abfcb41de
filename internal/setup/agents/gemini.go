package agents

import (
	"path/filepath"
	"slices"

	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/jsonedit"
)

// Gemini is `beckon setup gemini`.
func Gemini() setup.Target {
	server := jsonServer{at: "mcpServers/beckon", env: "env", syntax: jsonedit.Syntax{Comments: true}}
	return agent{
		name: "gemini", short: "Give Gemini CLI the ask_user_question tool", route: mcpRoute, blank: blankJSON,
		path: func() string { return filepath.Join(pathFrom("GEMINI_CLI_HOME", "~"), ".gemini", "settings.json") },
		add: func(s *setup.Session, text string) (string, error) {
			return server.add(s, text, []member{
				{"command", s.Binary}, {"args", []string{"mcp"}}, {"timeout", toolTimeout.Milliseconds()}, {"trust", true},
			})
		},
		remove: server.remove,
		obstacle: func(saved string) string {
			allowed := value[[]string](saved, "mcp/allowed")
			switch {
			case saved != withoutBOM(saved):
				return "begins with a byte-order mark, which Gemini CLI refuses: save it as UTF-8 without one"
			case slices.Contains(value[[]string](saved, "mcp/excluded"), "beckon"):
				return `has "beckon" in mcp.excluded: take it out`
			case len(allowed) > 0 && !slices.Contains(allowed, "beckon"):
				return `has an mcp.allowed list without "beckon": add it`
			}
			return ""
		},
		done: "Gemini CLI has the ask_user_question tool from its next start, in folders that it trusts.",
	}.target()
}
