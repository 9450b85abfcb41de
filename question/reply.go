package question

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Reply is a person's attempt at an answer.
type Reply struct {
	Options []int  `json:"options,omitempty"` // positions, from 0
	Text    string `json:"text,omitempty"`    // free text, passed on byte for byte
	// Typed is a reply typed with no field to say what it is. It may name
	// options by label or number; otherwise it is free text. It stands alone.
	Typed string `json:"typed,omitempty"`
	// Numbered says that the view printed numbers before the options. A typed
	// number then selects by them or is refused, and is never free text.
	Numbered bool `json:"numbered,omitempty"`
	Skip     bool `json:"skip,omitempty"`
	Queue    bool `json:"queue,omitempty"` // hold it for the agent's next turn

	// SawAll says that the view showed the whole command, diff or plan, and the
	// directory. Nothing is allowed without it.
	SawAll bool `json:"saw_all,omitempty"`
	// By says who replies, such as "web" or "feishu:ou_1".
	By string `json:"by,omitempty"`
	// ByName is what that person calls themselves. It is only shown, and proves nothing.
	ByName string `json:"by_name,omitempty"`
	// Key names this attempt, so that a retry gets the same verdict.
	Key string `json:"key,omitempty"`
}

// Resolve turns a reply into the answer that it means for this open question.
// Its errors are Refusals.
func (q Question) Resolve(r Reply) (Answer, error) {
	switch {
	case len(r.Text)+len(r.Typed) > MaxAnswerBytes:
		return Answer{}, Refuse(OverLimit, "the answer is larger than the limit of 64 KiB")
	case len(r.By) > maxNameBytes || len(r.ByName) > maxNameBytes || len(r.Key) > maxNameBytes:
		return Answer{}, Refuse(OverLimit, "a reply's sender and key are limited to 4 KiB each")
	case len(q.Can) == 0:
		return Answer{}, Refuse(Invalid, "this question can only be answered in the agent's own terminal")
	case r.Queue && !q.Accepts(CanQueue):
		return Answer{}, Refuse(Invalid, "this answer cannot be held for the next turn: the agent is waiting for it")
	case r.Typed != "" && (len(r.Options) > 0 || r.Text != ""):
		return Answer{}, Refuse(Invalid, "give a typed reply, or options and text, but not both")
	case r.Skip:
		return q.skip(r)
	}
	if r.Typed != "" {
		var err error
		if r.Options, err = q.namedOptions(r.Typed, r.Numbered); err != nil {
			return Answer{}, err
		}
		if len(r.Options) == 0 {
			r.Text = r.Typed
		}
	}
	if blank(r.Text) {
		r.Text = ""
	}
	r.Options = slices.Compact(slices.Sorted(slices.Values(r.Options)))
	if err := q.checkChoice(r); err != nil {
		return Answer{}, err
	}
	answer := Answer{Options: r.Options, Custom: r.Text, Queued: r.Queue, By: r.By, ByName: r.ByName}
	for _, i := range r.Options {
		answer.Selected = append(answer.Selected, q.Options[i].Label)
	}
	return answer, nil
}

func (q Question) skip(r Reply) (Answer, error) {
	if !q.Accepts(CanSkip) {
		return Answer{}, Refuse(Invalid, "this %s cannot be skipped: %s", q.Kind, q.whatToDo())
	}
	if len(r.Options) > 0 || !blank(r.Text+r.Typed) {
		return Answer{}, Refuse(Invalid, "a skip takes no options and no text")
	}
	return Answer{Skipped: true, By: r.By, ByName: r.ByName}, nil
}

func (q Question) checkChoice(r Reply) error {
	for _, i := range r.Options {
		if i < 0 || i >= len(q.Options) {
			return Refuse(Invalid, "option %d is out of range: this question has %d", i+1, len(q.Options))
		}
	}
	switch {
	case len(r.Options) == 0 && r.Text == "":
		return Refuse(Blank, "the answer is blank: choose an option or write something")
	case len(r.Options) > 1 && !q.MultiSelect:
		return Refuse(Invalid, "this question takes one option, not %d", len(r.Options))
	case r.Text != "" && !q.Accepts(CanText):
		return Refuse(Invalid, "this %s takes only its options: %s", q.Kind, q.whatToDo())
	case !q.Kind.Permits().WholeView:
		return q.Rule.check(r)
	case len(r.Options) == 0:
		return Refuse(Invalid, "text alone does not settle this %s: %s", q.Kind, q.whatToDo())
	case r.Options[0] == Deny:
		return nil
	case r.Text != "":
		return Refuse(Invalid, "only the second option takes a reason")
	case q.Incomplete:
		return Refuse(Unseen, "Beckon could not get all of this %s, so it can be allowed only in the agent's terminal", q.Kind)
	case !r.SawAll:
		return Refuse(Unseen, "this view did not show all of the %s: read it with `beckon show %s` or in the web inbox", q.Kind, q.ID)
	}
	return nil
}

// whatToDo names the options in quotes, since a label may hold a comma or an "or" of its own.
func (q Question) whatToDo() string {
	const mostNamed = 6
	switch n := len(q.Options); {
	case n == 0:
		return "write an answer"
	case n > mostNamed:
		return fmt.Sprintf("choose one of its %d options", n)
	}
	labels := make([]string, len(q.Options))
	for i, o := range q.Options {
		labels[i] = fmt.Sprintf("“%.80s”", o.Label)
	}
	last := len(labels) - 1
	if last == 0 {
		return "choose " + labels[0]
	}
	return "choose " + strings.Join(labels[:last], ", ") + " or " + labels[last]
}

// blank reports whether s has nothing to see. Keyboards and clipboards leave
// zero-width characters behind.
func blank(s string) bool { return trim(s) == "" }

func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}
