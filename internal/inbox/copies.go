package inbox

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/question"
)

// Copy is what a hub knows of a question that another machine's inbox owns.
// The hub never decides its state: it only lays its own news over the owner's.
type Copy struct {
	// The owner's version, as it gave it.
	Rev       int64             `json:"rev"`
	UpdatedAt time.Time         `json:"updated_at"`
	Can       []question.Action `json:"can,omitempty"`
	Note      question.Note     `json:"note,omitzero"`

	Skew        time.Duration      `json:"skew,omitempty"` // added to the owner's times
	Unreachable bool               `json:"unreachable,omitempty"`
	Proposal    *Proposal          `json:"proposal,omitempty"`
	Given       *question.Proposal `json:"given,omitempty"`  // the last answer given here, unless it was refused
	Verdict     question.Note      `json:"verdict,omitzero"` // why the last proposal did not count
}

// overlay sets what people see from the owner's version and the hub's news.
func (r *Record) overlay() {
	c := r.Copy
	r.Can, r.Note, r.Proposal = c.Can, c.Note, c.Given
	switch {
	case c.Proposal != nil:
		r.Can, r.Note = nil, proposed(c.Proposal.Answer, r.Holder, c.Unreachable)
	case c.Unreachable && r.State.Waiting():
		r.Note = machineAway(r.Holder)
	case c.Note == question.Note{}:
		r.Note = c.Verdict
	case c.Verdict.Code == codeProposalLost && !r.State.Waiting():
		r.Note = joined(c.Note, c.Verdict)
	}
}

// Publish copies an enrolled machine's questions as they now stand there; skew
// is how far its clock is behind. It returns the refusals, by question id.
func (in *Inbox) Publish(ctx context.Context, machine string, skew time.Duration, questions []question.Question) (map[string]*question.Refusal, error) {
	refused := map[string]*question.Refusal{}
	err := in.change(ctx, func(b *batch) error {
		held, err := in.store.Count(b.ctx, Query{Holder: machine, States: waiting, Turns: true})
		if err != nil {
			return err
		}
		for _, q := range latestOfEach(questions) {
			r, refusal, err := b.copyOf(machine, q)
			if err != nil {
				return err
			}
			more := weight(q.State) - weight(r.State)
			if refusal == nil && more > 0 && held >= maxWaitingPerMachine {
				refusal = errMachineFull(machine)
			}
			if refusal != nil {
				refused[q.ID] = refusal
				continue
			}
			if q.Erased && r.Copy == nil {
				continue
			}
			held += more
			b.copy(&r, q, skew)
		}
		return nil
	})
	if err == nil {
		err = in.scrub(ctx)
	}
	return refused, err
}

func weight(s question.State) int {
	if s.Waiting() {
		return 1
	}
	return 0
}

// latestOfEach drops all but the last version of each question.
func latestOfEach(questions []question.Question) []question.Question {
	last := map[string]int{}
	for i, q := range questions {
		last[q.ID] = i
	}
	var latest []question.Question
	for i, q := range questions {
		if last[q.ID] == i {
			latest = append(latest, q)
		}
	}
	return latest
}

// copyOf returns the record that holds the machine's question, or an empty one for it.
func (b *batch) copyOf(machine string, q question.Question) (Record, *question.Refusal, error) {
	if refusal := checkCopy(q); refusal != nil {
		return Record{}, refusal, nil
	}
	found, err := b.in.store.Select(b.ctx, Query{ID: q.ID})
	if err == nil && len(found) == 0 {
		found, err = b.in.store.Select(b.ctx, Query{Ask: q.Ask, Limit: 1})
	}
	switch {
	case err != nil:
		return Record{}, nil, err
	case len(found) > 0 && (found[0].Holder != machine || found[0].Copy == nil || found[0].Ask != q.Ask):
		return Record{}, question.Refuse(question.Forbidden, "another owner holds the id of question %s or of its ask", q.ID), nil
	case len(found) > 0 && found[0].ID == q.ID:
		return found[0], nil, nil
	}
	return Record{Holder: machine}, nil, nil
}

// checkCopy holds a machine to what the hub's views take for granted.
func checkCopy(q question.Question) *question.Refusal {
	switch {
	case !validID(q.ID) || !validID(q.Ask):
		return question.Refuse(question.Invalid, "an id is 8 to 24 lower-case letters and digits")
	case !q.State.Known():
		return question.Refuse(question.Invalid, "the hub's release does not know the state %.40q: upgrade the hub", q.State)
	case promptSize(q) > question.MaxAskBytes+1<<10 || len(q.Options) > question.MaxOptions || q.Count > question.MaxQuestions || len(q.History) > maxEvents:
		return question.Refuse(question.OverLimit, "question %s is past the limits of 1 MiB, 32 questions and 100 options", q.ID)
	case q.Index < 0 || q.Index >= q.Count,
		q.Kind.Grants() && len(q.Options) <= question.Deny,
		q.State == question.Answered && q.Answer == nil,
		q.Answer != nil && !offersAll(q, q.Answer.Options):
		return question.Refuse(question.Invalid, "question %s contradicts itself", q.ID)
	}
	return nil
}

func validID(id string) bool {
	return len(id) >= 8 && len(id) <= 24 && strings.Trim(id, "0123456789abcdefghijklmnopqrstuvwxyz") == ""
}

func offersAll(q question.Question, positions []int) bool {
	return !slices.ContainsFunc(positions, func(i int) bool { return i < 0 || i >= len(q.Options) })
}

func (b *batch) copy(r *Record, q question.Question, skew time.Duration) {
	if r.Copy == nil {
		r.Copy = &Copy{Skew: skew}
		if ahead := q.AskedAt.Add(skew).Sub(b.now); ahead > 0 {
			r.Copy.Skew -= ahead
		}
	}
	c := r.Copy
	// Revisions alone would not do: a machine that was restored issues them again.
	if r.Forgotten() || c.Rev == q.Rev && c.UpdatedAt.Equal(q.UpdatedAt) && r.NoChat == q.NoChat {
		return
	}
	c.Rev, c.UpdatedAt, c.Can, c.Note = q.Rev, q.UpdatedAt, q.Can, q.Note
	if c.Unreachable = false; q.State != question.Open {
		c.Can = nil
		c.judge(q)
	}
	q.Agent.Machine, q.History = r.Holder, slices.Clone(q.History)
	times := []*time.Time{&q.AskedAt, &q.ExpiresAt, &q.SentAt}
	for i := range q.History {
		times = append(times, &q.History[i].At)
	}
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(c.Skew)
		}
	}
	r.Question = q
	r.overlay()
	b.touch(r, byOwner)
}

// SetReachable says on a machine's waiting questions whether the hub hears from it.
func (in *Inbox) SetReachable(ctx context.Context, machine string, reachable bool) error {
	return in.changeCopies(ctx, Query{Holder: machine, States: waiting, Turns: true}, func(b *batch, r *Record) {
		if r.Copy.Unreachable == reachable {
			r.Copy.Unreachable = !reachable
			r.overlay()
			b.touch(r, byBeckon)
		}
	})
}

// Disown settles copies that their machine says it does not have.
func (in *Inbox) Disown(ctx context.Context, machine string, ids []string) error {
	for _, id := range ids {
		if !validID(id) {
			continue
		}
		if err := in.changeCopies(ctx, Query{Holder: machine, ID: id}, func(b *batch, r *Record) { b.orphan(r, disowned) }); err != nil {
			return err
		}
	}
	return nil
}

// Evict settles all that waits on a machine that is no longer enrolled.
func (in *Inbox) Evict(ctx context.Context, machine string) error {
	err := in.change(ctx, func(b *batch) error {
		return b.each(Query{Holder: machine, States: waiting, Turns: true}, func(r *Record) {
			if r.Copy != nil {
				b.orphan(r, machineRemoved)
			} else {
				b.apply(r, question.Report{State: question.Withdrawn, Note: machineRemoved})
			}
		})
	})
	if err != nil {
		return fmt.Errorf("settling the questions of %s: %w", machine, err)
	}
	return nil
}

// orphan settles a copy whose owner will say no more. What became of an answer is then unknown.
func (b *batch) orphan(r *Record, why question.Note) {
	if b.move(r, question.Withdrawn, why, byBeckon) || b.move(r, question.Unconfirmed, why, byBeckon) {
		r.Copy, r.Proposal = &Copy{Note: why, Skew: r.Copy.Skew}, nil
	}
}

func (in *Inbox) changeCopies(ctx context.Context, q Query, edit func(*batch, *Record)) error {
	return in.change(ctx, func(b *batch) error {
		return b.each(q, func(r *Record) {
			if r.Copy != nil {
				edit(b, r)
			}
		})
	})
}
