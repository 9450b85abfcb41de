package cli

import (
	"context"
	"slices"
	"sync"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/question"
)

// openSet is the open questions and turns, kept up to date.
type openSet struct {
	changed chan struct{} // holds a signal after any change

	mu        sync.Mutex
	questions []question.Question // oldest first
	watched   string              // the id of the question on screen
	closed    context.CancelCauseFunc
}

// followOpen reads what is open, and follows its changes until ctx ends.
func followOpen(ctx context.Context, c *client.Client) (*openSet, error) {
	since, err := c.Rev(ctx)
	if err != nil {
		return nil, err
	}
	s := &openSet{changed: make(chan struct{}, 1)}
	if s.questions, err = waiting(ctx, c); err != nil {
		return nil, err
	}
	go func() {
		// If this fails the list grows stale, and the daemon still refuses an answer that comes too late.
		for q, err := range c.Watch(ctx, client.Watching{Since: since, Turns: true}) {
			if err == nil {
				s.apply(q)
			}
		}
	}()
	return s, nil
}

func (s *openSet) apply(q question.Question) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.questions, func(other question.Question) bool { return other.ID == q.ID })
	switch open := q.State == question.Open; {
	case open && at < 0:
		s.questions = append(s.questions, q)
	case open:
		s.questions[at] = q
	case at >= 0:
		s.questions = slices.Delete(s.questions, at, at+1)
	}
	if q.ID == s.watched && q.State != question.Open {
		s.closed(closedRefusal(q))
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *openSet) list() []question.Question {
	s.mu.Lock()
	defer s.mu.Unlock()
	return turnsLast(s.questions)
}

// turnsLast returns the questions, and after them the turns, which hold no work up.
func turnsLast(open []question.Question) []question.Question {
	var questions, turns []question.Question
	for _, q := range open {
		if q.Kind.Permits().Stop {
			turns = append(turns, q)
		} else {
			questions = append(questions, q)
		}
	}
	return append(questions, turns...)
}

// whileOpen returns a context that ends, with a refusal for its cause, when the question closes.
func (s *openSet) whileOpen(ctx context.Context, id string) (context.Context, func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithCancelCause(ctx)
	s.watched, s.closed = id, cancel
	return ctx, func() { cancel(nil) }
}

func closedRefusal(q question.Question) error {
	if q.Answer != nil {
		return question.Refuse(question.Closed, "%s has been answered, by %s", q.ID, answerer(*q.Answer))
	}
	return question.Refuse(question.Closed, "%s is no longer open: its state is %s", q.ID, q.State)
}
