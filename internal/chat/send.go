package chat

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// maxTwins bounds the copies of a message that doubt can quickly cause, on a
// platform that cannot tell a second attempt from a new message.
const maxTwins = 3

// callTimeout ends a call to which nothing comes back.
const callTimeout = 20 * time.Second

func (b *Bot) post(ctx context.Context, m Outgoing) (Sent, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return b.platform.Send(ctx, m)
}

// cardJob sorts by age, so that cards which were set aside keep their order.
func cardJob(it item) string { return fmt.Sprintf("card %020d", it.seq) }

// announce has an item's card sent to each of its chats that has none.
func (b *Bot) announce(it item) {
	for _, to := range it.chats {
		s := &cardSend{Bot: b, to: to, question: it.question, key: digest(b.traits.Name, to, it.question)}
		b.outbox.add(SendCall, to, job{key: cardJob(it), owner: []string{it.machine, it.agent}, keep: true, plan: s.plan})
	}
}

// showAgain has a question's card sent to the foot of a chat, because of a click.
func (b *Bot) showAgain(to, questionID, clickID string) {
	s := &cardSend{Bot: b, to: to, question: questionID, key: digest(b.traits.Name, to, questionID, clickID), again: true}
	b.outbox.add(SendCall, to, job{key: "again " + questionID, plan: s.plan})
}

// cardSend is the sending of one card. Its key follows from what is stored
// already, so it lasts through a crash with no write of its own.
type cardSend struct {
	*Bot
	to, question, key string
	again             bool // send it even if the chat has a card

	bare   bool
	doubts int
}

func (s *cardSend) plan(ctx context.Context) (func(context.Context) error, error) {
	r, found, err := s.record(ctx, s.question)
	if !found {
		return nil, err
	}
	cards, err := s.cardsOf(ctx, s.question)
	if err != nil {
		return nil, err
	}
	cards = slices.DeleteFunc(cards, func(c Card) bool { return c.To != s.to })
	shown := slices.ContainsFunc(cards, func(c Card) bool { return !c.lost() })
	doubt := slices.IndexFunc(cards, func(c Card) bool { return c.lost() && c.Ref.ID == s.key })
	// A card that may be showing has to be settled, and sending it again is the way to learn its id.
	wanted := awaits(r.Question) || doubt >= 0 && s.traits.Idempotent
	if !wanted || shown && !s.again {
		return nil, nil
	}

	card := Card{To: s.to, Question: r.ID, Bare: s.bare, Copy: shown, Twinned: r.Seq <= s.startRev}
	view, whole := s.draw(r.Question, card)
	card.Painted, card.Whole = digest(view), whole
	// The platform keeps the first attempt that reached it, which may have read differently.
	if s.traits.Idempotent && doubt >= 0 && cards[doubt].Painted != card.Painted {
		card.Painted, card.Whole = "", whole && cards[doubt].Whole
	} else if s.traits.Idempotent && card.Twinned && r.Rev != r.Seq && !s.again {
		card.Painted = ""
	}
	return func(ctx context.Context) error { return s.send(ctx, card, view) }, nil
}

func (s *cardSend) send(ctx context.Context, card Card, view View) error {
	defer s.beginSending(s.to)()
	sent, err := s.post(ctx, Outgoing{To: s.to, Key: s.key, View: view})
	if err != nil {
		return s.failed(ctx, card, err)
	}
	card.Ref, card.SentAt = sent.Ref, sent.At
	s.persist(ctx, func(ctx context.Context) error {
		if err := s.learnName(ctx, card.Ref.Chat, card.To); err != nil {
			return err
		}
		return s.store.SaveCard(ctx, s.traits.Name, card)
	})
	s.repaint(card, "") // its question may have changed while it had no card to show that
	return nil
}

func (s *cardSend) failed(ctx context.Context, card Card, err error) error {
	switch class := failureOf(err).Class; {
	case class == Rejected && !s.bare:
		s.bare, s.key = true, digest(s.key, "bare")
		return errReplan
	case class != MaybeSent:
		return err
	}
	card.Ref, card.Twinned, card.Finished = Ref{ID: s.key}, true, true
	s.persist(ctx, func(ctx context.Context) error { return s.store.SaveCard(ctx, s.traits.Name, card) })
	return s.limitTwins(&s.doubts, maxTwins, err)
}

// limitTwins counts a send that may have posted its message. From the limit on it
// sets the message aside for ever longer, unless trying again does no harm.
func (b *Bot) limitTwins(doubts *int, limit int, err error) error {
	if *doubts++; *doubts < limit || b.traits.Idempotent {
		return err
	}
	return &Failure{Class: Permanent, After: lastRetry << min(2*(*doubts-limit), 10), Err: err}
}

// beginSending notes that a card is on its way, until the function that it returns is called.
func (b *Bot) beginSending(to string) (stored func()) {
	done := make(chan struct{})
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sending[to] = done
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.sending, to)
		close(done)
	}
}

// sendingPatience leaves time to answer a click within the platforms' 3 seconds.
const sendingPatience = 2 * time.Second

// awaitSending waits until a card that a chat may be showing already is stored.
func (b *Bot) awaitSending(ctx context.Context, chat string) {
	name, known := b.nameOf(chat, "")
	var pending []chan struct{}
	b.mu.Lock()
	for to, done := range b.sending {
		if to == name || !known {
			pending = append(pending, done)
		}
	}
	b.mu.Unlock()
	deadline := time.Now().Add(sendingPatience)
	for _, done := range pending {
		sleep(ctx, time.Until(deadline), done)
	}
}

// record returns a question, unless it has been pruned or was never known.
func (b *Bot) record(ctx context.Context, id string) (r inbox.Record, found bool, err error) {
	r, err = b.inbox.Get(ctx, id)
	if question.ReasonOf(err) == question.NotFound {
		return r, false, nil
	}
	return r, err == nil, err
}
