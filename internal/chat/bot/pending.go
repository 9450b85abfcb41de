package bot

import (
	"context"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/outbox"
	"github.com/beckon/beckon/question"
)

// resume takes up a pending card: a message that may be showing, and has to be settled too.
func (b *Bot) resume(ctx context.Context, pending chat.Card) error {
	q, found, err := b.gate.Get(ctx, pending.Question, "")
	if !found {
		return err
	}
	if err := b.closePending(ctx, pending); err != nil {
		return err
	}
	if !b.findable(pending) {
		return b.giveUp(ctx, pending)
	}
	b.search(pending)
	if !q.Waits || b.traits.KeyLife > 0 {
		s := b.newCardSend(pending.To, pending.Question, pending.Key)
		s.bare = pending.Bare
		b.outbox.Add(chat.SendCall, pending.To, outbox.Job{Key: "pending " + pending.Ref.ID, Plan: s.plan})
	}
	return nil
}

// keyLives reports whether sending a pending card's key again would post nothing new.
func (b *Bot) keyLives(pending chat.Card) bool {
	return b.traits.KeyLife > 0 && time.Since(pending.SentAt) < b.traits.KeyLife
}

// giveUp stops looking for a pending card's message. If it turns up, it is still adopted.
func (b *Bot) giveUp(ctx context.Context, pending chat.Card) error {
	return b.editPending(ctx, pending.Ref, func(c *chat.Card) { c.Finished = true })
}

// closePending keeps a pending card whose question has closed from casting doubt on later replies.
func (b *Bot) closePending(ctx context.Context, pending chat.Card) error {
	q, found, err := b.gate.Get(ctx, pending.Question, "")
	if !found || q.State == question.Open || !pending.ClosedAt.IsZero() {
		return err
	}
	return b.editPending(ctx, pending.Ref, func(c *chat.Card) { c.ClosedAt, c.Finished = q.ClosedAt, c.Finished || !b.findable(*c) })
}

// editPending changes a pending card, unless its send has ended meanwhile.
func (b *Bot) editPending(ctx context.Context, ref chat.Ref, edit func(*chat.Card)) error {
	b.editing.Lock()
	defer b.editing.Unlock()
	cards, err := b.store.Cards(ctx, chat.CardQuery{Platform: b.traits.Name, Ref: ref})
	if len(cards) == 0 {
		return err
	}
	edit(&cards[0])
	return b.store.NoteCard(ctx, b.traits.Name, cards[0])
}

// findable reports whether there is still a way to learn a pending card's id.
func (b *Bot) findable(pending chat.Card) bool {
	_, searchable := b.platform.(chat.Finder)
	return searchable || b.keyLives(pending)
}

// search has the chat's history searched for a pending card's message, if that can be done.
func (b *Bot) search(pending chat.Card) {
	finder, searchable := b.platform.(chat.Finder)
	chatID := b.chatNamed(pending.To)
	if !searchable || chatID == "" || pending.Finished {
		return
	}
	step := func(ctx context.Context) error {
		cards, err := finder.Find(ctx, chatID, pending.Question, pending.SentAt)
		if chat.FailureOf(err).Class == chat.Permanent {
			b.log.Warn("cannot look for a card that may have been sent", "question", pending.Question, "error", err)
		} else if err != nil {
			return err
		}
		for _, sent := range cards {
			if err := b.Sighted(ctx, sent, pending.Question); err != nil {
				return err
			}
		}
		return b.giveUp(ctx, pending)
	}
	b.outbox.Add(chat.FindCall, pending.To, outbox.Job{Key: pending.Ref.ID, Plan: func(context.Context) (outbox.Step, error) { return step, nil }})
}

// Sighted implements [chat.Receiver].
func (b *Bot) Sighted(ctx context.Context, sent chat.Sent, questionID string) error {
	_, known, err := b.findCard(ctx, sent.Ref)
	if !known && err == nil {
		_, _, err = b.adopt(ctx, sent, questionID, "")
	}
	return err
}

// adopt takes an unknown message for a question's card, but only in a chat where
// one is pending. The user is who clicked on it, if that is how it came to light.
func (b *Bot) adopt(ctx context.Context, sent chat.Sent, questionID, user string) (chat.Card, bool, error) {
	b.editing.Lock()
	defer b.editing.Unlock()
	if c, found, err := b.card(ctx, sent.Ref); found || err != nil {
		return c, found, err
	}
	c := chat.Card{Ref: sent.Ref, Question: questionID, SentAt: sent.At}
	c.To, _ = b.nameOf(sent.Ref.Chat, user)
	cards, err := b.cardsIn(ctx, c.To, questionID)
	pending := slices.IndexFunc(cards, chat.Card.Pending)
	if c.Pending() || c.Ref.ID == "" || pending < 0 {
		return chat.Card{}, false, err
	}
	q, found, err := b.gate.Get(ctx, questionID, c.To)
	if !found {
		return chat.Card{}, false, err
	}
	c.Parts = cards[pending].Parts
	c.Whole = b.draw(q, c).Whole
	for _, other := range cards {
		if other.Role == chat.MainRole {
			c.Whole, c.Copy = c.Whole && other.Whole, c.Copy || showing(other)
		}
	}
	if err := b.store.SaveCard(ctx, b.traits.Name, c); err != nil {
		return chat.Card{}, false, err
	}
	if user == "" || b.traits.RepaintLag == 0 { // otherwise that follows the click's response
		b.repaint(c, "")
	}
	return c, true, nil
}
