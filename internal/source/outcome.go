package source

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// Outcome is what an agent has shown of one ask. The zero Outcome says that the ask goes on.
type Outcome struct {
	state   question.State // Delivered stands for any answer that may be ours
	answers []*question.Answer
	note    question.Note
	later   time.Duration
}

// Taken says that the agent has the answer that it was sent.
func Taken() Outcome { return Outcome{state: question.Delivered} }

// Heard says what the agent gave its model, one answer for each question, when
// that does not tell whose it was. It is ours if we sent the same.
func Heard(answers ...*question.Answer) Outcome {
	if len(answers) == 0 {
		return Elsewhere()
	}
	return Outcome{state: question.Delivered, answers: answers}
}

// Elsewhere says that the ask was settled in the agent's own interface, with these answers if they are known.
func Elsewhere(answers ...*question.Answer) Outcome {
	return Outcome{state: question.Elsewhere, answers: answers}
}

// Dropped says that the agent has certainly taken no answer, and will take none.
func Dropped(why question.Note) Outcome { return Outcome{state: question.Undelivered, note: why} }

// Ended says that the agent waits no longer. An answer that was sent may have arrived.
func Ended(why question.Note) Outcome { return Outcome{state: question.Withdrawn, note: why} }

// Expired is Ended, for a deadline of the agent's own.
func Expired(why question.Note) Outcome { return Outcome{state: question.Expired, note: why} }

// Waiting says that the ask goes on, and what it waits for.
func Waiting(note question.Note) Outcome { return Outcome{note: note} }

// Later says that evidence may be on its way, and asks to judge again within d.
// Meanwhile no answer is handed over, and the session's end does not end the ask.
func Later(d time.Duration) Outcome { return Outcome{later: max(d, time.Nanosecond)} }

// With returns the outcome with a note of its own.
func (o Outcome) With(note question.Note) Outcome {
	o.note = note
	return o
}

// Settles reports whether the outcome ends its ask.
func (o Outcome) Settles() bool { return o.state != "" }

// Reports decides who won, and returns the reports that would change any of the ask's questions.
func (o Outcome) Reports(asked []question.Question) (reports []question.Report) {
	if o.state == question.Delivered && !o.ours(asked) {
		o.state = question.Elsewhere
	}
	for i, q := range asked {
		report := question.Report{ID: q.ID, State: o.state, Note: o.note}
		if o.state == question.Elsewhere {
			report.Answer = o.answer(i)
			if q.Answer != nil {
				report.Note = cmp.Or(o.note, inbox.KeyboardFirst)
			}
		}
		if !q.State.Final() && IsNews(report, q) {
			reports = append(reports, report)
		}
	}
	return reports
}

func (o Outcome) answer(i int) *question.Answer {
	if i < len(o.answers) {
		return o.answers[i]
	}
	return nil
}

// ours reports whether every answer was sent, and is what the agent was heard to take.
func (o Outcome) ours(asked []question.Question) bool {
	for i, q := range asked {
		if q.State != question.Expired && (!Marked(q) || o.answers != nil && !same(q.Answer, o.answer(i))) {
			return false
		}
	}
	return true
}

// same compares answers as their model reads them: a label and free text are alike to it.
func same(a, b *question.Answer) bool {
	return a != nil && b != nil && slices.Equal(slices.Sorted(slices.Values(Texts(*a))), slices.Sorted(slices.Values(Texts(*b))))
}

// Marked reports whether the question's answer may have been sent.
func Marked(q question.Question) bool { return !q.SentAt.IsZero() }

// IsNews reports whether a report would change the question.
func IsNews(report question.Report, q question.Question) bool {
	if report.State != "" {
		return !q.State.Final()
	}
	return report.Note != (question.Note{}) && report.Note != q.Note
}

// Texts returns an answer's labels, and then its free text. It is never nil.
func Texts(a question.Answer) []string {
	texts := append([]string{}, a.Selected...)
	if a.Custom != "" {
		texts = append(texts, a.Custom)
	}
	return texts
}

// AnswerOf reads an answer that an agent gives as a list of labels and free text.
func AnswerOf(q question.Question, texts ...string) *question.Answer {
	answer := &question.Answer{Skipped: len(texts) == 0}
	var free []string
	for _, text := range texts {
		if i := slices.IndexFunc(q.Options, func(o question.Option) bool { return o.Label == text }); i >= 0 {
			answer.Options, answer.Selected = append(answer.Options, i), append(answer.Selected, text)
		} else {
			free = append(free, text)
		}
	}
	answer.Custom = strings.Join(free, ", ")
	return answer
}

// Verdict returns the answer that chooses one option of an approval or a plan, or nil if it has no such option.
func Verdict(q question.Question, option int, reason string) *question.Answer {
	if option < 0 || option >= len(q.Options) {
		return nil
	}
	return &question.Answer{Options: []int{option}, Selected: []string{q.Options[option].Label}, Custom: reason}
}

// PromptOf returns the next prompt that an answered turn gives its agent.
func PromptOf(turn question.Question) string {
	if turn.Answer == nil {
		return ""
	}
	return strings.Join(Texts(*turn.Answer), "\n\n")
}
