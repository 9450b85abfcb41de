package question

import "slices"

// State is how far a question has come.
type State string

// The states of a question.
const (
	Open        State = "open"        // waiting for a person
	Answered    State = "answered"    // stored, with no evidence yet that the agent has it
	Delivered   State = "delivered"   // the agent has it
	Unconfirmed State = "unconfirmed" // sent, with no evidence in time; never sent again
	Undelivered State = "undelivered" // certainly not taken in
	Elsewhere   State = "elsewhere"   // settled in the agent's own interface
	Expired     State = "expired"     // its deadline passed
	Withdrawn   State = "withdrawn"   // cancelled, overtaken, or its agent is gone
)

var transitions = map[State][]State{
	Open:        {Answered, Elsewhere, Expired, Withdrawn},
	Answered:    {Delivered, Unconfirmed, Undelivered, Elsewhere},
	Unconfirmed: {Delivered, Undelivered, Elsewhere},
}

// Known reports whether this release knows the state.
func (s State) Known() bool { return s == Open || Open.CanBecome(s) || Answered.CanBecome(s) }

// CanBecome reports whether a question may move from s to next.
func (s State) CanBecome(next State) bool { return slices.Contains(transitions[s], next) }

// Final reports whether no state can follow s.
func (s State) Final() bool { return len(transitions[s]) == 0 }

// Waiting reports whether somebody still has to act: a person to answer, or
// the agent to take the answer in.
func (s State) Waiting() bool { return s == Open || s == Answered }
