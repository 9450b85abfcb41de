package bot

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/card"
	"github.com/beckon/beckon/internal/chat/outbox"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/question"
)

// maxTwins is how many copies of a card are better than none, when sends get no verdict.
const maxTwins = 3

// callTimeout ends a call to which nothing comes back.
const callTimeout = 20 * time.Second

func (b *Bot) post(ctx context.Context, m chat.Outgoing) (chat.Sent, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	m.Silent = b.traits.Silent && (m.Silent || b.gate.Quiet())
	return b.platform.Send(ctx, m)
}

// mayHavePosted reports whether a call that failed may have taken effect all the same.
func mayHavePosted(err error) bool {
	class := chat.FailureOf(err).Class
	return err != nil && (class == chat.MaybeSent || class == chat.ServerDown)
}

// limitTwins counts a send that may have posted its message, unless trying again does no harm.
func (b *Bot) limitTwins(twins *outbox.Twins, err error) error {
	if b.traits.KeyLife > 0 {
		return err
	}
	return twins.Count(err)
}

// cardJob sorts by age, so that cards which were set aside keep their order.
func cardJob(it notify.Item) string { return fmt.Sprintf("card %020d", it.Seq) }

// sendCard has an item's card sent to a chat, unless it has one.
func (b *Bot) sendCard(to string, it notify.Item) {
	s := b.newCardSend(to, it.Question, digest(b.traits.Name, to, it.Question))
	b.outbox.Add(chat.SendCall, to, outbox.Job{Key: cardJob(it), Owner: []string{it.Machine, it.Agent}, Keep: true, Plan: s.plan})
}

func (b *Bot) dropCard(to string, it notify.Item) { b.outbox.Forget(to, cardJob(it)) }

// showAgain has a question's card sent to the foot of a chat, because of a click.
func (b *Bot) showAgain(to, questionID, clickID string) {
	s := b.newCardSend(to, questionID, digest(b.traits.Name, to, questionID, clickID))
	s.again = true
	b.outbox.Add(chat.SendCall, to, outbox.Job{Key: "again " + questionID, Plan: s.plan})
}

// cardSend is the sending of one card, and of the parts that go before it.
type cardSend struct {
	*Bot
	to, question, key string
	again             bool // somebody asked for it: send it even if the chat has a card

	bare    bool // the platform rejected the agent's words
	noParts bool // it rejected a part
	twins   outbox.Twins
}

func (b *Bot) newCardSend(to, questionID, key string) *cardSend {
	return &cardSend{Bot: b, to: to, question: questionID, key: key, twins: outbox.Twins{Limit: maxTwins}}
}

func (s *cardSend) plan(ctx context.Context) (outbox.Step, error) {
	q, found, err := s.gate.Get(ctx, s.question, s.to)
	if !found || q.Sight == notify.Withheld || s.retired.Load() || !s.again && q.Quiet && !s.traits.Silent {
		return nil, err
	}
	cards, err := s.cardsIn(ctx, s.to, s.question)
	if err != nil {
		return nil, err
	}
	due := q.Waits && (s.again || !slices.ContainsFunc(cards, showing))
	pending := slices.DeleteFunc(slices.Clone(cards), func(c chat.Card) bool { return !c.Pending() })
	if !due && !slices.ContainsFunc(pending, s.clearsUp) {
		return nil, nil
	}

	c := chat.Card{Key: s.key, To: s.to, Question: q.ID, Bare: s.bare}
	d := s.drawNew(q)
	if len(d.Parts) > 0 {
		c.Parts = digest(d.Parts)
		sent := slices.DeleteFunc(cards, func(p chat.Card) bool { return p.Role != chat.PartRole || p.Key != s.key || p.Parts != c.Parts })
		if len(sent) < len(d.Parts) {
			return s.sendPart(c, len(sent), d.Parts[len(sent)]), nil
		}
	}
	c.Ref.ID, c.SentAt, c.Painted, c.Whole = rand.Text(), time.Now(), digest(d.View), d.Whole
	return s.send(c, chat.Outgoing{To: s.to, Key: s.key, View: d.View, Silent: q.Quiet}, pending), nil
}

// drawNew uses several messages where only that would let the person allow it.
func (s *cardSend) drawNew(q notify.Question) card.Drawing {
	painter, c := s.painter(), chat.Card{Bare: s.bare}
	d := painter.Draw(q, c)
	if !d.Whole && !s.bare && !s.noParts && q.Accepts(question.CanChoose) {
		if inParts, ok := painter.DrawInParts(q, c); ok {
			return inParts
		}
	}
	return d
}

// sendPart returns the step that posts one part. The card that follows makes the sound for them all.
func (s *cardSend) sendPart(c chat.Card, n int, view chat.View) outbox.Step {
	return func(ctx context.Context) error {
		sent, err := s.post(ctx, chat.Outgoing{To: s.to, Key: digest(s.key, c.Parts, n), View: view, Silent: true})
		switch {
		case err == nil:
			c.Role = chat.PartRole
			s.keepErasable(ctx, c, sent)
		case mayHavePosted(err):
			return s.limitTwins(&s.twins, err)
		case chat.FailureOf(err).Class == chat.Rejected:
			s.noParts = true
		default:
			return err
		}
		return outbox.ErrReplan
	}
}

// send returns the step that stores a card as pending and posts it, after some attempts that are still pending.
func (s *cardSend) send(c chat.Card, m chat.Outgoing, attempts []chat.Card) outbox.Step {
	repeat := false
	for _, earlier := range attempts {
		if s.traits.KeyLife == 0 || earlier.Key != s.key {
			continue
		}
		if earlier.Painted != c.Painted { // the platform keeps the first attempt that reached it
			c.Painted, c.Whole = "", c.Whole && earlier.Whole
		}
		if s.keyLives(earlier) {
			c.Ref, c.SentAt, repeat = earlier.Ref, earlier.SentAt, true
		}
	}
	return func(ctx context.Context) error {
		defer s.beginSending(s.to)()
		if err := s.store.NoteCard(ctx, s.traits.Name, c); err != nil {
			return err
		}
		sent, err := s.post(ctx, m)
		if err != nil {
			return s.failed(ctx, c, repeat, err)
		}
		s.succeeded(ctx, c, sent)
		for _, earlier := range attempts {
			s.search(earlier) // it may have waited for the chat's id
		}
		return nil
	}
}

// clearsUp reports whether this send is the way to a card that may be showing:
// its key brings back that card's id, or it brings the id of the chat to search.
func (s *cardSend) clearsUp(pending chat.Card) bool {
	if _, searchable := s.platform.(chat.Finder); searchable {
		return s.chatNamed(s.to) == ""
	}
	return pending.Key == s.key && s.keyLives(pending)
}

// succeeded stores the card in place of the pending one.
func (s *cardSend) succeeded(ctx context.Context, pending chat.Card, sent chat.Sent) {
	c := pending
	c.Ref, c.Key, c.SentAt = sent.Ref, "", sent.At
	s.persist(ctx, func(ctx context.Context) error {
		ctx = context.WithoutCancel(ctx)
		if err := s.learnName(ctx, c.Ref.Chat, c.To); err != nil {
			return err
		}
		s.editing.Lock()
		defer s.editing.Unlock()
		others, err := s.cardsIn(ctx, c.To, c.Question)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(others, func(other chat.Card) bool { return other.Ref == c.Ref }) { // adopted meanwhile
			return s.store.DeleteCard(ctx, s.traits.Name, pending.Ref)
		}
		c.Copy = slices.ContainsFunc(others, showing)
		return s.store.SaveCard(ctx, s.traits.Name, c, pending.Ref)
	})
	s.repaint(c, "") // its question may have changed while it had no card to show that
}

// failed drops the pending card, unless this attempt or one that it repeats may have posted it.
func (s *cardSend) failed(ctx context.Context, pending chat.Card, repeat bool, err error) error {
	if mayHavePosted(err) {
		s.search(pending)
		return s.limitTwins(&s.twins, err)
	}
	if !repeat {
		s.persist(ctx, func(ctx context.Context) error { return s.store.DeleteCard(ctx, s.traits.Name, pending.Ref) })
	}
	if chat.FailureOf(err).Class == chat.Rejected && !s.bare {
		s.bare, s.key = true, digest(s.key, "bare")
		return outbox.ErrReplan
	}
	return err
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
func (b *Bot) awaitSending(ctx context.Context, chatID string) {
	name, known := b.nameOf(chatID, "")
	var underWay []chan struct{}
	b.mu.Lock()
	for to, done := range b.sending {
		if to == name || !known {
			underWay = append(underWay, done)
		}
	}
	b.mu.Unlock()
	deadline := time.Now().Add(sendingPatience)
	for _, done := range underWay {
		outbox.Sleep(ctx, time.Until(deadline), done)
	}
}
