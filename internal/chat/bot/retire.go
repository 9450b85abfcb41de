package bot

import (
	"context"
	"slices"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/card"
	"github.com/beckon/beckon/internal/chat/outbox"
)

// Retire repaints every card that still takes answers to say that Beckon has left,
// and has the bot send and repaint no more. It waits for the repaints until ctx
// ends, and returns how many worked and how many did not. A later bot revives the cards.
func (b *Bot) Retire(ctx context.Context) (closed, left int, err error) {
	b.retired.Store(true)
	select {
	case <-b.running:
	case <-ctx.Done():
		return 0, 0, ctx.Err()
	}
	cards, err := b.unfinished(ctx)
	cards = slices.DeleteFunc(cards, func(c chat.Card) bool { return !showing(c) || !c.ClosedAt.IsZero() })
	worked := make(chan bool, len(cards))
	for _, c := range cards {
		step := func(ctx context.Context) error {
			if _, err := b.editCard(ctx, c.Ref, func(c *chat.Card) { c.Painted = "" }); err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			err := b.platform.Repaint(ctx, c.Ref, card.Disconnected(c))
			if class := chat.FailureOf(err).Class; err == nil || class == chat.Permanent || class == chat.Rejected {
				worked <- err == nil
			}
			return err
		}
		b.outbox.Add(chat.RepaintCall, c.To, outbox.Job{
			Key: "retire " + c.Ref.Chat + " " + c.Ref.ID, Plan: func(context.Context) (outbox.Step, error) { return step, nil },
		})
	}
	for range cards {
		select {
		case ok := <-worked:
			if ok {
				closed++
			}
		case <-ctx.Done():
		}
	}
	return closed, len(cards) - closed, err
}
