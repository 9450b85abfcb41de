package agents

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/beckon/beckon/internal/agent/opencode"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/jsonedit"
	"github.com/beckon/beckon/internal/source/plugin"
)

// Where opencode's settings say whether Beckon's tool may run. Set-up writes a
// pattern, so that it never takes out a rule that the person wrote.
const (
	opencodeToolRule  = "permission/beckon_ask_user_question"
	opencodeOwnRule   = "permission/beckon_ask_*"
	opencodeEveryTool = "permission/*"
)

// Opencode is `beckon setup opencode`. Both majors get the MCP tool. opencode 1
// gets a plugin too; the daemon finds the service of opencode 2 by itself.
func Opencode() setup.Target {
	t := opencodeTool()
	addTool, removeTool := t.Add, t.Remove
	t.Oldest, t.Check = []setup.Release{"1.19.5", "2.2.5"}, checkOpencode
	t.Purpose = "opencode gets the ask_user_question tool, and opencode 1 a plugin that relays its permissions, questions and finished turns. " +
		"Whoever may answer its permissions can run commands here."
	t.Add = func(ctx context.Context, s *setup.Session) error {
		if err := addTool(ctx, s); err != nil {
			return err
		}
		switch major := s.Release(ctx, t.Program).Major(); {
		case major > 1:
			return s.Uninstall(ctx, opencodePlugin(s))
		case major == 1:
			changed, err := s.Install(ctx, opencodePlugin(s))
			if changed && !s.DryRun {
				s.Say("With any plugin, opencode 1 installs a package from npm at its next start. " +
					"With no network, every start waits 70 seconds for that, unless npm_config_offline=true is set.")
			}
			return err
		}
		return nil
	}
	t.Remove = func(ctx context.Context, s *setup.Session) error {
		if err := removeTool(ctx, s); err != nil {
			return err
		}
		return s.Uninstall(ctx, opencodePlugin(s))
	}
	return t
}

func opencodePlugin(s *setup.Session) setup.Files {
	return setup.Files{Dir: opencodeDir(), Content: map[string]string{"plugins/beckon.js": plugin.Script(s.Binary, s.Env, opencode.Plugin)}}
}

func opencodeTool() setup.Target {
	server := jsonServer{at: "mcp/beckon", env: "environment", syntax: jsonedit.Syntax{Comments: true, TrailingCommas: true}}
	return agent{
		name: "opencode", short: "Connect opencode", route: mcpRoute + ", with a plugin for release 1", blank: blankJSON,
		path: func() string { return opencodeFile(server.at) },
		add: func(s *setup.Session, text string) (string, error) {
			text, err := server.add(s, text, []member{
				{"type", "local"}, {"command", []string{s.Binary, "mcp"}}, {"timeout", toolTimeout.Milliseconds()},
			})
			if err == nil && restricts(text, opencodeEveryTool) && !restricts(text, opencodeToolRule) {
				return jsonedit.Set(text, opencodeOwnRule, "allow") // at the end, since the last rule that fits wins
			}
			return text, err
		},
		remove: func(s *setup.Session, text string) (string, error) {
			text, err := server.remove(s, text)
			if err != nil {
				return text, err
			}
			return jsonedit.Remove(text, opencodeOwnRule)
		},
		obstacle: func(saved string) string {
			switch {
			case value[any](saved, server.at+"/enabled") == false:
				return `has "enabled": false for Beckon: take that out`
			case restricts(saved, opencodeToolRule):
				return `does not allow beckon_ask_user_question: set it to "allow"`
			case restricts(saved, "permission"):
				return `has one word for "permission", so set-up cannot allow Beckon's tool: write it as {"*": "ask"}`
			}
			return ""
		},
		done: "opencode has the ask_user_question tool from its next start.",
	}.target()
}

// restricts reports whether the rule at a path keeps a tool from running unasked.
func restricts(saved, at string) bool {
	rule := value[string](saved, at)
	return rule == "ask" || rule == "deny"
}

func checkOpencode(ctx context.Context, s *setup.Session) []setup.Finding {
	for _, name := range []string{"opencode.json", "opencode.jsonc"} {
		path := filepath.Join(opencodeDir(), name)
		saved, _ := os.ReadFile(path) // one that is missing restricts nothing
		if entry := opencodeFile("mcp/beckon"); entry != path && restricts(string(saved), opencodeEveryTool) && value[string](string(saved), opencodeToolRule) != "allow" {
			return []setup.Finding{{
				Level: setup.Problem, Text: `the "*" permission in ` + name + " holds for Beckon's tool too",
				Fix: `Add "beckon_ask_user_question": "allow" after it.`,
			}}
		}
	}
	_, missing := os.Stat(filepath.Join(opencodeDir(), "plugins", "beckon.js"))
	switch major := s.Release(ctx, "opencode").Major(); {
	case major > 1:
		return []setup.Finding{{Level: setup.OK, Text: "its prompts and turns are relayed through its service, with no set-up"}}
	case major == 1 && missing != nil:
		return []setup.Finding{{Level: setup.Note, Text: "its own permissions, questions and turns are not relayed", Fix: "Run `beckon setup opencode`."}}
	}
	return nil
}

func opencodeDir() string {
	return pathFrom("OPENCODE_CONFIG_DIR", filepath.Join(pathFrom("XDG_CONFIG_HOME", "~/.config"), "opencode"))
}

// opencodeFile chooses among the files that opencode merges: the one that has the entry,
// or else the one with a rule for every tool, or else one that exists.
func opencodeFile(entry string) string {
	if os.Getenv("OPENCODE_CONFIG") != "" {
		return pathFrom("OPENCODE_CONFIG", "")
	}
	dir := opencodeDir()
	chosen, restricting := filepath.Join(dir, "opencode.json"), ""
	for _, path := range []string{filepath.Join(dir, "opencode.jsonc"), chosen} {
		switch saved, err := os.ReadFile(path); {
		case value[any](string(saved), entry) != nil:
			return path
		case restricts(string(saved), opencodeEveryTool):
			restricting = cmp.Or(restricting, path)
		case err == nil:
			chosen = path
		}
	}
	return cmp.Or(restricting, chosen)
}
