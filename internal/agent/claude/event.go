package claude

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// The events that are not Claude Code's.
const (
	awaitAnswers = "Await"      // a hook whose ask has been raised waits with it
	offerTurn    = "OfferTurn"  // the mod waits for the next prompt
	offerEnded   = "OfferEnded" // it says what became of that
)

// event is what a hook process tells the daemon. They are upgraded at different
// times, so a field may be missing, and an unknown name is ignored.
type event struct {
	Name       string        `json:"name"`
	Session    identity      `json:"session"`
	Transcript string        `json:"transcript,omitempty"` // a subagent has its own
	Subagent   bool          `json:"subagent,omitempty"`
	Turn       string        `json:"turn,omitempty"`
	Calls      []call        `json:"calls,omitempty"`
	Hook       proc.ID       `json:"hook,omitzero"` // the process that waits for Ask
	Ask        *question.Ask `json:"ask,omitempty"`
	Grants     []grant       `json:"grants,omitempty"` // they replace the one wider option in Ask
	At         time.Time     `json:"at,omitzero"`
	Notice     string        `json:"notice,omitempty"` // Claude Code's words for a dialog that waits
	Offer      offer         `json:"offer,omitzero"`
}

// key returns the key of the ask that the event's hook raises.
func (e event) key() string {
	return cmp.Or(e.Offer.Key, fmt.Sprintf("%d@%s", e.Hook.PID, e.Hook.Birth))
}

// mainAgent returns the session with a directory of its own project, so that the project's
// route still fits it. A subagent may have a worktree, and a call may have changed directory.
func (e event) mainAgent() identity {
	id := e.Session
	if below, err := filepath.Rel(id.Project, id.Dir); e.Subagent || id.Project != "" && (err != nil || !filepath.IsLocal(below)) {
		id.Dir = id.Project
	}
	return id
}

// offer is one wait of the mod for a stopped turn's next prompt.
type offer struct {
	Key string `json:"key"`
	// Interrupted says that Claude Code takes no prompt from the mod for now.
	Interrupted bool `json:"interrupted,omitempty"`

	// At its end, at most one of these is set.
	Submitted string `json:"submitted,omitempty"` // the prompt that Claude Code took in
	Refused   string `json:"refused,omitempty"`   // why it would not
	Failed    bool   `json:"failed,omitempty"`    // the hook ended with no word, and the mod will offer the turn again
}

// reply is the daemon's answer to an event. The zero reply sends the hook away.
type reply struct {
	Raised   bool                `json:"raised,omitempty"`
	Answered []question.Question `json:"answered,omitempty"`
}

// identity describes one session in one process.
type identity struct {
	sessionKey
	Dir        string `json:"dir"`
	Title      string `json:"title,omitempty"`
	Version    string `json:"version,omitempty"`
	Home       string `json:"home,omitempty"`       // Claude Code's configuration directory
	Project    string `json:"project,omitempty"`    // where it was started
	Unattended bool   `json:"unattended,omitempty"` // a program gives it its prompts, as under `claude -p`
}

// sessionKey includes the process, because two can resume the same session.
type sessionKey struct {
	ID      string  `json:"id"`
	Process proc.ID `json:"process"`
}

// startedByProgram is all that tells of that where Claude Code does not say. A child can inherit another's entrypoint.
func startedByProgram(entrypoint string) bool { return strings.HasPrefix(entrypoint, "sdk-") }

func (id identity) agent() source.Agent {
	return source.Agent{
		Kind: Name, Session: id.ID, Process: id.Process, Dir: id.Dir, Title: id.Title, Version: id.Version, Unlisted: id.Unattended,
	}
}

// call is one use of a tool.
type call struct {
	ID      string  `json:"id,omitempty"`
	Tool    string  `json:"tool"`
	Digest  string  `json:"digest"` // of its input
	Outcome outcome `json:"outcome,omitzero"`
}
