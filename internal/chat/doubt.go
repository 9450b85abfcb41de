package chat

import (
	"context"
	"slices"
	"time"
)

// A doubt is the Card that is stored before each send. The card proper takes its
// place, and a refusal deletes it. One that stays, after a crash or a send with
// no verdict, stands for a message that may be showing and has to be settled too.

// resume takes up a doubt that an earlier run left.
func (b *Bot) resume(ctx context.Context, doubt Card) error {
	r, found, err := b.record(ctx, doubt.Question)
	if !found {
		return err
	}
	if _, searchable := b.platform.(Finder); !searchable && !b.keyLives(doubt) {
		return b.closeDoubt(ctx, doubt)
	}
	b.search(doubt)
	// The send may be the first to arrive, so the question must still belong in that chat.
	if slices.Contains(b.policy.audienceOf(r.Question).chats, doubt.To) && (!awaits(r.Question) || b.traits.KeyLife > 0) {
		s := &cardSend{Bot: b, to: doubt.To, question: doubt.Question, key: doubt.Key, bare: doubt.Bare}
		b.outbox.add(SendCall, doubt.To, job{key: "doubt " + doubt.Ref.ID, plan: s.plan})
	}
	return nil
}

// keyLives reports whether sending a doubt's key again would post nothing new.
func (b *Bot) keyLives(doubt Card) bool {
	return b.traits.KeyLife > 0 && time.Since(doubt.SentAt) < b.traits.KeyLife
}

// closeDoubt gives up looking for a doubt's message. If it turns up, it is still adopted.
func (b *Bot) closeDoubt(ctx context.Context, doubt Card) error {
	doubt.Finished = true
	return b.store.SaveCard(ctx, b.traits.Name, doubt)
}

// search has the chat's history searched for a doubt's message, if that can be done.
func (b *Bot) search(doubt Card) {
	finder, searchable := b.platform.(Finder)
	chat := b.chatNamed(doubt.To)
	if !searchable || chat == "" || doubt.Finished {
		return
	}
	call := func(ctx context.Context) error {
		cards, err := finder.Find(ctx, chat, doubt.Question, doubt.SentAt)
		if failureOf(err).Class == Permanent {
			b.log.Warn("cannot look for a card that may have been sent", "question", doubt.Question, "error", err)
		} else if err != nil {
			return err
		}
		for _, card := range cards {
			if err := b.Sighted(ctx, card, doubt.Question); err != nil {
				return err
			}
		}
		return b.closeDoubt(ctx, doubt)
	}
	b.outbox.add(FindCall, doubt.To, job{key: doubt.Ref.ID, plan: func(context.Context) (func(context.Context) error, error) { return call, nil }})
}
