package codex

import (
	"context"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

const (
	// restartTime is how long questions wait for the app-server to come back.
	// Its terminals outlive it, and bring their threads to the next one.
	restartTime = 30 * time.Second
	// exitTime is how long a server that is stopping takes to exit once it has let go of a thread.
	exitTime = 3 * time.Second
	// spawnTime is how long a new sub-agent can be without a record.
	spawnTime = 2 * time.Second
)

// presence says whether anybody is there to hear an answer.
type presence int

const (
	present   presence = iota
	uncertain          // it will be known shortly; nothing is sent meanwhile
	left               // the person has gone on to another thread
	gone
)

func (t *thread) presence() presence {
	switch {
	case t.host == nil:
		return gone
	case t.replaced.After(t.ledger.prompt):
		return left
	case !t.rival.After(t.ledger.prompt) || t.running(): // sub-agents start during a turn, and /new does not
		return present
	case t.due(t.rival.Add(spawnTime)):
		return left
	}
	return uncertain
}

// audience is the presence for one ask, which an earlier holder may have made.
func (t *thread) audience(m memo) presence {
	switch {
	case t.host != nil && (t.host.ID == m.Holder || m.Shared && t.shared()):
		return t.presence()
	case t.host != nil || !m.Shared:
		return gone
	case t.due(t.lost.Add(exitTime)) && (!m.Holder.Gone() || t.due(t.lost.Add(restartTime))):
		return gone
	}
	return uncertain
}

// raiseQuestions raises the async calls that still have a question to answer.
func (t *thread) raiseQuestions(ctx context.Context) error {
	for _, c := range t.ledger.calls {
		if t.asks[c.item] != nil || t.refused[c.item] || !c.pending() || c.at.Before(t.since()) || t.presence() != present {
			continue
		}
		a := question.Ask{Key: c.item, Async: true, Context: c.context}
		for _, s := range c.slots {
			p := question.Prompt{Question: s.Title}
			for _, label := range s.Options {
				p.Options = append(p.Options, question.Option{Label: label})
			}
			a.Prompts = append(a.Prompts, p)
		}
		if err := t.raise(ctx, a, memo{}); err != nil {
			return err
		}
	}
	return nil
}

// settleQuestions reports what the record says of each async question.
func (t *thread) settleQuestions(ctx context.Context) error {
	for _, a := range t.asks.oldestFirst(false) {
		var reports []question.Report
		for _, r := range a {
			if report := t.judgeQuestion(a, r); isNews(report, r) {
				report.ID = r.ID
				reports = append(reports, report)
			}
		}
		if err := t.report(ctx, reports...); err != nil {
			return err
		}
	}
	return nil
}

func (t *thread) judgeQuestion(a ask, r inbox.Record) question.Report {
	s := t.ledger.slot(refOf(r))
	switch {
	case s != nil && len(s.heard) > 0:
		report := judgeHeard(r, s.heard)
		if report.State == question.Delivered && t.noKeys[r.ID].Pasted {
			report.Note = pasteLeft
		}
		return report
	case !r.State.Waiting():
		return question.Report{}
	}
	switch who := t.audience(a.memo()); {
	case who == gone:
		return ended(r, sessionEnded)
	case who == left:
		return ended(r, newThreadOpened)
	case marked(r):
		return t.judgeSent(r)
	case s == nil:
		return ended(r, rewound)
	case s.overtaken:
		return ended(r, overtaken)
	case r.State == question.Open && len(s.doubts) > 0:
		return question.Report{Note: twinAnswered}
	}
	return question.Report{}
}

// judgeHeard settles a question by the first answer that reached the model.
func judgeHeard(r inbox.Record, heard []hearing) question.Report {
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
	if unsent(r) {
		report.Note = keyboardFirst
	}
	return report
}

// judgeSent starts the wait for evidence once Codex has had its chance to take the answer in.
func (t *thread) judgeSent(r inbox.Record) question.Report {
	if t.errand != nil && t.errand.id == r.ID {
		return question.Report{}
	}
	if r.Answer.Queued && !t.shared() {
		// Each message in the terminal's queue gets a turn of its own.
		behind := slices.ContainsFunc(t.answered(), func(other inbox.Record) bool { return marked(other) && other.SentAt.Before(r.SentAt) })
		return question.Report{Note: sentForNextTurn, Offered: !t.running() && !behind}
	}
	return question.Report{Note: sent, Offered: !t.running() || t.ledger.stepped.After(r.SentAt)}
}

// ended reports that no answer will be taken. For one that may have arrived, the inbox's own note says so.
func ended(r inbox.Record, why question.Note) question.Report {
	if marked(r) {
		why = question.Note{}
	}
	return question.Report{State: question.Withdrawn, Note: why}
}

// isNews reports whether a report would change the record.
func isNews(report question.Report, r inbox.Record) bool {
	if report.State != "" {
		return !r.State.Final()
	}
	return report.Note != (question.Note{}) && report.Note != r.Note || report.Offered && r.ConfirmBy.IsZero()
}

// answered returns the async answers that have no evidence yet, in the order in which they were given.
func (t *thread) answered() []inbox.Record {
	var found []inbox.Record
	for _, a := range t.asks {
		for _, r := range a {
			if !r.Blocking && r.State == question.Answered {
				found = append(found, r)
			}
		}
	}
	slices.SortFunc(found, func(a, b inbox.Record) int { return answeredAt(a).Compare(answeredAt(b)) })
	return found
}
