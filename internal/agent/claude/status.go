package claude

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/proc"
)

// status is what a running Claude Code says of itself in sessions/PID.json.
// Unlike a hook's event, it can be read after a restart.
type status struct {
	PID                                 int
	SessionID, Cwd, Version, Entrypoint string

	Status     string // busy, waiting, or some way of resting
	WaitingFor string

	// These are Unix times in milliseconds. Only a prompt that was typed moves PromptedAt.
	StartedAt, UpdatedAt, StatusUpdatedAt, PromptedAt int64
}

const (
	busy    = "busy"
	waiting = "waiting"
	idle    = "idle"

	// otherDialog is the WaitingFor of a dialog that is no prompt of the model's, such as one that the person opened.
	otherDialog = "dialog open"
)

func (s status) since() time.Time { return time.UnixMilli(cmp.Or(s.StatusUpdatedAt, s.UpdatedAt)) }

// working reports whether a turn or a subagent is under way.
func (s status) working() bool {
	return s.Status == busy || s.Status == waiting && s.WaitingFor != otherDialog
}

func statusPath(home string, pid int) string {
	return filepath.Join(home, "sessions", strconv.Itoa(pid)+".json")
}

// readStatus returns the zero status for a file that is missing or half written.
func readStatus(path string) (s status) {
	text, _ := readSmall(path)
	if json.Unmarshal([]byte(text), &s) != nil {
		return status{}
	}
	return s
}

// stillRuns reports whether the status file says that the session is its process's present one.
func (id identity) stillRuns() bool {
	return id.Home != "" && readStatus(statusPath(id.Home, id.Process.PID)).SessionID == id.ID
}

// runningIn returns the sessions that are running with this configuration directory.
func runningIn(home string) (found []identity) {
	entries, _ := os.ReadDir(filepath.Join(home, "sessions")) // there may never have been one
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		s := readStatus(filepath.Join(home, "sessions", entry.Name()))
		info, err := proc.Find(s.PID)
		// A killed Claude Code leaves its file behind, and its pid may be another program's by now.
		if age := time.UnixMilli(s.StartedAt).Sub(info.Started); err == nil && s.SessionID != "" && age > -5*time.Second && age < 10*time.Minute {
			found = append(found, identity{
				sessionKey: sessionKey{s.SessionID, info.ID}, Dir: s.Cwd, Version: s.Version, Home: home, Unattended: startedByProgram(s.Entrypoint),
			})
		}
	}
	return found
}

// Home returns Claude Code's configuration directory, by this process's environment.
func Home() string {
	user, _ := os.UserHomeDir()
	home, _ := filepath.Abs(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(user, ".claude"))) // empty is none
	return home
}
