package inbox

import (
	"cmp"
	"context"
	"time"

	"github.com/beckon/beckon/question"
)

// evidenceWait is how long an agent has to show that it took an answer in.
const evidenceWait = 30 * time.Second

// Mark records that these answers are about to be sent, where sending twice
// would be heard twice. It succeeds once: if any of them is not answered, or
// is marked already, it marks none and returns a Closed refusal.
func (in *Inbox) Mark(ctx context.Context, p Principal, ids ...string) error {
	return in.changeEach(ctx, p, ids, func(b *batch, r *Record) error {
		if r.State != question.Answered || !r.SentAt.IsZero() {
			refusal := question.Refuse(question.Closed, "question %s has no answer that is waiting to be sent", r.ID)
			refusal.Question = &r.Question
			return refusal
		}
		r.SentAt = b.now
		b.touch(r, byBeckon)
		return nil
	})
}

// Unmark takes a mark back after a definite refusal, so that the answer can be sent again.
func (in *Inbox) Unmark(ctx context.Context, p Principal, ids ...string) error {
	return in.changeEach(ctx, p, ids, func(b *batch, r *Record) error {
		if r.State == question.Answered && !r.SentAt.IsZero() {
			r.SentAt, r.ConfirmBy = time.Time{}, time.Time{}
			b.touch(r, byBeckon)
		}
		return nil
	})
}

func (in *Inbox) changeEach(ctx context.Context, p Principal, ids []string, edit func(*batch, *Record) error) error {
	return in.change(ctx, func(b *batch) error {
		for _, id := range ids {
			r, err := b.raisedBy(p, id)
			if err != nil {
				return err
			}
			if err := edit(b, r); err != nil {
				return err
			}
			in.heardFrom(r.Ask)
		}
		return nil
	})
}

// Report applies a source's reports, all in one commit.
func (in *Inbox) Report(ctx context.Context, p Principal, reports ...question.Report) error {
	return in.change(ctx, func(b *batch) error {
		for _, report := range reports {
			if err := checkReport(report); err != nil {
				return err
			}
			records, err := b.subjects(p, report)
			if err != nil {
				return err
			}
			for _, r := range records {
				b.apply(r, report)
			}
			b.advance(b.siblings(records[0]))
			in.heardFrom(records[0].Ask)
		}
		return nil
	})
}

// Withdraw ends all that an agent still waits for, as a report of Withdrawn would.
func (in *Inbox) Withdraw(ctx context.Context, p Principal, agent question.Agent, why question.Note) error {
	report := question.Report{State: question.Withdrawn, Note: why}
	return in.change(ctx, func(b *batch) error {
		return b.each(Query{Holder: p.Machine, AgentKey: agentKey(agent), States: waiting}, func(r *Record) {
			if r.Copy == nil {
				b.apply(r, report)
			}
		})
	})
}

func (b *batch) each(q Query, edit func(*Record)) error {
	found, err := b.in.store.Select(b.ctx, q)
	if err != nil {
		return err
	}
	for _, stored := range found {
		r, err := b.adopt(stored)
		if err != nil {
			return err
		}
		edit(r)
	}
	return nil
}

func checkReport(report question.Report) error {
	switch {
	case (report.ID == "") == (report.Ask == ""):
		return question.Refuse(question.Invalid, "a report names either a question's id or an ask")
	case report.State.Waiting() || report.State != "" && !report.State.Known():
		return question.Refuse(question.Invalid, "a source cannot report the state %.40q", report.State)
	case report.Answer != nil && report.State != question.Elsewhere:
		return question.Refuse(question.Invalid, "only a report of elsewhere carries an answer")
	}
	return nil
}

func (b *batch) subjects(p Principal, report question.Report) ([]*Record, error) {
	if report.Ask != "" {
		return b.askOf(p, report.Ask)
	}
	r, err := b.raisedBy(p, report.ID)
	return []*Record{r}, err
}

func (b *batch) apply(r *Record, report question.Report) {
	if r.Erased { // without its answer, no report can be judged
		return
	}
	report.Note = clip(report.Note)
	if report.State == "" {
		if report.Note != (question.Note{}) {
			b.annotate(r, report.Note, byAgent)
		}
		if report.Offered && r.State == question.Answered && r.ConfirmBy.IsZero() {
			r.ConfirmBy, r.SentAt = b.now.Add(evidenceWait), cmp.Or(r.SentAt, b.now)
			b.touch(r, byAgent)
		}
		return
	}
	next, note := r.outcome(report.State), report.Note
	if next == question.Unconfirmed {
		note = cmp.Or(note, noEvidence)
	}
	if next == question.Elsewhere && r.Answer != nil && r.SentAt.IsZero() { // it may have come since the source last looked
		note = cmp.Or(note, KeyboardFirst)
	}
	if b.move(r, next, note, byAgent) && next == question.Elsewhere {
		r.Answer, r.ReplyKey = r.keyboardAnswer(report.Answer), ""
	}
}

// outcome returns the state that a reported one means for this question. See [question.Report].
func (r *Record) outcome(reported question.State) question.State {
	ended := reported == question.Withdrawn || reported == question.Expired
	if reported == question.Elsewhere && r.Kind.Permits().Stop {
		reported = question.Undelivered // a prompt at the keyboard overtakes a turn, and is not stored
	}
	switch {
	case r.State == question.Open && reported == question.Undelivered:
		return question.Withdrawn
	case r.State == question.Open || !ended:
		return reported
	case r.State == question.Answered && r.SentAt.IsZero():
		return question.Undelivered
	}
	return question.Unconfirmed
}

func (r *Record) keyboardAnswer(given *question.Answer) *question.Answer {
	if given == nil || r.Secret || answerSize(given) > question.MaxAskBytes {
		return nil
	}
	answer := *given
	if !offersAll(r.Question, answer.Options) {
		answer.Options = nil
	}
	if answer.Selected == nil {
		for _, i := range answer.Options {
			answer.Selected = append(answer.Selected, r.Options[i].Label)
		}
	}
	answer.By = cmp.Or(answer.By, "terminal")
	return &answer
}
