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

// Kind says what sort of decision a question is.
type Kind string

// The kinds of question.
const (
	KindQuestion Kind = "question"
	KindApproval Kind = "approval"
	KindPlan     Kind = "plan"
)

// Known reports whether this release knows the kind.
func (k Kind) Known() bool { return k == KindQuestion || k.Grants() }

// Grants reports whether an answer of this kind can let an agent act.
func (k Kind) Grants() bool { return k == KindApproval || k == KindPlan }

// The positions of an approval's or a plan's options.
const (
	Allow      = 0 // allow once, or approve the plan
	Deny       = 1 // deny, or keep planning; the only option that takes text
	AllowWider = 2 // the wider permission, where the agent offers one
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

// Agent is one conversation of one coding agent. Kind and Session identify it
// on its machine; the rest is for people.
type Agent struct {
	Kind    string `json:"kind"`
	Session string `json:"session"`
	Dir     string `json:"dir,omitempty"`
	Branch  string `json:"branch,omitempty"`
	Title   string `json:"title,omitempty"`
	Machine string `json:"machine,omitempty"` // set by the daemon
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
	By       string   `json:"by,omitempty"` // such as "web", "feishu:ou_1" or "terminal"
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
	Detail      string   `json:"detail,omitempty"`  // the command, diff or plan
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

	Agent  Agent   `json:"agent"`
	Answer *Answer `json:"answer,omitempty"`
	Note   Note    `json:"note,omitzero"`

	AskedAt   time.Time `json:"asked_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	SentAt    time.Time `json:"sent_at,omitzero"` // when the answer was marked as being sent
	UpdatedAt time.Time `json:"updated_at"`
	History   []Event   `json:"history,omitempty"`
}

// Accepts reports whether the question can now be answered in the given way.
func (q Question) Accepts(a Action) bool { return slices.Contains(q.Can, a) }
