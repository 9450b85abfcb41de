// Package wire is what both ends of Beckon's HTTP API share: the bodies of its
// requests and responses, and a connection that makes one call at a time.
package wire

import "github.com/beckon/beckon/question"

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
	Away bool `json:"away"`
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
)
