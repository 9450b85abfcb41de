// Package wire is what both ends of Beckon's HTTP API share: the bodies of its
// requests and responses, and a connection that makes one call at a time.
package wire

import (
	"encoding/json"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/question"
)

// Questions is a page of a listing, or the questions of one ask.
type Questions struct {
	Questions []question.Question `json:"questions"`
	Rev       int64               `json:"rev,omitempty"`  // follow events from here
	Next      string              `json:"next,omitempty"` // the cursor of the next page
}

// Reports carries a source's reports.
type Reports struct {
	Reports []question.Report `json:"reports"`
}

// Marks names the answers to mark as being sent, or to unmark.
type Marks struct {
	IDs []string `json:"ids"`
}

// Withdrawal ends all that an agent waits for.
type Withdrawal struct {
	Agent question.Agent `json:"agent"`
	Note  question.Note  `json:"note,omitzero"`
}

// Away is the away switch.
type Away struct {
	Away bool              `json:"away"`
	For  question.Duration `json:"for,omitempty"` // how long it lasts; zero is until it is switched off
}

// Mute keeps everything quiet for a time. Zero ends that.
type Mute struct {
	For question.Duration `json:"for"`
}

// Presence is where the person is; on a hub, at each machine too.
type Presence struct {
	health.Presence
	Machines []Machine `json:"machines,omitempty"`
}

// Agents lists the running agents.
type Agents struct {
	Agents []question.AgentStatus `json:"agents"`
}

// Terminal says how to find the terminal of an agent on this machine.
type Terminal struct {
	PID     int      `json:"pid"`
	Sockets []string `json:"sockets,omitempty"` // of the tmux servers to search; none means the user's own
}

// HeldAsk is an ask that a source has still to see to its end.
type HeldAsk struct {
	Key       string              `json:"key"`
	Memo      json.RawMessage     `json:"memo,omitempty"`
	Questions []question.Question `json:"questions"`
}

// HeldAsks lists a source's asks, oldest first.
type HeldAsks struct {
	Asks []HeldAsk `json:"asks"`
}

// OpenTurns names every open turn. Any other that a follower holds has closed.
type OpenTurns struct {
	IDs []string `json:"ids"`
}

// Page says where the web inbox is.
type Page struct {
	URL string `json:"url"` // with the token in its fragment
}

// Failure is the body of every response that is not a success.
type Failure struct {
	Error *question.Refusal `json:"error"`
}

// The codes of failures that are not refusals: the same call may succeed later.
const (
	Failed   question.Reason = "failed"
	Stopping question.Reason = "stopping"
)

// Unauthorized is the code of a request with no valid token.
const Unauthorized question.Reason = "unauthorized"

// The names of server-sent events.
const (
	EventQuestion = "question" // a question as it now stands
	EventAway     = "away"     // Away; always the first event
	EventReset    = "reset"    // the reader's revision is not of this database; all follows again

	// These go only to a reader that asks for turns.
	EventPresence = "presence" // Presence
	EventAgents   = "agents"   // what a source says of its agents has changed
	EventTurns    = "turns"    // OpenTurns, for a reader that was away so long that it missed some closing
)
