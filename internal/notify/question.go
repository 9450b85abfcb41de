package notify

import (
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/notify/mask"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// Sight is how much of a question a chat gets.
type Sight int

// The sights.
const (
	Withheld  Sight = iota // its id, kind and state, as for a card that went out under other rules
	Announced              // its agent as well, and still none of its text
	Shown                  // all of it, masked
)

// gated gives the embedded question a name that no other package can fill in.
type gated = question.Question

// Question is a question as one chat may see it. Only this package can make one
// that has text, and a message to a third party is worded from nothing else.
type Question struct {
	gated

	Sight    Sight
	Audience Audience
	Hidden   int // how many values the mask hides
	// Obscured says that something hidden could change what an Allow lets run.
	Obscured bool

	// Quiet says that it must make no sound now.
	Quiet bool

	// Waits says that a person has yet to answer, though perhaps at the terminal.
	// A question whose answer is on its way to another machine is open, but does not wait.
	Waits     bool
	Forgotten bool      // the person has had it erased
	ClosedAt  time.Time // when it stopped waiting
	ClosedBy  string    // whose answer ended the wait
	ReplyKey  string    // that answer's key
	// Overruled, unless it is zero, says that an answer which was taken did not count in the end.
	Overruled question.Note
	LostText  string // what that answer had in the person's own words
}

// Masked returns the question as it has passed the gate.
func (q Question) Masked() question.Question { return q.gated }

// Mask passes a question that is in no inbox through the mask, as for a chat that is shown it.
func Mask(q question.Question) Question { return pass(inbox.Record{Question: q}, Shown, mask.New()) }

func waits(r inbox.Record) bool { return r.State == question.Open && r.Proposed() == nil }

// pass copies field by field, so that a field which a question gains later stays at home until it is named here.
func pass(r inbox.Record, sight Sight, m *mask.Mask) Question {
	q := Question{Sight: sight, Waits: waits(r), Forgotten: r.Forgotten(), ReplyKey: r.ReplyKey}
	q.ID, q.State, q.Kind, q.Failed, q.Erased = r.ID, r.State, r.Kind, r.Failed, r.Erased
	q.Index, q.Count, q.AskedAt = r.Index, r.Count, r.AskedAt
	q.ClosedAt, q.ClosedBy = closing(r)
	overruled, _ := r.Overruled()
	switch sight {
	case Shown:
		q.Can, q.MultiSelect, q.Secret, q.Incomplete = r.Can, r.MultiSelect, r.Secret, r.Incomplete
		q.addText(r.Question, m)
		uncounted := &masker{mask: m}
		if q.Overruled = uncounted.note(overruled); r.Proposal != nil && r.Proposal.Lost {
			q.LostText = uncounted.text(r.Proposal.Answer.Custom)
		}
	case Announced:
		q.Agent, q.Overruled.Code = namedOnly(r.Agent, m), overruled.Code
	case Withheld:
	}
	return q
}

// namedOnly leaves of an agent what a person needs to find it. Its title and branch come from the work.
func namedOnly(a question.Agent, m *mask.Mask) question.Agent {
	if a.Title, a.Branch, a.MainDir = "", "", ""; a.Dir != "" {
		a.Dir = filepath.Base(a.Dir)
	}
	return (&masker{mask: m}).agent(a)
}

func closing(r inbox.Record) (at time.Time, by string) {
	if waits(r) {
		return time.Time{}, ""
	}
	last := question.Event{At: r.UpdatedAt}
	for _, last = range r.History {
		if last.State != question.Open {
			break
		}
	}
	if r.Answer != nil {
		last.By = r.Answer.By
	} else if proposed := r.Proposed(); proposed != nil {
		last.By = proposed.By
	}
	return last.At, last.By
}

// addText takes each of a question's texts through the mask.
func (q *Question) addText(from question.Question, m *mask.Mask) {
	// An Allow rests on what the first hides. The third hides what a card repeats, or is no part of the question.
	deciding, other, uncounted := &masker{mask: m}, &masker{mask: m}, &masker{mask: m}
	switch {
	case plain.IsDiff(from):
		q.Detail = deciding.with(m.Diff, from.Detail)
	case from.Kind == question.KindApproval:
		q.Detail = deciding.with(m.Detail, from.Detail)
	default:
		q.Detail = deciding.text(from.Detail)
	}
	if from.Kind.Permits().Stop && from.Detail != "" {
		q.Question = uncounted.text(from.Question)
		if from.Question == question.Finished(from.Detail).Question { // cut from the masked whole, since the cut may fall in a secret
			q.Question = question.Finished(q.Detail).Question
		}
	} else {
		q.Question = deciding.text(from.Question)
	}
	for _, o := range from.Options {
		q.Options = append(q.Options, question.Option{Label: deciding.text(o.Label), Description: deciding.text(o.Description)})
	}
	if q.Waits { // it is only a help in deciding
		q.Context = other.text(withoutCutWord(from.Context))
	}
	q.Header, q.Note = other.text(from.Header), uncounted.note(from.Note)
	q.Agent = uncounted.agent(from.Agent)
	q.Agent.Dir = deciding.text(from.Agent.Dir)
	if a := from.Answer; a != nil {
		q.Answer = &question.Answer{Options: a.Options, Custom: other.text(a.Custom), Skipped: a.Skipped, By: uncounted.text(a.By), ByName: uncounted.text(a.ByName)}
		for _, label := range a.Selected {
			q.Answer.Selected = append(q.Answer.Selected, uncounted.text(label))
		}
	}
	q.Hidden, q.Obscured = deciding.report.Hidden+other.report.Hidden, deciding.report.Risky
}

// withoutCutWord drops the word in which a long text was cut. Without its start, a secret could not be recognised.
func withoutCutWord(text string) string {
	if rest, cut := strings.CutPrefix(text, "…"); cut {
		return "…" + strings.TrimLeftFunc(rest, func(r rune) bool { return r > ' ' && r < utf8.RuneSelf })
	}
	return text
}

// masker masks texts, and adds up what it hid. With no mask it hides nothing.
type masker struct {
	mask   *mask.Mask
	report mask.Report
}

func (m *masker) with(hide func(string) (string, mask.Report), s string) string {
	if m.mask == nil || s == "" {
		return s
	}
	s, report := hide(s)
	m.report.Hidden, m.report.Risky = m.report.Hidden+report.Hidden, m.report.Risky || report.Risky
	return s
}

func (m *masker) text(s string) string { return m.with(m.mask.Text, s) }

func (m *masker) note(n question.Note) question.Note {
	return question.Note{Code: n.Code, Text: m.text(n.Text), Chinese: m.text(n.Chinese)}
}

func (m *masker) agent(a question.Agent) question.Agent {
	return question.Agent{
		Session: a.Session, // it makes the agent's id, and no view shows it
		Kind:    m.text(a.Kind), Machine: m.text(a.Machine), Dir: m.text(a.Dir), Branch: m.text(a.Branch), Title: m.text(a.Title), Place: m.text(a.Place),
	}
}
