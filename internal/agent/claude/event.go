package claude

import (
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/question"
)

// awaitAnswers is the one event that is not Claude Code's: a hook whose ask has been raised waits with it.
const awaitAnswers = "Await"

// event is what a hook process tells the daemon.
type event struct {
	Name       string        `json:"name"`
	Session    identity      `json:"session"`
	Transcript string        `json:"transcript,omitempty"` // a subagent has its own
	Subagent   bool          `json:"subagent,omitempty"`
	Turn       string        `json:"turn,omitempty"`
	Calls      []call        `json:"calls,omitempty"`
	Hook       proc.ID       `json:"hook,omitzero"` // the process that waits for Ask
	Ask        *question.Ask `json:"ask,omitempty"`
}

// reply is the daemon's answer to an event. The zero reply sends the hook away.
type reply struct {
	Raised   bool                `json:"raised,omitempty"`
	Answered []question.Question `json:"answered,omitempty"`
}

// identity describes one session in one process.
type identity struct {
	sessionKey
	Dir     string `json:"dir"`
	Title   string `json:"title,omitempty"`
	Version string `json:"version,omitempty"`
}

// sessionKey includes the process, because two can resume the same session.
type sessionKey struct {
	ID      string  `json:"id"`
	Process proc.ID `json:"process"`
}

// call is one use of a tool.
type call struct {
	ID      string  `json:"id,omitempty"`
	Tool    string  `json:"tool"`
	Digest  string  `json:"digest"` // of its input
	Outcome outcome `json:"outcome,omitzero"`
}
