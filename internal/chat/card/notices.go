package card

import (
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// MaxListed is how many questions a list names: about one phone screen.
const MaxListed = 10

// Sentence is a message that is only a few of Beckon's own words.
func Sentence(text chat.Text) chat.View {
	summary := chat.Both(chat.Line(text.En, 100).En, chat.Line(text.Zh, 100).En)
	return chat.View{Summary: summary, Blocks: []chat.Block{{Text: text}}}
}

// Failed tells that an answer did not, or may not, reach its agent. A repaint would notify nobody.
func (p Painter) Failed(q notify.Question) chat.View {
	title := titleUndelivered
	if q.State == question.Unconfirmed {
		title = titleUnconfirmed
	}
	if q.Kind.Permits().Stop && q.Answer != nil && q.Answer.Custom != "" {
		return p.givingBack(alert(q, title, chat.Text{}, q.Note), q.Answer.Custom)
	}
	return alert(q, title, gist(q), q.Note)
}

// Overruled tells that an answer which was taken did not count in the end.
func (p Painter) Overruled(q notify.Question) chat.View {
	view := alert(q, titleOverruled, chat.Text{}, q.Overruled)
	if q.Answer != nil {
		add(&view, chat.Prose, sayWhatCounted.Fill(gist(q)))
	}
	if q.LostText != "" {
		return p.givingBack(view, q.LostText)
	}
	return view
}

func alert(q notify.Question, title, answer chat.Text, why question.Note) chat.View {
	view := chat.View{Summary: chat.Join(dot, title, projectName(q.Agent)), Tone: chat.Alarm, Title: title}
	add(&view, chat.Quiet, origin(q.Agent))
	add(&view, chat.Prose, chat.Join("\n→ ", Headline(q).Shorten(200), answer))
	add(&view, chat.Prose, noteLine(why, 300))
	return view
}

// Overtaken gives back a prompt, masked already, that came after its turn had closed.
func (p Painter) Overtaken(prompt string) chat.View {
	view := chat.View{Summary: titleOvertaken, Tone: chat.Alarm, Title: titleOvertaken}
	add(&view, chat.Prose, sayOvertaken)
	return p.givingBack(view, prompt)
}

// givingBack adds a person's own words to a view, so that they can send them again.
func (p Painter) givingBack(view chat.View, words string) chat.View {
	add(&view, chat.Quiet, sayYouWrote)
	for _, allowed := range allowances {
		with := view
		add(&with, chat.Code, chat.Text{En: plain.Text(chat.Shorten(words, allowed.prose))})
		if p.Platform.Fits(with) {
			return with
		}
	}
	return view
}

// Entry is a question's place in a list. It is small, however large the question.
type Entry struct {
	question     string
	label, about chat.Text
}

// EntryOf words a question for a list.
func EntryOf(q notify.Question) Entry {
	return Entry{q.ID, Headline(q).Shorten(60), chat.Join(dot, origin(q.Agent), age(q.AskedAt))}
}

// List names what waits, each with a button that brings up its card. Entries
// holds the first few of so many items, and others wait that this chat is not shown.
func (p Painter) List(title chat.Text, entries []Entry, items, others int) chat.View {
	for n := len(entries); ; n-- {
		if view := p.list(title, entries[:n], items-n, others); n == 0 || p.Platform.Fits(view) {
			return view
		}
	}
}

func (p Painter) list(title chat.Text, entries []Entry, more, others int) chat.View {
	view := chat.View{Summary: title, Title: title, Tone: chat.Asking}
	tappable := p.Platform.Traits().OnlyButtons == 0
	for i, e := range entries {
		if i == 0 {
			view.Summary = chat.Join(dot, title, e.label)
		}
		if !tappable {
			add(&view, chat.Prose, chat.Join("\n", e.label, e.about))
			continue
		}
		view.Choices = append(view.Choices, chat.Choice{
			Button: chat.Button{Label: e.label, Action: chat.Action{Question: e.question, Verb: chat.Show}}, Position: i, Description: e.about,
		})
	}
	add(&view, chat.Prose, NotShown(others))
	if more > 0 {
		view.Footer = sayUnlisted.Fill(more)
	}
	if len(view.Choices) > 0 {
		view.Footer = chat.Join(dot, view.Footer, hintTap)
	} else if !tappable {
		view.Link = p.link("")
	}
	return view
}

// maxAgents is how many agents a list of them names.
const maxAgents = 30

// Agents lists who is working and who has stopped. There are others that this chat is not shown.
func (p Painter) Agents(agents []notify.Agent, others int) chat.View {
	for n := min(len(agents), maxAgents); ; n-- {
		if view := agentList(agents, n, others); n == 0 || p.Platform.Fits(view) {
			return view
		}
	}
}

func agentList(agents []notify.Agent, n, others int) chat.View {
	title := running(len(agents), others)
	view := chat.View{Summary: title, Title: title}
	for _, a := range agents[:n] {
		state := chat.Join(dot, agentState(a.State), age(a.Since))
		add(&view, chat.Prose, chat.Join("\n", state, origin(a.Agent), chat.Line(a.Title, 60)))
	}
	if others > 0 {
		add(&view, chat.Prose, sayAgentsNotShown.Fill(others))
	}
	if more := len(agents) - n; more > 0 {
		view.Footer = sayUnlisted.Fill(more)
	}
	return view
}

func age(since time.Time) chat.Text {
	switch d := time.Since(since); {
	case since.IsZero():
		return chat.Text{}
	case d < time.Minute:
		return chat.Both("just now", "刚刚")
	case d < 2*time.Hour:
		return chat.Both("%d min", "%d 分钟").Fill(d / time.Minute)
	case d < 48*time.Hour:
		return chat.Both("%d h", "%d 小时").Fill(d / time.Hour)
	default:
		return chat.Both("%d days", "%d 天").Fill(d / (24 * time.Hour))
	}
}
