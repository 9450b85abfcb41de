package agents

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/jsonedit"
	"github.com/beckon/beckon/internal/setup/tomledit"
)

const mcpRoute = "the MCP tool"

// toolTimeout leaves the deadline to Beckon. It is the most, in whole days, that fits a JavaScript timer.
const toolTimeout = 24 * 24 * time.Hour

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

// jsonServer is an MCP server's entry in a JSON file. Members that the person has added stay.
type jsonServer struct {
	at, env string
	syntax  jsonedit.Syntax
}

type member struct {
	name  string
	value any
}

func (j jsonServer) add(s *setup.Session, text string, members []member) (string, error) {
	err := j.syntax.Check(text)
	for _, m := range append(members, member{j.env + "/BECKON_HOME", beckonHome(s)}) {
		switch {
		case err != nil:
			return "", err
		case m.value == nil:
			text, err = jsonedit.Remove(text, j.at+"/"+m.name)
		default:
			text, err = jsonedit.Set(text, j.at+"/"+m.name, m.value)
		}
	}
	return text, err
}

func (j jsonServer) remove(_ *setup.Session, text string) (string, error) {
	return jsonedit.Remove(text, j.at)
}

// beckonHome is nil for the default home, which needs no entry.
func beckonHome(s *setup.Session) any {
	if home, ok := s.Env["BECKON_HOME"]; ok {
		return home
	}
	return nil
}
