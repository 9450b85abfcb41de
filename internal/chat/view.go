package chat

import (
	"fmt"
	"strconv"
	"strings"
)

// View is a message as it should look: a question's card, or a notice. Show
// its parts in the order of these fields. All but Summary may be empty.
type View struct {
	Question string // the id of a card's question; empty for a notice
	Summary  Text   // one line for the notification
	Tone     Tone
	Title    Text
	Blocks   []Block

	// Choices are a question's options, or the questions that a notice lists.
	Choices []Choice
	// Multi says that Choices are ticked and then submitted. With Traits.Forms
	// they are check boxes whose Actions go unused.
	Multi bool
	// Field is the prompt of a field for free text; only with Traits.Forms.
	Field Text
	// Submit sends the ticks and the field. A single choice that has too many
	// options for buttons may be a menu, whose position Submit sends as well.
	Submit  *Button
	Buttons []Button
	Link    *Link
	Footer  Text // small print
}

// Tone is a view's colour or icon.
type Tone int

// The tones.
const (
	Neutral Tone = iota // a notice, or a question that ended without an answer
	Asking              // an open question
	Caution             // an open approval or plan
	Pending             // an answer on its way
	Success             // the agent has its answer
	Alarm               // an answer that did not, or may not, arrive
)

// Block is a paragraph. Its text is never blank.
type Block struct {
	Style Style
	Text  Text
}

// Style is how a Block is set.
type Style int

// The styles.
const (
	Prose  Style = iota
	Strong       // the question, and the answer
	Quiet        // who asks, and what led up to it
	Code         // a command, diff or plan: keep its white space
)

// Button is a control with a label on one line.
type Button struct {
	Label    Text
	Action   Action
	Emphasis Emphasis
}

// Emphasis is how a Button stands out.
type Emphasis int

// The emphases.
const (
	Ordinary Emphasis = iota
	Primary
	Danger
)

// Choice is one of a list of buttons. Its label may be long.
type Choice struct {
	Button
	Position    int // from 0
	Description Text
	Ticked      bool // only without Traits.Forms
}

// Link leads to the web inbox.
type Link struct {
	Label Text
	URL   string
}

// Verb is what a control does.
type Verb string

// The verbs. None toggles, so a click that comes twice does no harm.
const (
	Choose Verb = "choose" // answer with Option
	Submit Verb = "submit" // answer with the ticks and the field
	Skip   Verb = "skip"
	Tick   Verb = "tick"
	Untick Verb = "untick"
	Timing Verb = "timing" // set the card to Queue its answer, or not
	Show   Verb = "show"   // send the question's card again
)

// Action is what a control carries: ids and positions, never labels.
type Action struct {
	Question string
	Verb     Verb
	Option   int
	Queue    bool // hold the answer for the agent's next turn
}

// String encodes the action in letters, digits and underscores. It is unique
// among a view's controls, and at most 13 bytes longer than the question's id.
func (a Action) String() string {
	timing := "n"
	if a.Queue {
		timing = "q"
	}
	return fmt.Sprintf("%s_%d_%s_%s", a.Verb, a.Option, timing, a.Question)
}

// ParseAction reads what [Action.String] wrote. For anything else it returns
// the zero Action, which [Receiver.Click] refuses with a reason.
func ParseAction(s string) Action {
	parts := strings.SplitN(s, "_", 4)
	if len(parts) != 4 {
		return Action{}
	}
	option, _ := strconv.Atoi(parts[1]) // if it is no number, it does not read back the same
	a := Action{Verb: Verb(parts[0]), Option: option, Queue: parts[2] == "q", Question: parts[3]}
	if a.String() != s {
		return Action{}
	}
	return a
}
