package inbox

import (
	"context"
	"slices"
	"time"

	"github.com/beckon/beckon/question"
)

// batch is one atomic change in the making. It loads whole asks, since a
// question's fate depends on the others of its ask.
type batch struct {
	ctx     context.Context
	in      *Inbox
	now     time.Time
	asks    map[askID][]*Record
	touched []touched
}

// askID includes the holder, so that no machine can reach into another's ask by naming it.
type askID struct{ holder, ask string }

type touched struct {
	*Record
	by string
}

func (b *batch) ask(holder, ask string) ([]*Record, error) {
	id := askID{holder, ask}
	if b.asks[id] == nil {
		if r, ok := b.in.recent.waiting(func(r Record) bool { return r.Ask == ask && r.Holder == holder && r.Count == 1 }); ok {
			b.asks[id] = []*Record{&r}
		}
	}
	if b.asks[id] == nil && ask != "" {
		found, err := b.in.store.Select(b.ctx, Query{Ask: ask})
		if err != nil {
			return nil, err
		}
		for i := range found {
			if found[i].Holder == holder {
				b.asks[id] = append(b.asks[id], &found[i])
			}
		}
	}
	if b.asks[id] == nil {
		return nil, errNoAsk(ask)
	}
	return b.asks[id], nil
}

// adopt returns the batch's own copy of a stored record.
func (b *batch) adopt(stored Record) (*Record, error) {
	id := askID{stored.Holder, stored.Ask}
	if stored.Count == 1 && b.asks[id] == nil {
		b.asks[id] = []*Record{&stored}
	}
	records, err := b.ask(stored.Holder, stored.Ask)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(records, func(r *Record) bool { return r.ID == stored.ID })
	if i < 0 {
		return nil, errNoQuestion(stored.ID)
	}
	return records[i], nil
}

func (b *batch) question(id string) (*Record, error) {
	stored, err := b.in.Get(b.ctx, id)
	if err != nil {
		return nil, err
	}
	return b.adopt(stored)
}

// raisedBy returns a question that the principal may act on as its source.
func (b *batch) raisedBy(p Principal, id string) (*Record, error) {
	r, err := b.question(id)
	if err == nil && !p.raised(*r) {
		return nil, errNoQuestion(id)
	}
	return r, err
}

// askOf returns an ask that the principal may act on as its source.
func (b *batch) askOf(p Principal, ask string) ([]*Record, error) {
	records, err := b.ask(p.Machine, ask)
	if err == nil && !p.raised(*records[0]) {
		return nil, errNoAsk(ask)
	}
	return records, err
}

func errNoAsk(ask string) error {
	return question.Refuse(question.NotFound, "there is no ask %.40q", ask)
}

func (b *batch) siblings(r *Record) []*Record { return b.asks[askID{r.Holder, r.Ask}] }

func (b *batch) touch(r *Record, by string) {
	if !slices.ContainsFunc(b.touched, func(t touched) bool { return t.Record == r }) {
		b.touched = append(b.touched, touched{r, by})
	}
}

// move takes a question to a state if the table of transitions lets it.
func (b *batch) move(r *Record, next question.State, note question.Note, by string) bool {
	if !r.State.CanBecome(next) {
		return false
	}
	r.State, r.Note, r.Can = next, note, nil
	b.touch(r, by)
	return true
}

func (b *batch) annotate(r *Record, note question.Note, by string) {
	if r.Note != note {
		r.Note = note
		b.touch(r, by)
	}
}

// advance brings the answered questions of a blocking ask in line with how many are still open.
func (b *batch) advance(records []*Record) {
	open := countOpen(records)
	for _, r := range records {
		if !r.Blocking || r.State != question.Answered || !r.SentAt.IsZero() {
			continue
		}
		if open > 0 {
			b.annotate(r, restOfAsk(open), byBeckon)
		} else if r.Note.Code == codeRestOfAsk {
			b.annotate(r, onItsWay, byBeckon)
		}
	}
	// A caller that is connected is about to be handed the answers. Marking
	// them in this commit spares it a second one.
	if c := b.in.callers[records[0].Ask]; open == 0 && c != nil && c.source == "" && c.connections > 0 {
		b.handOver(records)
	}
}

func (b *batch) handOver(records []*Record) {
	for _, r := range records {
		if r.State == question.Answered && r.SentAt.IsZero() {
			r.SentAt = b.now
			b.touch(r, byBeckon)
		}
	}
}

func countOpen(records []*Record) (open int) {
	for _, r := range records {
		if r.State == question.Open {
			open++
		}
	}
	return open
}

func values(records []*Record) []question.Question {
	questions := make([]question.Question, len(records))
	for i, r := range records {
		questions[i] = r.Question
	}
	return questions
}
