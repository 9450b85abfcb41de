package inbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/beckon/beckon/question"
)

// Proposal is an answer given at a hub. It counts only once the question's owner has taken it.
type Proposal struct {
	ID     string          `json:"id"`
	Rev    int64           `json:"rev"` // the hub's revision when it was stored
	Reply  question.Reply  `json:"reply"`
	Answer question.Answer `json:"answer"`      // what the reply means to the hub
	At     time.Time       `json:"at,omitzero"` // when the person gave it, if that is known
}

func proposalFor(machine string) topic { return topic("proposal " + machine) }

func (b *batch) propose(r *Record, reply question.Reply, sent time.Time) error {
	if p := r.Copy.Proposal; p != nil {
		refusal := question.Refuse(question.Closed, "question %s already has an answer on its way to %s: it was %s", r.ID, r.Holder, describe(p.Answer))
		refusal.Question = &r.Question
		return refusal
	}
	answer, err := r.Resolve(reply)
	if err != nil {
		return err
	}
	reply.Key = cmp.Or(reply.Key, rand.Text())
	// The owner gets what was understood here, since its release may read typing otherwise.
	reply.Options, reply.Text, reply.Typed, reply.Numbered = answer.Options, answer.Custom, "", false
	r.Copy.Proposal = &Proposal{ID: r.ID, Rev: b.in.issued + 1, Reply: reply, Answer: answer, At: sent}
	r.Copy.Given = &question.Proposal{Answer: answer, At: cmp.Or(sent, b.now).UTC()}
	r.Copy.Verdict, r.ReplyKey, r.ReplyBy = question.Note{}, reply.Key, reply.By
	r.overlay()
	b.touch(r, reply.By)
	return nil
}

// judge closes the proposal of a question that is no longer open.
func (c *Copy) judge(q question.Question) {
	if c.Verdict.Code == codeProposalRefused {
		c.Verdict = question.Note{} // or it would read as the fate of the answer that won
	}
	if c.Given != nil && !q.Erased {
		c.Given.Lost = !won(c.Given.Answer, q)
	}
	if c.Proposal == nil {
		return
	}
	if ours := c.Proposal.Answer; !won(ours, q) {
		c.Verdict, c.Given = proposalLost(ours), &question.Proposal{Answer: ours, At: cmp.Or(c.Given, &question.Proposal{}).At, Lost: true}
	}
	c.Proposal = nil
}

func won(ours question.Answer, q question.Question) bool {
	if q.Erased { // only its note says that it was dismissed
		return ours.Skipped && q.Note.Code == skipped.Code
	}
	a := q.Answer
	return a != nil && a.By == ours.By && a.Custom == ours.Custom && slices.Equal(a.Options, ours.Options)
}

// Reject drops a proposal that its owner has refused, and opens the question to another try.
func (in *Inbox) Reject(ctx context.Context, machine, id, key, why string) error {
	if !validID(id) {
		return errNoQuestion(id)
	}
	return in.changeCopies(ctx, Query{Holder: machine, ID: id}, func(b *batch, r *Record) {
		if p := r.Copy.Proposal; p != nil && p.Reply.Key == key {
			r.Copy.Proposal, r.Copy.Given, r.Copy.Verdict, r.ReplyKey = nil, nil, proposalRefused(why), ""
			r.overlay()
			b.touch(r, machine)
		}
	})
}

// Proposals returns those for a machine that were stored after a revision,
// oldest first, and a channel that is closed when there may be more.
func (in *Inbox) Proposals(machine string, after int64) ([]Proposal, <-chan struct{}) {
	more := in.signals.next(proposalFor(machine))
	in.proposalsMu.Lock()
	defer in.proposalsMu.Unlock()
	pending := slices.SortedFunc(maps.Values(in.proposals[machine]), func(a, b Proposal) int { return cmp.Compare(a.Rev, b.Rev) })
	return slices.DeleteFunc(pending, func(p Proposal) bool { return p.Rev <= after }), more
}

// trackProposal keeps the proposals in memory, where hundreds of waiting machines can look for free.
func (in *Inbox) trackProposal(r Record) {
	if r.Copy == nil {
		return
	}
	in.proposalsMu.Lock()
	defer in.proposalsMu.Unlock()
	if r.Copy.Proposal == nil {
		delete(in.proposals[r.Holder], r.ID)
		return
	}
	if in.proposals[r.Holder] == nil {
		in.proposals[r.Holder] = map[string]Proposal{}
	}
	in.proposals[r.Holder][r.ID] = *r.Copy.Proposal
	in.signals.fire(proposalFor(r.Holder))
}
