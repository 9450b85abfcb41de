package codex

import (
	"context"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// raiseQuestions raises the async calls that still have a question to answer,
// and again each question whose answer never arrived.
func (t *thread) raiseQuestions(ctx context.Context) error {
	for _, c := range t.history.calls {
		if !c.pending() || t.audience() != present {
			continue
		}
		if !c.at.Before(t.since()) {
			if err := t.raise(ctx, c.ask(c.item, c.questions...), memo{}); err != nil {
				return err
			}
		}
		for _, q := range c.questions {
			r := t.asks.record(q.ref)
			if r == nil || !neverArrived(*r) || !q.pending() || t.audienceOf(t.asks.byKey[r.Key].memo()) != present {
				continue
			}
			again := c.ask(keyToRepeat(*r), q)
			again.Note = askedAgain
			if err := t.raise(ctx, again, memo{}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *call) ask(key string, questions ...*asyncQuestion) question.Ask {
	a := question.Ask{Key: key, Async: true, Context: c.context}
	for _, q := range questions {
		p := question.Prompt{Question: q.Title}
		for _, label := range q.Options {
			p.Options = append(p.Options, question.Option{Label: label})
		}
		a.Prompts = append(a.Prompts, p)
	}
	return a
}

// judgeQuestion reports what the record proves of an async question, if anything.
func (t *thread) judgeQuestion(r inbox.Record) (_ question.Report, proved bool) {
	q := t.history.question(refOf(r))
	switch {
	case q == nil || t.asks.record(q.ref).ID != r.ID: // its answers are its successor's
		return question.Report{}, false
	case len(q.answers) > 0:
		report := judgeHeard(r, q.answers)
		if noKeys := t.sender.known(r.ID).noKeys; report.State == question.Delivered && noKeys != nil && noKeys.Pasted {
			report.Note = pasteLeft
		}
		return report, true
	case r.State == question.Open && len(q.ambiguous) > 0:
		return question.Report{Note: twinAnswered}, false
	}
	return question.Report{}, false
}

// judgeHeard settles a question by the first answer that reached the model.
func judgeHeard(r inbox.Record, heard []heardAnswer) question.Report {
	first, last := heard[0], heard[len(heard)-1]
	switch {
	case r.State == question.Withdrawn || r.State == question.Undelivered:
		return question.Report{Note: answeredLate(last.text)}
	case r.State.Final() && len(heard) > 1:
		return question.Report{Note: secondAnswer(last.text)}
	case r.State.Final():
		return question.Report{}
	case first.ours:
		return question.Report{State: question.Delivered}
	}
	report := question.Report{State: question.Elsewhere}
	if first.text != "" {
		report.Answer = new(question.Answer)
		choose(report.Answer, r.Options, first.text)
	}
	return report
}

// answerText is an async answer as the one text that Codex's editor takes.
func answerText(a question.Answer) string {
	return strings.TrimSpace(strings.Join(source.Texts(a), ": "))
}

// choose adds a label or a free text to an answer that was given at the keyboard, which trims a label.
func choose(a *question.Answer, options []question.Option, text string) {
	i := slices.IndexFunc(options, func(o question.Option) bool { return strings.TrimSpace(o.Label) == strings.TrimSpace(text) })
	if i < 0 {
		a.Custom = text
		return
	}
	a.Options, a.Selected = append(a.Options, i), append(a.Selected, options[i].Label)
}
