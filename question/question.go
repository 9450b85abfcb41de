// Package question defines what an agent asks, what a person answers, and the
// states in between. It reads tool arguments and typed replies as models and
// people really write them. It does no I/O.
//
// Readers of these types' JSON must tolerate new fields, kinds and note codes.
package question

import (
	"slices"
	"time"
)

// Action is a way of answering.
type Action string

// The ways of answering.
const (
	CanChoose Action = "choose"
	CanText   Action = "text"
	CanSkip   Action = "skip"
	CanQueue  Action = "queue" // hold the answer for the agent's next turn
)

// Option is one choice that a question offers.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// Note says what a question waits for, or why it ended as it did. It carries
// its own wording, so that a view can show a code that it has never met.
type Note struct {
	Code    string `json:"code"`
	Text    string `json:"text"`
	Chinese string `json:"text_zh,omitempty"`
}

// Answer is what was decided.
type Answer struct {
	Options  []int    `json:"options,omitempty"`  // positions, from 0
	Selected []string `json:"selected,omitempty"` // the labels at those positions
	Custom   string   `json:"custom,omitempty"`   // free text, or the reason for a denial
	Skipped  bool     `json:"skipped,omitempty"`
	Queued   bool     `json:"queued,omitempty"`
	By       string   `json:"by,omitempty"`      // such as "web", "feishu:ou_1" or "terminal"
	ByName   string   `json:"by_name,omitempty"` // what that person calls themselves, where a chat says
}

// Proposal is an answer given at a hub. It is on its way while the question is
// open, and counts only once the question's own machine has taken it.
type Proposal struct {
	Answer Answer    `json:"answer"`
	At     time.Time `json:"at"`
	Lost   bool      `json:"lost,omitempty"` // the question closed without it
}

// Event is one step in a question's history.
type Event struct {
	At    time.Time `json:"at"`
	Rev   int64     `json:"rev"`
	State State     `json:"state"`
	By    string    `json:"by,omitempty"`
	Note  Note      `json:"note,omitzero"`
}

// Question is the unit that people answer. Its ID is random and never reused,
// and Rev rises with every change.
type Question struct {
	ID    string `json:"id"`
	Rev   int64  `json:"rev"`
	State State  `json:"state"`
	Kind  Kind   `json:"kind"`

	Ask      string `json:"ask"`            // the id shared by the questions of one call
	Index    int    `json:"index"`          // position in the ask, from 0
	Count    int    `json:"count"`          // how many questions the ask has
	Name     string `json:"name,omitempty"` // the agent's own id for the question
	Blocking bool   `json:"blocking"`       // the agent waits, and takes the ask's answers together

	Header      string   `json:"header,omitempty"`
	Question    string   `json:"question"`
	Detail      string   `json:"detail,omitempty"`  // the command, diff or plan, or a turn's whole message
	Context     string   `json:"context,omitempty"` // the end of the agent's last message
	Options     []Option `json:"options,omitempty"`
	MultiSelect bool     `json:"multi_select"`

	// Can lists the ways in which the question can be answered now. It is empty
	// once it has an answer, and for one that only its terminal can answer.
	Can []Action `json:"can,omitempty"`
	// OnScreen is set when the agent's own interface shows the prompt too.
	OnScreen bool `json:"on_screen,omitempty"`
	// Secret is set when the ask wants a secret, which Beckon never carries.
	Secret bool `json:"secret,omitempty"`
	// Incomplete is set when the command, diff or plan could not be had whole,
	// so that it can be denied but not allowed.
	Incomplete bool `json:"incomplete,omitempty"`
	// Failed is set on a turn that ended in an error.
	Failed bool `json:"failed,omitempty"`
	// WiderAlias is a label that the third option once had. Typing it still selects that option.
	WiderAlias string `json:"wider_alias,omitempty"`
	// Rule narrows the answers that the question takes.
	Rule *Rule `json:"rule,omitempty"`
	// Erased is set once its text is gone for good: it was forgotten, or was a
	// turn that closed unanswered. A reader should drop what it kept of it.
	Erased bool `json:"erased,omitempty"`

	Agent  Agent   `json:"agent"`
	Answer *Answer `json:"answer,omitempty"`
	Note   Note    `json:"note,omitzero"`

	// These are set only on a hub, for another machine's question.
	Proposal *Proposal `json:"proposal,omitempty"`
	NoChat   bool      `json:"no_chat,omitempty"` // that machine keeps it out of chat

	AskedAt   time.Time `json:"asked_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	SentAt    time.Time `json:"sent_at,omitzero"` // when the answer was marked as being sent
	UpdatedAt time.Time `json:"updated_at"`
	History   []Event   `json:"history,omitempty"`
}

// Accepts reports whether the question can now be answered in the given way.
func (q Question) Accepts(a Action) bool { return slices.Contains(q.Can, a) }
