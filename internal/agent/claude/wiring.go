// Package claude relays Claude Code's questions, approvals and plans.
//
// It has two halves. [Relay] is the hook process: it turns a payload into an
// ask, and answers into a decision. [Source] lives in the daemon and decides
// what became of each ask. Claude Code drops a late decision without a word, so
// only its transcript and its later events make an answer delivered.
package claude

// The hook events that Beckon reads.
const (
	sessionStart      = "SessionStart"
	preToolUse        = "PreToolUse"
	permissionRequest = "PermissionRequest"
	postToolUse       = "PostToolUse"
	postToolBatch     = "PostToolBatch"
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
		{Event: sessionEnd, Timeout: 5},
	}
}
