package inbox

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/beckon/beckon/question"
)

// Answer stores a person's reply and returns the question as it then stands.
// Of racing replies one wins; the others get a Closed refusal that holds the
// winner. A retry of the winning reply, with its key, succeeds again.
//
// A question that another machine owns stays open, with the reply as a proposal.
func (in *Inbox) Answer(ctx context.Context, id string, reply question.Reply) (question.Question, error) {
	return in.AnswerAt(ctx, id, reply, time.Now())
}

// AnswerAt is Answer for a reply that the person sent earlier, and that counts
// if it was in time then and the question has not been expired since. A channel
// that cannot tell when gives the zero time.
func (in *Inbox) AnswerAt(ctx context.Context, id string, reply question.Reply, sent time.Time) (question.Question, error) {
	var r *Record
	var late bool
	err := in.change(ctx, func(b *batch) (err error) {
		if r, err = b.question(id); err != nil {
			return err
		}
		if reply.Key != "" && r.ReplyKey == reply.Key && r.ReplyBy == reply.By {
			return nil
		}
		// The deadline holds even if its timer slept through it.
		b.passDeadlines(b.siblings(r), sent)
		if late = r.State != question.Open; late {
			return nil
		}
		if r.Copy != nil {
			return b.propose(r, reply, sent)
		}
		return b.answer(r, reply)
	})
	switch {
	case err != nil:
		return question.Question{}, err
	case late:
		return question.Question{}, errClosed(r.Question)
	}
	return r.Question, nil
}

func (b *batch) answer(r *Record, reply question.Reply) error {
	answer, err := r.Resolve(reply)
	if err != nil {
		return err
	}
	r.Answer, r.ReplyKey, r.ReplyBy = &answer, reply.Key, reply.By
	switch {
	case answer.Skipped && !r.Blocking:
		b.move(r, question.Withdrawn, skipped, reply.By)
	case answer.Queued:
		b.move(r, question.Answered, nextTurn, reply.By)
	default:
		b.move(r, question.Answered, onItsWay, reply.By)
	}
	b.advance(b.siblings(r))
	return nil
}

func errClosed(q question.Question) error {
	refusal := question.Refuse(question.Closed, "question %s is no longer open: %s", q.ID, whatWon(q))
	refusal.Question = &q
	return refusal
}

func whatWon(q question.Question) string {
	a := q.Answer
	switch {
	case a == nil && q.State == question.Elsewhere:
		return "it was settled in the agent's own interface"
	case a == nil && q.State == question.Expired:
		return "it expired"
	case a == nil:
		return "it was " + string(q.State)
	}
	return "it was " + describe(*a)
}

func describe(a question.Answer) string {
	switch {
	case a.Skipped:
		return "skipped by " + who(a)
	case said(a) == "":
		return "answered by " + who(a)
	}
	return fmt.Sprintf("answered “%s” by %s", said(a), who(a))
}

func who(a question.Answer) string { return fmt.Sprintf("%.100s", cmp.Or(a.ByName, a.By)) }

// said is an answer in a few words.
func said(a question.Answer) string {
	return fmt.Sprintf("%.200s", cmp.Or(strings.Join(a.Selected, ", "), a.Custom))
}
