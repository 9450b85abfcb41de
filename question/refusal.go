package question

import (
	"errors"
	"fmt"
)

// Reason is the stable code of a [Refusal].
type Reason string

// The reasons for a refusal.
const (
	Invalid   Reason = "invalid"   // malformed, or not a way to answer this question
	OverLimit Reason = "limit"     // past one of the limits
	NotFound  Reason = "not_found" // no such question, ask or machine
	Closed    Reason = "closed"    // no longer open, or no longer in the state the call needs
	Blank     Reason = "blank"     // nothing chosen and nothing written
	Ambiguous Reason = "ambiguous" // the reply fits several options
	Unseen    Reason = "unseen"    // it would allow what the view did not show whole
	Forbidden Reason = "forbidden" // not for this caller
)

// Refusal is a definite no. It changed nothing, and the same call would get
// it again.
type Refusal struct {
	Reason  Reason `json:"code"`
	Message string `json:"message"`
	// Question is the question as it stands, when Reason is Closed: it tells
	// the loser of a race what won.
	Question *Question `json:"question,omitempty"`
}

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a Refusal with a formatted message.
func Refuse(reason Reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// ReasonOf returns the reason of the Refusal in err, or "" if it holds none.
func ReasonOf(err error) Reason {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r.Reason
	}
	return ""
}
