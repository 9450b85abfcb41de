package inbox

import (
	"context"
	"fmt"

	"github.com/beckon/beckon/question"
)

// Forget erases a settled question's text, and leaves no trace of it on disk.
// What remains tells cards, followers and a hub to do the same.
func (in *Inbox) Forget(ctx context.Context, id string) error {
	err := in.change(ctx, func(b *batch) error {
		r, err := b.question(id)
		if err != nil {
			return err
		}
		ask := b.siblings(r)
		for _, other := range ask {
			if other.State.Waiting() {
				return question.Refuse(question.Invalid, "question %s is still %s, and only a settled ask can be forgotten", other.ID, other.State)
			}
		}
		if ask[0].Memo != nil { // it may quote any question of the ask
			ask[0].Memo = nil
			b.touch(ask[0], byBeckon)
		}
		r.Erased, r.Note = true, forgotten
		b.touch(r, byBeckon)
		return nil
	})
	if err != nil {
		return err
	}
	return in.scrub(ctx)
}

func (in *Inbox) scrub(ctx context.Context) error {
	if !in.scrubOwed.Swap(false) {
		return nil
	}
	if err := in.store.Scrub(ctx); err != nil {
		in.scrubOwed.Store(true)
		return fmt.Errorf("the question is erased, but traces of it may remain in the database's files, so forget it again: %w", err)
	}
	return nil
}

// Forgotten reports whether the person had the record erased.
func (r Record) Forgotten() bool { return r.Erased && r.Note.Code == forgotten.Code }

// Erasures returns a count that rises whenever text is erased. What was read before it rose may hold that text.
func (in *Inbox) Erasures() int64 { return in.erasures.Load() }

// MissedTurns reports whether a follower at this revision can no longer be told of every turn that has closed since.
func (in *Inbox) MissedTurns(ctx context.Context, since int64) (bool, error) {
	dropped, err := in.store.DroppedRev(ctx)
	return since < dropped, err
}

func (r *Record) closedUnanswered() bool {
	return r.Kind.Permits().Stop && r.State.Final() && (r.Answer == nil || r.Answer.Skipped)
}

// erase keeps only who asked, when, and how it ended.
func (r *Record) erase() {
	q := r.Question
	r.Question = question.Question{
		ID: q.ID, Rev: q.Rev, State: q.State, Kind: q.Kind, Ask: q.Ask, Index: q.Index, Count: q.Count, Blocking: q.Blocking,
		Erased: true, Failed: q.Failed, NoChat: q.NoChat, Agent: q.Agent, Note: q.Note, AskedAt: q.AskedAt, UpdatedAt: q.UpdatedAt,
	}
	r.Agent.Title, r.Memo = "", nil
	if permits := q.Kind.Permits(); permits.WholeView { // every reader counts on these two
		r.Options = []question.Option{{Label: permits.Yes}, {Label: permits.No}}
	}
	if c := r.Copy; c != nil && (q.Note.Code == forgotten.Code || c.Note.Code == forgotten.Code) {
		r.Copy, r.Note = &Copy{Rev: c.Rev, UpdatedAt: c.UpdatedAt, Skew: c.Skew, Note: forgotten}, forgotten
	} else {
		r.Proposal = q.Proposal // a reply that came too late is handed back
	}
}

// overtakeTurns closes an agent's last turn, unless its reply is marked: that may be what began the new one.
func (b *batch) overtakeTurns(holder, agent string) error {
	return b.each(Query{Holder: holder, AgentKey: agent, States: waiting}, func(r *Record) {
		if r.Kind.Permits().Stop && r.Copy == nil && r.SentAt.IsZero() {
			b.apply(r, question.Report{State: question.Withdrawn, Note: newerTurn})
		}
	})
}
