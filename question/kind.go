package question

// Kind says what sort of decision a question is.
type Kind string

// The kinds of question.
const (
	KindQuestion Kind = "question"
	KindApproval Kind = "approval"
	KindPlan     Kind = "plan"
	KindTurn     Kind = "turn" // the agent has finished or failed; the answer is its next prompt
)

// Permits is what the questions of a kind allow.
type Permits struct {
	Skip bool // it can be skipped
	Text bool // free text alone settles it
	// WholeView says that an answer can let the agent act, and so needs a view
	// that showed all of it. Its first two options are then Yes and No.
	WholeView bool
	Yes, No   string
	// Stop says that it stands for an agent that has stopped and asks nothing.
	// An agent has at most one open, only readers that ask for the kind see
	// it, and it is erased if it closes unanswered.
	Stop bool
}

// Permits returns what the kind allows. An unknown kind allows nothing.
func (k Kind) Permits() Permits {
	switch k {
	case KindQuestion:
		return Permits{Skip: true, Text: true}
	case KindApproval:
		return Permits{WholeView: true, Yes: "Allow", No: "Deny"}
	case KindPlan:
		return Permits{WholeView: true, Yes: "Approve", No: "Keep planning"}
	case KindTurn:
		return Permits{Skip: true, Text: true, Stop: true}
	}
	return Permits{}
}

// Known reports whether this release knows the kind.
func (k Kind) Known() bool { return k.Permits() != Permits{} }

// Grants reports whether an answer of this kind can let an agent act.
func (k Kind) Grants() bool { return k.Permits().WholeView }

// The positions of an approval's or a plan's options.
const (
	Allow      = 0 // allow once, or approve the plan
	Deny       = 1 // deny, or keep planning; the only option that takes text
	AllowWider = 2 // the first wider permission, where the agent offers any
)
