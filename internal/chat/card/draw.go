// Package card words what a chat is sent: a question's card, the messages that
// carry a long text before it, lists and alerts. It does no I/O, and draws only
// what has passed the gate.
package card

import (
	"cmp"
	"net/url"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/notify"
)

// Painter draws for one platform.
type Painter struct {
	Platform chat.Platform
	WebURL   string // where people reach the page, if they can
}

// Drawing is a question's card.
type Drawing struct {
	View chat.View
	// Whole says that the view, with its parts, shows all that an Allow rests on.
	Whole bool
	// Parts, if there are any, hold the long text, and must have been sent before the view.
	Parts []chat.View
}

// allowance is how much of a question a card may show, in characters and options.
type allowance struct{ context, prose, options int }

// allowances are tried in turn: the lead-up goes first, then the ends of long
// texts, and options last. None of the platforms takes the first one's prose.
var allowances = [...]allowance{
	{1300, 40000, 100}, {300, 40000, 100}, {0, 40000, 100},
	{0, 8000, 100}, {0, 3000, 100}, {0, 1500, 100}, {0, 700, 100}, {0, 300, 100}, {0, 190, 100},
	{0, 190, 50}, {0, 190, 25}, {0, 100, 10}, {0, 40, 3},
}

// Draw returns the fullest card that fits in one message. Stored holds what has been done to it so far.
func (p Painter) Draw(q notify.Question, stored chat.Card) Drawing {
	return p.draw(q, stored, 0)
}

func (p Painter) draw(q notify.Question, stored chat.Card, parts int) Drawing {
	if q.Erased {
		return Drawing{View: erased(q)}
	}
	if q.Sight != notify.Shown {
		return Drawing{View: p.announcement(q)}
	}
	if !stored.Bare {
		blank := newSketch(p, q, stored, parts)
		for _, allowed := range allowances {
			s := blank
			if s.fill(allowed); p.Platform.Fits(s.view) {
				return Drawing{View: s.view, Whole: !s.cut}
			}
		}
	}
	return Drawing{View: p.wordless(q, agentName(q.Agent), sayBare.Fill(q.ID))}
}

// announcement is the card of a question whose text this chat does not get.
func (p Painter) announcement(q notify.Question) chat.View {
	var say chat.Text
	switch {
	case q.Sight == notify.Withheld:
		view := p.wordless(q, chat.Text{}, sayWithheld)
		view.Link = nil
		return view
	case q.Waits && p.WebURL != "":
		say = sayAnnounced
	case q.Waits:
		say = sayAnnouncedNoPage.Fill(q.ID)
	}
	view := p.wordless(q, origin(q.Agent), say)
	view.Summary = Summary(q)
	return view
}

// wordless is a card with none of an agent's words on it.
func (p Painter) wordless(q notify.Question, who, say chat.Text) chat.View {
	title, tone := standing(q)
	view := chat.View{Question: q.ID, Summary: title, Tone: tone, Title: title, Link: p.link(q.ID)}
	add(&view, chat.Quiet, who)
	add(&view, chat.Prose, say)
	return view
}

// erased is what becomes of a message whose question has lost its text.
func erased(q notify.Question) chat.View {
	view := chat.View{Question: q.ID, Summary: titleErased, Title: titleErased}
	if q.Forgotten || !q.Kind.Permits().Stop {
		add(&view, chat.Prose, sayErased)
		return view
	}
	view.Summary, view.Title = titleTurnClosed, titleTurnClosed
	if q.Sight != notify.Withheld {
		add(&view, chat.Quiet, origin(q.Agent))
	}
	add(&view, chat.Prose, cmp.Or(noteLine(q.Note, 300), sayTurnClosed))
	return view
}

// Disconnected is what becomes of an open card when Beckon leaves its chat.
func Disconnected(stored chat.Card) chat.View {
	return chat.View{Question: stored.Question, Summary: titleDisconnected, Title: titleDisconnected, Blocks: []chat.Block{{Text: sayDisconnected}}}
}

// link leads to a question on the page, or with no id to the page itself.
func (p Painter) link(id string) *chat.Link {
	switch {
	case p.WebURL == "":
		return nil
	case id == "":
		return &chat.Link{Label: labelWeb, URL: p.WebURL + "/"}
	}
	return &chat.Link{Label: labelWeb, URL: p.WebURL + "/#q=" + url.QueryEscape(id)}
}
