package question

// Report is a source's news about one question, or about all of an ask.
type Report struct {
	ID  string `json:"id,omitempty"`  // the question; or
	Ask string `json:"ask,omitempty"` // every question of this ask

	// State is what became of it, or empty for no change. A question that can
	// no longer take that state is left alone, so a report can be repeated.
	//
	// Withdrawn, Expired and Undelivered all say that no answer will be taken
	// from now on, and each question ends as its progress dictates. An open one
	// is withdrawn (or expired). An answered one is undelivered; but if it was
	// marked as sent, only Undelivered claims to know that, and the other two
	// leave it unconfirmed.
	State State `json:"state,omitempty"`
	// Answer is what was given in the agent's own interface, with Elsewhere.
	Answer *Answer `json:"answer,omitempty"`
	// Note replaces the question's note. A change of state clears the old one.
	Note Note `json:"note,omitzero"`
	// Offered says that the agent has had its chance to take the answer in. With
	// no evidence 30 seconds later, the question turns unconfirmed.
	Offered bool `json:"offered,omitempty"`
}
