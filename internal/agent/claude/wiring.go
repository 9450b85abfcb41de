// Package claude relays Claude Code's questions, approvals, plans and stopped turns.
//
// It has two halves. [Relay] is the hook process, which Claude Code's settings
// and Beckon's [Mod] run: it turns a payload into an ask, and answers into a
// decision or a prompt. [Source] lives in the daemon and decides what became of
// each ask. Claude Code drops a late decision without a word, so only its
// transcript and its later events make an answer delivered.
package claude

import (
	_ "embed"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// Name names the agent's kind, its source and its hook.
const Name = "claude"

// The hook events that Beckon reads.
const (
	sessionStart      = "SessionStart"
	preToolUse        = "PreToolUse"
	permissionRequest = "PermissionRequest"
	postToolUse       = "PostToolUse"
	postToolBatch     = "PostToolBatch"
	notification      = "Notification"
	stop              = "Stop"
	stopFailure       = "StopFailure"
	sessionEnd        = "SessionEnd"
)

// Hook is one entry of Claude Code's settings. It has no matcher, and runs
// `beckon hook claude` with "args", so that no shell stands in between.
type Hook struct {
	Event   string
	Timeout int  // in seconds; zero leaves Claude Code's default
	Async   bool // Claude Code does not wait for it
}

// waitSeconds is 24 days: the most that fits a JavaScript timer, in whole days.
const waitSeconds = 24 * 24 * 60 * 60

// Hooks returns the entries that Beckon needs.
func Hooks() []Hook {
	return []Hook{
		{Event: sessionStart, Async: true},
		// A permission request lacks its call's id, so this must arrive first.
		{Event: preToolUse, Timeout: 5},
		{Event: permissionRequest, Timeout: waitSeconds},
		{Event: postToolUse, Async: true},
		{Event: postToolBatch, Async: true},
		{Event: notification, Async: true},
		{Event: stop, Async: true},
		{Event: stopFailure, Async: true},
		{Event: sessionEnd, Timeout: 5},
	}
}

// connected reports whether the settings in a configuration directory run Beckon's hook.
func connected(home string) bool {
	type handler struct{ Args []string }
	var settings struct {
		Hooks struct{ PermissionRequest []struct{ Hooks []handler } }
	}
	text, _ := readSmall(filepath.Join(home, "settings.json"))
	_ = json.Unmarshal([]byte(strings.TrimPrefix(text, "\uFEFF")), &settings) // what has another shape is not Beckon's
	for _, group := range settings.Hooks.PermissionRequest {
		if slices.ContainsFunc(group.Hooks, func(h handler) bool { return len(h.Args) > 1 && h.Args[0] == "hook" && h.Args[1] == Name }) {
			return true
		}
	}
	return false
}

// ModName is the mod's name, and that of its folder in Claude Code's skills.
const ModName = "beckon"

//go:embed mod.js
var modScript string

// Mod returns the files of the mod that continues a stopped turn, by their paths
// in the skills folder. Command is how it runs `beckon hook claude`.
//
// A Stop hook could send a reply too, but Claude Code tells its model that such words are not the user's.
func Mod(command []string) map[string]string {
	argv, _ := json.Marshal(command) // strings
	return map[string]string{
		ModName + "/.claude-plugin/plugin.json": `{"name":"` + ModName + `","version":"1.0.0","description":"Continues a stopped turn with your reply from Beckon"}` + "\n",
		ModName + "/hooks/hooks.json":           `{"modules":["./register.js"]}` + "\n",
		ModName + "/hooks/register.js":          strings.Replace(modScript, `["beckon", "hook", "claude"]`, string(argv), 1),
	}
}
