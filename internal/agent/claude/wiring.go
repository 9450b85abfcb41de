package claude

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
		{Event: "SessionStart", Async: true},
		{Event: "PermissionRequest", Timeout: waitSeconds},
		{Event: "SessionEnd", Timeout: 5},
	}
}
