package chat

import (
	"context"
	"crypto/rand"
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

// cardSend is the sending of one card.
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
	cards, err := s.cardsIn(ctx, s.to, s.question)
	if err != nil {
		return nil, err
	}
	due := awaits(r.Question) && (s.again || !slices.ContainsFunc(cards, Card.known))
	doubts := slices.DeleteFunc(cards, Card.known)
	if !due && !slices.ContainsFunc(doubts, s.clearsUp) {
		return nil, nil
	}

	card := Card{Ref: Ref{ID: rand.Text()}, Key: s.key, To: s.to, Question: r.ID, SentAt: time.Now(), Bare: s.bare}
	view, whole := s.draw(r.Question, card)
	card.Painted, card.Whole = digest(view), whole
	repeat := false
	for _, earlier := range doubts {
		if s.traits.KeyLife == 0 || earlier.Key != s.key {
			continue
		}
		if earlier.Painted != card.Painted { // the platform keeps the first attempt that reached it
			card.Painted, card.Whole = "", card.Whole && earlier.Whole
		}
		if s.keyLives(earlier) {
			card.Ref, card.SentAt, repeat = earlier.Ref, earlier.SentAt, true
		}
	}
	return func(ctx context.Context) error {
		defer s.beginSending(s.to)()
		if err := s.store.SaveCard(ctx, s.traits.Name, card); err != nil {
			return err
		}
		sent, err := s.post(ctx, Outgoing{To: s.to, Key: s.key, View: view})
		if err != nil {
			return s.failed(ctx, card, repeat, err)
		}
		s.succeeded(ctx, card, sent)
		for _, earlier := range doubts {
			s.search(earlier) // it may have waited for the chat's id
		}
		return nil
	}, nil
}

// clearsUp reports whether this send is the way to a card that may be showing:
// its key brings back that card's id, or it brings the id of the chat to search.
func (s *cardSend) clearsUp(doubt Card) bool {
	if _, searchable := s.platform.(Finder); searchable {
		return s.chatNamed(s.to) == ""
	}
	return doubt.Key == s.key && s.keyLives(doubt)
}

// succeeded stores the card in place of its doubt.
func (s *cardSend) succeeded(ctx context.Context, doubt Card, sent Sent) {
	card := doubt
	card.Ref, card.Key, card.SentAt = sent.Ref, "", sent.At
	s.persist(ctx, func(ctx context.Context) error {
		ctx = context.WithoutCancel(ctx)
		if err := s.learnName(ctx, card.Ref.Chat, card.To); err != nil {
			return err
		}
		s.editing.Lock()
		defer s.editing.Unlock()
		others, err := s.cardsIn(ctx, card.To, card.Question)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(others, func(c Card) bool { return c.Ref == card.Ref }) { // adopted meanwhile
			return s.store.DeleteCard(ctx, s.traits.Name, doubt.Ref)
		}
		card.Copy = slices.ContainsFunc(others, Card.known)
		return s.store.SaveCard(ctx, s.traits.Name, card, doubt.Ref)
	})
	s.repaint(card, "") // its question may have changed while it had no card to show that
}

// failed drops the doubt, unless this attempt or one that it repeats may have posted the card.
func (s *cardSend) failed(ctx context.Context, doubt Card, repeat bool, err error) error {
	class := failureOf(err).Class
	if class == MaybeSent {
		s.search(doubt)
		return s.limitTwins(&s.doubts, maxTwins, err)
	}
	if !repeat {
		s.persist(ctx, func(ctx context.Context) error { return s.store.DeleteCard(ctx, s.traits.Name, doubt.Ref) })
	}
	if class == Rejected && !s.bare {
		s.bare, s.key = true, digest(s.key, "bare")
		return errReplan
	}
	return err
}

// limitTwins counts a send that may have posted its message. From the limit on it
// sets the message aside for ever longer, unless trying again does no harm.
func (b *Bot) limitTwins(doubts *int, limit int, err error) error {
	if *doubts++; *doubts < limit || b.traits.KeyLife > 0 {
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
