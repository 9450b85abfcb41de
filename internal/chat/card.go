package chat

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// Card is what is stored of one message that shows a question.
type Card struct {
	Ref      Ref       `json:"ref"`
	Key      string    `json:"key,omitempty"` // a doubt's Outgoing.Key
	To       string    `json:"to"`
	Question string    `json:"question"`
	SentAt   time.Time `json:"sent_at"` // by the platform's clock; a doubt's is by ours

	Painted string `json:"painted"`        // the digest of the view that it shows; empty if unknown
	Whole   bool   `json:"whole"`          // that view had all that an Allow rests on
	Bare    bool   `json:"bare,omitempty"` // the platform rejected the agent's words

	Ticks []int `json:"ticks,omitempty"`
	Queue bool  `json:"queue,omitempty"`

	Copy    bool           `json:"copy,omitempty"`    // another card in its chat came first
	Alerted question.State `json:"alerted,omitempty"` // the last failure that got a message of its own

	ClosedAt time.Time `json:"closed_at,omitzero"` // when it stopped taking answers
	Finished bool      `json:"finished,omitempty"` // a restart need not look at it
}

// known reports whether the card's message has an id. If not, the card is a doubt.
func (c Card) known() bool { return c.Ref.Chat != "" }

// CardQuery selects a platform's cards, by the first of its other fields that is set.
type CardQuery struct {
	Platform   string
	Question   string
	Unfinished bool
	// Ref names one card. With OpenSince, it names only a chat, and selects up to
	// Limit of the cards there that had not closed by then, the open ones first.
	// Doubts are in the chat with no name, and never close.
	Ref       Ref
	OpenSince time.Time
	Limit     int
}

// Store is the storage that a Bot needs. It deletes a question's cards with the question.
type Store interface {
	Cards(ctx context.Context, q CardQuery) ([]Card, error)
	// SaveCard stores a card and, in the same commit, deletes those that it replaces.
	SaveCard(ctx context.Context, platform string, c Card, replaces ...Ref) error
	DeleteCard(ctx context.Context, platform string, card Ref) error
	// Heard reports whether a message has been acted on.
	Heard(ctx context.Context, platform string, message Ref) (bool, error)
	// SaveHeard records that it has, and forgets the messages heard before the cutoff.
	SaveHeard(ctx context.Context, platform string, message Ref, cutoff time.Time) error
	Settings(ctx context.Context, prefix string) (map[string]string, error)
	SetSetting(ctx context.Context, key, value string) error
}

func (b *Bot) cardsOf(ctx context.Context, questionID string) ([]Card, error) {
	return b.store.Cards(ctx, CardQuery{Platform: b.traits.Name, Question: questionID})
}

func (b *Bot) cardsIn(ctx context.Context, to, questionID string) ([]Card, error) {
	cards, err := b.cardsOf(ctx, questionID)
	return slices.DeleteFunc(cards, func(c Card) bool { return c.To != to }), err
}

func (b *Bot) card(ctx context.Context, ref Ref) (card Card, found bool, err error) {
	cards, err := b.store.Cards(ctx, CardQuery{Platform: b.traits.Name, Ref: ref})
	if len(cards) == 0 || !cards[0].known() {
		return Card{}, false, err
	}
	return cards[0], true, err
}

// editCard changes a stored card, and writes it only if that made a difference.
func (b *Bot) editCard(ctx context.Context, ref Ref, edit func(*Card)) (Card, error) {
	b.editing.Lock()
	defer b.editing.Unlock()
	card, found, err := b.card(ctx, ref)
	if !found {
		return card, err
	}
	before := digest(card)
	if edit(&card); digest(card) == before {
		return card, nil
	}
	return card, b.store.SaveCard(ctx, b.traits.Name, card)
}

// digest returns 32 hex digits that stand for the values.
func digest(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // plain data always encodes
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// awaits reports whether a question waits for a person. On a hub, one whose
// answer is on its way to its machine is still open, but does not.
func awaits(q question.Question) bool {
	return q.State == question.Open && (len(q.Can) > 0 || q.Secret)
}

// closing returns when a question stopped waiting for a person, and whose
// answer ended the wait. The time is zero if it still waits.
func closing(q inbox.Record) (at time.Time, by string) {
	if awaits(q.Question) {
		return time.Time{}, ""
	}
	last := question.Event{At: q.UpdatedAt}
	for _, last = range q.History {
		if last.State != question.Open {
			break
		}
	}
	if q.Answer != nil {
		last.By = q.Answer.By
	} else if q.Copy != nil && q.Copy.Proposal != nil {
		last.By = q.Copy.Proposal.Answer.By
	}
	return last.At, last.By
}

// failed reports whether an answer did not, or may not, reach its agent.
func failed(s question.State) bool { return s == question.Undelivered || s == question.Unconfirmed }

// owesAlert reports whether the card's chat has yet to be told that the answer failed.
func (c Card) owesAlert(s question.State) bool { return failed(s) && !c.Copy && c.Alerted != s }
