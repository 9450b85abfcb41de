package chat

import (
	"context"
	"time"

	"github.com/beckon/beckon/internal/inbox"
)

// repaint has a card brought up to date, if it is not. Flashed is the digest of
// a view that the response to a click carried, which may or may not be showing.
func (b *Bot) repaint(card Card, flashed string) {
	ref := card.Ref
	b.outbox.add(RepaintCall, card.To, job{
		key: ref.Chat + " " + ref.ID + " " + flashed, keep: true,
		plan: func(ctx context.Context) (func(context.Context) error, error) {
			return b.planRepaint(ctx, ref, flashed)
		},
	})
}

func (b *Bot) planRepaint(ctx context.Context, ref Ref, flashed string) (func(context.Context) error, error) {
	card, found, err := b.card(ctx, ref)
	if !found {
		return nil, err
	}
	r, found, err := b.record(ctx, card.Question)
	if !found || b.justClicked(ref) {
		return nil, err
	}
	view, whole := b.draw(r.Question, card)
	painted := digest(view)
	if painted == card.Painted && (flashed == "" || flashed == painted) {
		return nil, b.notePainted(ctx, ref, r, painted, card.Whole)
	}
	if card.Finished { // a late note; a restart must not lose it
		if _, err := b.editCard(ctx, ref, func(c *Card) { c.Finished = false }); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context) error {
		timed, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		err := b.platform.Repaint(timed, ref, view)
		switch class := failureOf(err).Class; {
		case err == nil:
			return b.notePainted(ctx, ref, r, painted, whole)
		case class == Rejected && !card.Bare:
			if _, err := b.editCard(ctx, ref, func(c *Card) { c.Bare = true }); err != nil {
				return err
			}
			return errReplan
		case class == Permanent && failureOf(err).Fix != "" && b.policy.chats[card.To]: // it waits for the fix
		case class == Rejected || class == Permanent:
			b.log.Warn("cannot repaint a card", "question", r.ID, "error", err)
			return b.notePainted(ctx, ref, r, painted, whole && card.Whole)
		}
		return err
	}, nil
}

// notePainted stores that a card needs no repaint until q changes.
func (b *Bot) notePainted(ctx context.Context, ref Ref, q inbox.Record, painted string, whole bool) error {
	card, err := b.editCard(ctx, ref, func(c *Card) {
		c.Painted, c.Whole, c.Finished = painted, whole, q.State.Final() && !c.owesAlert(q.State)
		c.ClosedAt, _ = closing(q)
	})
	if err == nil && card.Question != "" && card.owesAlert(q.State) {
		b.alert(card)
	}
	return err
}

// holdRepaints keeps a card from being repainted while a click on it is being
// answered, and for the platform's lag after the returned function is called.
func (b *Bot) holdRepaints(card Card) (responded func(flashed string)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.clicked[card.Ref]++
	return func(flashed string) {
		time.AfterFunc(b.traits.RepaintLag, func() {
			b.mu.Lock()
			if b.clicked[card.Ref]--; b.clicked[card.Ref] == 0 {
				delete(b.clicked, card.Ref)
			}
			b.mu.Unlock()
			b.repaint(card, flashed)
		})
	}
}

func (b *Bot) justClicked(ref Ref) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.clicked[ref] > 0
}
