package bot

import (
	"context"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/notify"
)

const (
	// crossedFor is how long after a card closes a reply may still be meant for it.
	crossedFor = time.Minute
	// recentCards bounds the search for the one open card. More than this is doubt enough.
	recentCards = 256
)

// candidates is what an unquoted message could be meant for.
type candidates struct {
	open      *chat.Card // the last card, before the message, of the first question that waits
	question  notify.Question
	several   bool            // another question waits too
	crossed   map[string]bool // the questions that closed just before, and not by this person's answer
	overtaken *chat.Card      // the card of one of those that is a turn
	continued time.Time       // when this person last gave a turn its prompt, if that was just before
	repeated  bool            // this very message has been taken, before a crash
}

// onlyCard returns the card that an unquoted message must be meant for. If there
// is any doubt it returns none, and what to tell the person.
func (b *Bot) onlyCard(ctx context.Context, m chat.Message) (only *chat.Card, why chat.Text, err error) {
	found, err := b.candidates(ctx, m)
	if err != nil || found.repeated {
		return nil, chat.Text{}, err
	}
	items, _ := b.schedule.Waiting(b.chatOf(m))
	listed := slices.ContainsFunc(items, func(it notify.Item) bool {
		return it.Question != found.question.ID &&
			(it.Listed || slices.Contains(b.lastListed(m), it.Question) || it.Told && found.question.Kind.Permits().Stop)
	})
	switch c := found.open; {
	case c == nil && listed:
		return nil, whyOnlyListed, nil
	case c == nil && len(found.crossed) == 1 && found.overtaken != nil:
		return found.overtaken, chat.Text{}, nil // which gives the message back
	case c == nil:
		return nil, whyNoneOpen, nil
	case found.several || listed:
		return nil, whyQuote.Fill(becauseSeveral), nil
	case !found.question.Kind.Permits().Text:
		return nil, whyQuote.Fill(becauseApproval), nil
	case c.Bare || c.Pending():
		return nil, whyQuote.Fill(becauseUnseen), nil
	case found.question.Kind.Permits().Stop && c.SentAt.Before(found.continued): // it may be the rest of that prompt
		return nil, whyQuote.Fill(becauseCrossed), nil
	case len(found.crossed) > 0:
		return nil, whyQuote.Fill(becauseCrossed), nil
	case !c.SentAt.Before(m.At):
		return nil, whyQuote.Fill(becauseNewer), nil
	}
	return found.open, chat.Text{}, nil
}

func (b *Bot) candidates(ctx context.Context, m chat.Message) (found candidates, err error) {
	b.awaitSending(ctx, m.Ref.Chat)
	since := time.Now().Add(-crossedFor)
	if m.At.Before(time.Now()) {
		since = m.At.Add(-crossedFor)
	}
	cards, err := b.cardsSeen(ctx, m, since)
	if err != nil {
		return found, err
	}
	found.several, found.crossed = len(cards) >= recentCards, map[string]bool{}
	for _, c := range cards {
		q, exists, err := b.gate.Get(ctx, c.Question, "")
		switch {
		case err != nil:
			return found, err
		case !exists:
		case q.ReplyKey == replyKey(m):
			return candidates{repeated: true}, nil
		case !q.Waits:
			theirs := q.ClosedBy == b.person(m.User) && q.ClosedAt.Before(m.At.Add(clockSlack))
			if theirs && q.ClosedAt.After(since) && q.Kind.Permits().Stop && !q.Erased {
				found.continued = q.ClosedAt
			}
			if !q.ClosedAt.After(since) || theirs {
				continue
			}
			if found.crossed[q.ID] = true; q.Kind.Permits().Stop {
				found.overtaken = &c
			}
		case found.open != nil && found.open.Question != c.Question:
			found.several = true
		case found.open == nil || !c.Pending() && later(c, *found.open, m.At):
			found.open, found.question = &c, q
		}
	}
	for _, id := range b.lastListed(m) { // these may have no card
		q, exists, err := b.gate.Get(ctx, id, "")
		if err != nil {
			return found, err
		}
		if exists && !q.Waits && q.ClosedAt.After(since) && q.ClosedBy != b.person(m.User) {
			found.crossed[id] = true
		}
	}
	return found, nil
}

// lastListed returns the questions that the last list in a message's chat has named.
func (b *Bot) lastListed(m chat.Message) []string {
	to := b.chatOf(m)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.named[to]
}

// cardsSeen returns the cards of a message's chat that had not closed by since,
// and after them its pending ones, which the person may be looking at just the same.
func (b *Bot) cardsSeen(ctx context.Context, m chat.Message, since time.Time) ([]chat.Card, error) {
	query := chat.CardQuery{Platform: b.traits.Name, OpenSince: since, Limit: recentCards}
	pending, err := b.store.Cards(ctx, query) // first, so that one which is sent meanwhile is not missed
	if err != nil {
		return nil, err
	}
	to := b.chatOf(m)
	query.Ref.Chat = m.Ref.Chat
	cards, err := b.store.Cards(ctx, query)
	return slices.DeleteFunc(append(cards, pending...), func(c chat.Card) bool {
		return c.Role != chat.MainRole || c.Pending() && c.To != to
	}), err
}

// later reports whether a, rather than b, is the last card of a question that came before t.
func later(a, b chat.Card, t time.Time) bool {
	return a.SentAt.Before(t) && (!b.SentAt.Before(t) || a.SentAt.After(b.SentAt))
}
