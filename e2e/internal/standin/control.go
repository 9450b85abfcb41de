package standin

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/beckon/beckon/internal/chat"
)

// Control is something to click on a card.
type Control struct {
	Label string // as it is shown
	Data  string // what a click sends back; empty for a choice in a form
}

var decoration = regexp.MustCompile(`^([☐☑] )?(\d+\. )?`)

// option returns the label of the option that the control stands for, if it stands for one.
func (c Control) option() (label string, ok bool) {
	switch chat.ParseAction(c.Data).Verb {
	case "", chat.Choose, chat.Tick, chat.Untick, chat.Show:
		return decoration.ReplaceAllString(c.Label, ""), true
	}
	return "", false
}

// IsOption finds the control of an option.
func IsOption(label string) func(Control) bool {
	return func(c Control) bool {
		own, ok := c.option()
		return ok && own == label
	}
}

// IsSubmit finds the Submit button.
func IsSubmit(c Control) bool { return chat.ParseAction(c.Data).Verb == chat.Submit }

// IsSkip finds the Skip button.
func IsSkip(c Control) bool { return chat.ParseAction(c.Data).Verb == chat.Skip }

// IsHold finds the switch between now and the next turn.
func IsHold(c Control) bool { return chat.ParseAction(c.Data).Verb == chat.Timing }

// AddControl lists a control among the message's options or buttons, and in its text.
func (m *Message) AddControl(c Control) {
	m.Text += "\n[" + c.Label + "]"
	if label, ok := c.option(); ok {
		m.Options = append(m.Options, label)
	} else {
		m.Buttons = append(m.Buttons, c.Label)
	}
}

// Decode reads JSON as a strict platform does: an unknown property is an error.
func Decode(data string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
