package agents

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/agent/claude"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/jsonedit"
)

// Claude is `beckon setup claude`.
func Claude() setup.Target {
	return agent{
		name: "claude", short: "Connect Claude Code", route: "hooks", blank: blankJSON,
		path: func() string { return filepath.Join(pathFrom("CLAUDE_CONFIG_DIR", "~/.claude"), "settings.json") },
		add:  addHooks,
		remove: func(s *setup.Session, text string) (string, error) {
			return removeHooks(s, text, func(string) bool { return false })
		},
		obstacle: func(saved string) string {
			if value[bool](saved, "disableAllHooks") {
				return `has "disableAllHooks": true, so nothing reaches Beckon: take that out`
			}
			return ""
		},
		done: "Claude Code's questions, approvals and plans now reach Beckon. Whoever may answer an approval can run commands here.",
	}.target()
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
	args := []string{"hook", "claude"}
	if home := s.Env["BECKON_HOME"]; home != "" { // a hook's entry has no environment
		args = append(args, "--home", home)
	}
	hooks := claude.Hooks()
	text, err := removeHooks(s, text, func(event string) bool {
		return slices.ContainsFunc(hooks, func(h claude.Hook) bool { return h.Event == event })
	})
	for _, hook := range hooks {
		if err != nil {
			break
		}
		wanted := handler{Type: "command", Command: s.Binary, Args: args, Timeout: hook.Timeout, Async: hook.Async}
		if places := ourHandlers(s, text, hook.Event); len(places) > 0 {
			text, err = jsonedit.Set(text, places[0].handler, wanted)
		} else {
			text, err = jsonedit.Set(text, "hooks/"+hook.Event+"/-", map[string]any{"hooks": []handler{wanted}})
		}
	}
	return text, err
}

// removeHooks takes out Beckon's handlers, but for the first of each event that is to keep one.
func removeHooks(s *setup.Session, text string, keepsOne func(event string) bool) (string, error) {
	var events map[string]any
	if err := jsonedit.Get(text, "hooks", &events); err != nil {
		return "", err
	}
	for _, event := range slices.Sorted(maps.Keys(events)) {
		for {
			places := ourHandlers(s, text, event)
			if len(places) == 0 || len(places) == 1 && keepsOne(event) {
				break
			}
			var err error
			if text, err = jsonedit.Remove(text, places[len(places)-1].whole); err != nil {
				return "", err
			}
		}
	}
	return text, nil
}

// place is the path of one of Beckon's handlers, and of all that goes with it:
// its group, if it is alone there.
type place struct{ handler, whole string }

// ourHandlers looks past whatever has an unusual shape, which is not Beckon's.
func ourHandlers(s *setup.Session, text, event string) (places []place) {
	for i, entry := range value[[]any](text, "hooks/"+event) {
		group, _ := entry.(map[string]any)
		handlers, _ := group["hooks"].([]any)
		for j, entry := range handlers {
			if fields, _ := entry.(map[string]any); !runsOurHook(s, fields) {
				continue
			}
			p := place{whole: fmt.Sprintf("hooks/%s/%d", event, i)}
			if p.handler = fmt.Sprintf("%s/hooks/%d", p.whole, j); len(handlers) > 1 {
				p.whole = p.handler
			}
			places = append(places, p)
		}
	}
	return places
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
