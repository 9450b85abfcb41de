package wire

import (
	"time"

	"github.com/beckon/beckon/question"
)

// Machine is an enrolled machine, as its hub sees it.
type Machine struct {
	Name       string    `json:"name"`
	EnrolledAt time.Time `json:"enrolled_at,omitzero"`
	Connected  bool      `json:"connected"`
	Since      time.Time `json:"since,omitzero"` // when it last connected, or was last heard
	Version    string    `json:"version,omitempty"`
	Presence   string    `json:"presence,omitempty"` // of its person, once it has said
	Token      string    `json:"token,omitempty"`    // only in the response that enrols it
}

// Machines lists the enrolled machines.
type Machines struct {
	Machines []Machine `json:"machines"`
}

// Protocol is the version of the messages below. Adding a field does not change it.
const Protocol = 1

// PollWait is the longest that a hub holds a request for proposals. Its end
// is the keep-alive by which each side knows that the other is there.
const PollWait = 25 * time.Second

// Hello opens a machine's session, and ends its last one.
type Hello struct {
	Protocol int       `json:"protocol"`
	Version  string    `json:"version"`
	Now      time.Time `json:"now"`
}

// Welcome says how far the hub has come.
type Welcome struct {
	Session   string   `json:"session"`
	Machine   string   `json:"machine"`
	Version   string   `json:"version"`
	Cursor    Cursor   `json:"cursor,omitzero"`
	Unsettled []string `json:"unsettled,omitempty"` // the copies that can still change
	// Understands names what the hub takes beyond the first release's messages. A machine sends it nothing else.
	Understands []Feature `json:"understands,omitempty"`
}

// Feature is something that only later hubs understand.
type Feature string

// The features.
const (
	Turns  Feature = "turns"   // questions of kind turn, and the running agents
	NoChat Feature = "no_chat" // it keeps what is marked so out of its chats
)

// MaxAgents is the most running agents that a hub lists for one machine.
const MaxAgents = 256

// Cursor names one change in a machine's inbox, up to which the hub has all.
// A machine whose history lacks it was restored from a backup.
type Cursor struct {
	ID  string    `json:"id"`
	Rev int64     `json:"rev"`
	At  time.Time `json:"at"`
}

// Publication is a machine's news.
type Publication struct {
	Session    string                  `json:"session"`
	Away       bool                    `json:"away"` // the person is anywhere but here
	Presence   string                  `json:"presence,omitempty"`
	QuietUntil time.Time               `json:"quiet_until,omitzero"`
	Agents     *[]question.AgentStatus `json:"agents,omitempty"` // all of them, if any has changed
	Questions  []question.Question     `json:"questions,omitempty"`
	Unknown    []string                `json:"unknown,omitempty"` // of the hub's copies, those that it does not have or share
	Cursor     Cursor                  `json:"cursor,omitzero"`
}

// Published lists the questions that the hub refused, by id.
type Published struct {
	Refused map[string]*question.Refusal `json:"refused,omitempty"`
}

// Proposal is an answer given at the hub.
type Proposal struct {
	ID    string             `json:"id"`
	Rev   int64              `json:"rev"` // ask next for those after it
	Reply question.Reply     `json:"reply"`
	Age   *question.Duration `json:"age,omitempty"` // how long ago the person gave it, if that is known
}

// Proposals holds answers for a machine to judge.
type Proposals struct {
	Proposals []Proposal `json:"proposals,omitempty"`
}

// Rejection refuses a proposal for a question that stays open. Any other
// verdict reaches the hub as the question's next state.
type Rejection struct {
	ID     string `json:"id"`
	Key    string `json:"key"`
	Reason string `json:"reason"`
}
