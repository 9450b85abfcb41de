package ntfy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/question"
)

const (
	maxButtons = 3
	// buttonWidth is how many columns a phone shows of each of three labels.
	buttonWidth = 14
	// maxBytes leaves room under the 4,000 at which the push relays cut a message, buttons included.
	maxBytes = 3000
	// A notification shows only so much above its buttons, and does not say that there is more.
	maxLinesToAllow, maxRunesToAllow = 12, 450

	priorityMin = 1 // no sound, and out of sight
	priorityLow = 2 // no sound

	// longestKey stands for a message's key where only its length matters.
	longestKey = "01234567890123456789012345678901"
)

var tooLongToAllow = chat.Text{
	En: "Too long for a notification to show whole, so it cannot be allowed here.",
	Zh: "内容过长，通知无法完整显示，因此不能在此批准。",
}

// notification is a view as ntfy takes it. Its text is plain: Markdown is never asked for.
type notification struct {
	Topic      string   `json:"topic"`
	SequenceID string   `json:"sequence_id,omitempty"`
	Title      string   `json:"title,omitempty"`
	Message    string   `json:"message"`
	Priority   int      `json:"priority,omitempty"`
	Click      string   `json:"click,omitempty"`
	Actions    []action `json:"actions,omitempty"`
}

// action is a button that makes the phone post Body to URL. It never holds Beckon's token.
type action struct {
	Action string `json:"action"`
	Label  string `json:"label"`
	URL    string `json:"url"`
	Body   string `json:"body"`
	Clear  bool   `json:"clear"`
}

func (n notification) fits() bool {
	data, err := json.Marshal(n)
	return err == nil && len(data) <= maxBytes && len(n.Actions) <= maxButtons
}

func (p *Platform) render(v chat.View, sequenceID string) notification {
	text := p.text(v)
	if slices.ContainsFunc(v.Choices, func(c chat.Choice) bool { return c.Emphasis == chat.Primary }) {
		text, v.Choices = p.decision(v)
	}
	n := notification{Topic: p.Topic, SequenceID: sequenceID, Message: text}
	if title := v.Title.In(p.language); title != "" {
		n.Title = literal(v.Tone.Icon() + title)
	}
	_, labels := v.Listing(p.language, buttonWidth)
	for i, c := range v.Choices {
		n.Actions = append(n.Actions, p.button(labels[i], press{sequenceID, c.Action}))
	}
	for _, b := range v.Buttons {
		n.Actions = append(n.Actions, p.button(b.Label.In(p.language), press{sequenceID, b.Action}))
	}
	if v.Link != nil {
		n.Click = v.Link.URL
	}
	return n
}

// decision words a view that offers Allow. What that rests on goes first, and the
// small print after it. If it would still run out of sight, only Deny is left.
func (p *Platform) decision(v chat.View) (string, []chat.Choice) {
	var after chat.View
	blocks := v.Blocks
	v.Blocks = nil
	for i, b := range blocks {
		if b.Style == chat.Quiet && i > 0 { // the first says who asks
			after.Blocks = append(after.Blocks, b)
		} else {
			v.Blocks = append(v.Blocks, b)
		}
	}
	text := p.text(v)
	if strings.Count(text, "\n") >= maxLinesToAllow || utf8.RuneCountInString(text) > maxRunesToAllow {
		v.Choices = slices.DeleteFunc(slices.Clone(v.Choices), func(c chat.Choice) bool { return c.Position != question.Deny })
		text = tooLongToAllow.In(p.language) + "\n" + p.text(v)
	}
	return strings.TrimSuffix(text+"\n"+p.text(after), "\n"), v.Choices
}

func (p *Platform) text(v chat.View) string {
	var lines []string
	for _, b := range v.Blocks {
		lines = append(lines, b.Text.In(p.language))
	}
	list, _ := v.Listing(p.language, buttonWidth)
	lines = slices.DeleteFunc(append(lines, list, v.Footer.In(p.language)), func(line string) bool { return line == "" })
	return cmp.Or(strings.Join(lines, "\n"), v.Summary.In(p.language))
}

func (p *Platform) button(label string, pressed press) action {
	return action{Action: "http", Label: literal(label), URL: p.APIURL + "/" + p.ReplyTopic, Body: pressed.sign(p.key), Clear: true}
}

// literal breaks up what the server would decode as an RFC 2047 word. It does
// that to the buttons' JSON as a whole, so a label could otherwise rewrite a button.
func literal(text string) string { return strings.ReplaceAll(text, "=?", "= ?") }
