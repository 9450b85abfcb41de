package browser

import (
	"fmt"

	"github.com/chromedp/cdproto/input"

	"github.com/beckon/beckon/question"
)

// Card returns the selector of a question's card.
func Card(id string) string { return fmt.Sprintf("article[data-id=%q]", id) }

// Press presses a button or ticks a box on a question's card: an option by its
// label, or "Allow", "Deny", "Send", "Skip" or "Hold for the next turn".
func (p *Page) Press(id, label string) {
	p.t.Helper()
	p.Click(Card(id)+" :is(button, label)", label)
}

// Write puts text into a card's field, as its answer or as the reason for a denial. It sends nothing.
func (p *Page) Write(id, text string) {
	p.t.Helper()
	p.Click(Card(id)+" textarea", "")
	Call(p, input.InsertText, input.InsertTextParams{Text: text})
}

// AwaitState waits until a question's card shows a state.
func (p *Page) AwaitState(id string, state question.State) {
	p.t.Helper()
	p.Await("document.querySelector(%s)?.dataset.state === %s", Card(id), state)
}

// AwaitStatus waits until the page's connection is "live", "lost", "resting" or "signed-out".
func (p *Page) AwaitStatus(status string) {
	p.t.Helper()
	p.Await("document.body?.dataset.status === %s", status)
}
