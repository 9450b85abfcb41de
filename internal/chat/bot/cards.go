package bot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/card"
	"github.com/beckon/beckon/internal/notify"
)

func (b *Bot) cardsOf(ctx context.Context, questionID string) ([]chat.Card, error) {
	return b.store.Cards(ctx, chat.CardQuery{Platform: b.traits.Name, Question: questionID})
}

func (b *Bot) cardsIn(ctx context.Context, to, questionID string) ([]chat.Card, error) {
	cards, err := b.cardsOf(ctx, questionID)
	return slices.DeleteFunc(cards, func(c chat.Card) bool { return c.To != to }), err
}

func (b *Bot) unfinished(ctx context.Context) ([]chat.Card, error) {
	return b.store.Cards(ctx, chat.CardQuery{Platform: b.traits.Name, Unfinished: true})
}

func (b *Bot) card(ctx context.Context, ref chat.Ref) (c chat.Card, found bool, err error) {
	cards, err := b.store.Cards(ctx, chat.CardQuery{Platform: b.traits.Name, Ref: ref})
	if len(cards) == 0 || cards[0].Pending() {
		return chat.Card{}, false, err
	}
	return cards[0], true, err
}

// findCard looks for a card that somebody has seen, and so may be only just sent.
func (b *Bot) findCard(ctx context.Context, ref chat.Ref) (chat.Card, bool, error) {
	if c, found, err := b.card(ctx, ref); found || err != nil {
		return c, found, err
	}
	b.awaitSending(ctx, ref.Chat)
	return b.card(ctx, ref)
}

// showing reports whether a stored message is a card proper, and is known to have been posted.
func showing(c chat.Card) bool { return !c.Pending() && c.Role == chat.MainRole }

// editCard changes a stored card, and writes it only if that made a difference.
func (b *Bot) editCard(ctx context.Context, ref chat.Ref, edit func(*chat.Card)) (chat.Card, error) {
	return b.editWith(ctx, ref, edit, func(ctx context.Context, platform string, c chat.Card) error {
		return b.store.SaveCard(ctx, platform, c)
	})
}

func (b *Bot) editWith(ctx context.Context, ref chat.Ref, edit func(*chat.Card), save func(context.Context, string, chat.Card) error) (chat.Card, error) {
	b.editing.Lock()
	defer b.editing.Unlock()
	c, found, err := b.card(ctx, ref)
	if !found {
		return c, err
	}
	before := digest(c)
	if edit(&c); digest(c) == before {
		return c, nil
	}
	return c, save(ctx, b.traits.Name, c)
}

// keepErasable stores a message that holds some of a question's text and is never brought up to date.
func (b *Bot) keepErasable(ctx context.Context, c chat.Card, sent chat.Sent) {
	c.Ref, c.SentAt, c.ClosedAt = sent.Ref, sent.At, time.Now()
	b.persist(ctx, func(ctx context.Context) error { return b.store.SaveCard(ctx, b.traits.Name, c) })
	b.repaint(c, "") // which finishes it, or finds that its question has been erased meanwhile
}

// draw returns a stored card as it should look. It counts on the parts before
// it only while they are what would be sent now.
func (b *Bot) draw(q notify.Question, c chat.Card) card.Drawing {
	painter := b.painter()
	if c.Parts != "" {
		if d, ok := painter.DrawInParts(q, c); ok && digest(d.Parts) == c.Parts {
			return d
		}
	}
	return painter.Draw(q, c)
}

// digest returns 32 hex digits that stand for the values.
func digest(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // plain data always encodes
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// OpenChats implements [chat.Receiver].
func (b *Bot) OpenChats(ctx context.Context) (chats []chat.OpenChat, err error) {
	cards, err := b.unfinished(ctx)
	slices.SortFunc(cards, func(a, b chat.Card) int { return a.SentAt.Compare(b.SentAt) })
	seen := map[string]bool{}
	for _, c := range cards {
		if c.Pending() { // it may be showing, and have replies
			c.Ref.Chat, c.SentAt = b.chatNamed(c.To), c.SentAt.Add(-clockSlack)
		}
		if !c.Pending() && c.ClosedAt.IsZero() && !c.SentAt.IsZero() && !seen[c.Ref.Chat] {
			seen[c.Ref.Chat] = true
			since := c.SentAt
			if limit := time.Now().Add(-heardFor); since.Before(limit) {
				since = limit
			}
			chats = append(chats, chat.OpenChat{Chat: c.Ref.Chat, To: c.To, Since: since})
		}
	}
	return chats, err
}
