package bot

import (
	"context"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/card"
	"github.com/beckon/beckon/internal/chat/outbox"
	"github.com/beckon/beckon/internal/notify"
)

// lateFor is how long a platform may take to carry out a repaint that got no verdict.
const lateFor = time.Minute

// refresh has a question's cards brought up to date.
func (b *Bot) refresh(ctx context.Context, questionID string) error {
	cards, err := b.cardsOf(ctx, questionID)
	for _, c := range cards {
		if !c.Pending() {
			b.repaint(c, "")
		} else if err := b.closePending(ctx, c); err != nil {
			return err
		}
	}
	return err
}

// review takes up every card that may be out of date.
func (b *Bot) review(ctx context.Context) error {
	cards, err := b.unfinished(ctx)
	for _, c := range cards {
		var err error
		switch {
		case c.Pending():
			err = b.resume(ctx, c)
		case c.Parts != "": // its parts too may no longer be for this chat
			err = b.refresh(ctx, c.Question)
		default:
			b.repaint(c, "")
		}
		if err != nil {
			return err
		}
	}
	b.outbox.RetryNow() // a new configuration may be the fix that something waits for
	return err
}

// repaint has a card brought up to date, if it is not. Flashed is the digest of
// a view that the response to a click carried, which may or may not be showing.
func (b *Bot) repaint(c chat.Card, flashed string) {
	ref := c.Ref
	b.outbox.Add(chat.RepaintCall, c.To, outbox.Job{
		Key: ref.Chat + " " + ref.ID + " " + flashed, Keep: true,
		Plan: func(ctx context.Context) (outbox.Step, error) { return b.planRepaint(ctx, ref, flashed) },
	})
}

// painting is what a stored message should show.
type painting struct {
	card.Drawing
	digest string
	q      notify.Question
}

func (b *Bot) planRepaint(ctx context.Context, ref chat.Ref, flashed string) (outbox.Step, error) {
	c, found, err := b.card(ctx, ref)
	if !found || b.justClicked(ref) || b.retired.Load() {
		return nil, err
	}
	q, found, err := b.gate.Get(ctx, c.Question, c.To)
	switch {
	case !found:
		return nil, err
	case c.Role != chat.MainRole && !q.Forgotten && q.Sight != notify.Withheld && (c.Role != chat.PartRole || q.Sight == notify.Shown):
		_, err := b.editCard(ctx, ref, func(c *chat.Card) { c.Finished = true })
		return nil, err
	case b.traits.RepaintsOnce && q.State.Waiting() && q.Sight != notify.Withheld && owedAlert(c, q) == noAlert:
		return nil, nil
	}
	p := painting{Drawing: b.draw(q, c), q: q}
	p.digest = digest(p.View)
	overwritten := c.Late != "" && c.Late != p.digest && !time.Now().Before(c.LateUntil)
	if p.digest == c.Painted && (flashed == "" || flashed == p.digest) && !overwritten {
		p.Whole = c.Whole
		return nil, b.notePainted(ctx, ref, p, time.Now())
	}
	return func(ctx context.Context) error { return b.paint(ctx, c, p) }, nil
}

func (b *Bot) paint(ctx context.Context, c chat.Card, p painting) error {
	// From here until the verdict, which a crash may keep from coming, nobody knows what the card shows.
	unknown := func(c *chat.Card) { c.Painted, c.Whole, c.Finished = "", c.Whole && p.Whole, false }
	if _, err := b.editWith(ctx, c.Ref, unknown, b.store.NoteCard); err != nil {
		return err
	}
	began := time.Now()
	timed, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := b.platform.Repaint(timed, c.Ref, p.View)
	switch failure := chat.FailureOf(err); {
	case err == nil:
		return b.notePainted(ctx, c.Ref, p, began)
	case mayHavePosted(err):
		b.noteLate(ctx, c.Ref, p.digest)
	case failure.Class == chat.TryAgain:
	case failure.Class == chat.Rejected && !c.Bare:
		if _, err := b.editCard(ctx, c.Ref, func(c *chat.Card) { c.Bare = true }); err != nil {
			return err
		}
		return outbox.ErrReplan
	case failure.Class == chat.Permanent && (failure.Fix != "" || failure.After > 0) && b.getsQuestions(c.To): // it waits for the fix
	default:
		b.log.Warn("cannot repaint a card", "question", c.Question, "error", err)
		p.Whole = p.Whole && c.Whole
		return b.notePainted(ctx, c.Ref, p, began)
	}
	return err
}

// noteLate stores that a view may yet land on top of a newer one.
func (b *Bot) noteLate(ctx context.Context, ref chat.Ref, painted string) {
	b.persist(ctx, func(ctx context.Context) error {
		_, err := b.editCard(ctx, ref, func(c *chat.Card) {
			if c.Late != "" && c.Late != painted {
				painted = "several"
			}
			c.Late, c.LateUntil = painted, time.Now().Add(lateFor)
		})
		return err
	})
}

// notePainted stores that a card has shown a painting since the given time, and needs no other until its question changes.
func (b *Bot) notePainted(ctx context.Context, ref chat.Ref, p painting, since time.Time) error {
	c, err := b.editCard(ctx, ref, func(c *chat.Card) {
		if !since.Before(c.LateUntil) {
			c.Late, c.LateUntil = "", time.Time{}
		}
		c.Painted, c.Whole, c.ClosedAt = p.digest, p.Whole, p.q.ClosedAt
		if p.q.Overruled.Code == "" { // so that the next answer's fate is told, even if it is the same
			c.Overruled = ""
		}
		c.Finished = (p.q.State.Final() || p.q.Erased) && owedAlert(*c, p.q) == noAlert && (c.Late == "" || c.Late == p.digest)
	})
	if err != nil || c.Question == "" {
		return err
	}
	if c.Late != "" && c.Late != p.digest {
		time.AfterFunc(time.Until(c.LateUntil), func() { b.repaint(c, "") })
	}
	if owedAlert(c, p.q) != noAlert {
		b.alert(c)
	}
	return nil
}

// holdRepaints keeps a card from being repainted while a click on it is being
// answered, and for the platform's lag after the returned function is called.
func (b *Bot) holdRepaints(c chat.Card) (responded func(flashed string)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.clicked[c.Ref]++
	return func(flashed string) {
		time.AfterFunc(b.traits.RepaintLag, func() {
			b.mu.Lock()
			if b.clicked[c.Ref]--; b.clicked[c.Ref] == 0 {
				delete(b.clicked, c.Ref)
			}
			b.mu.Unlock()
			b.repaint(c, flashed)
		})
	}
}

func (b *Bot) justClicked(ref chat.Ref) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.clicked[ref] > 0
}
