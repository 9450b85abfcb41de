package chat

import (
	"context"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// loadPage bounds the memory that a start with many open questions takes.
const loadPage = 256

// load takes up what an earlier run left: the open questions, and the cards
// that may be out of date. Settled history is never read.
func (b *Bot) load(ctx context.Context) error {
	query := inbox.Query{States: []question.State{question.Open}, Limit: loadPage}
	for {
		page, err := b.inbox.Select(ctx, query)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			break
		}
		for _, r := range page {
			if err := b.track(ctx, r); err != nil {
				return err
			}
			query.After = r.Seq
		}
	}
	cards, err := b.store.Cards(ctx, CardQuery{Platform: b.traits.Name, Unfinished: true})
	for _, card := range cards {
		if card.known() {
			b.repaint(card, "")
		} else if err := b.resume(ctx, card); err != nil {
			return err
		}
	}
	return err
}

// follow acts on each change after rev, and on the clock, until ctx ends.
func (b *Bot) follow(ctx context.Context, rev int64) {
	for ctx.Err() == nil {
		changed := b.inbox.Changed()
		b.persist(ctx, func(ctx context.Context) error { return b.catchUp(ctx, &rev) })

		released, graceEnds := b.agenda.release(b.inbox.Away)
		for _, it := range released {
			b.announce(it)
		}
		chats, remindAt := b.agenda.reminders()
		for _, to := range chats {
			b.remind(to)
		}
		var due <-chan time.Time
		if next := earlier(graceEnds, remindAt); !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-changed:
		case <-due:
		case <-b.woke:
		case <-ctx.Done():
		}
	}
}

func (b *Bot) catchUp(ctx context.Context, rev *int64) error {
	for {
		records, err := b.inbox.Changes(ctx, *rev)
		if len(records) == 0 {
			return err
		}
		for _, r := range records {
			if err := b.track(ctx, r); err != nil {
				return err
			}
			if r.Rev != r.Seq { // one that is new has no cards
				if err := b.refresh(ctx, r.ID); err != nil {
					return err
				}
			}
			*rev = r.Rev
		}
	}
}

func (b *Bot) refresh(ctx context.Context, questionID string) error {
	cards, err := b.cardsOf(ctx, questionID)
	for _, card := range cards {
		if card.known() {
			b.repaint(card, "")
		}
	}
	return err
}

// track brings the agenda in line with a question, and has cards sent that are due.
func (b *Bot) track(ctx context.Context, r inbox.Record) error {
	chats := b.policy.audienceOf(r.Question).chats
	if len(chats) == 0 {
		return nil
	}
	key, inTurn := r.ID, r.Blocking && r.Count > 1
	if inTurn {
		key = r.Holder + "/" + r.Ask
	}
	old, listed := b.agenda.get(key)
	if awaits(r.Question) && listed && old.index <= r.Index || !awaits(r.Question) && old.question != r.ID {
		return nil
	}
	if inTurn {
		siblings, err := b.inbox.Select(ctx, inbox.Query{Ask: r.Ask})
		if err != nil {
			return err
		}
		r = firstAwaiting(siblings, r)
	}
	for _, to := range old.chats {
		b.outbox.forget(to, cardJob(old))
	}
	if !awaits(r.Question) {
		b.agenda.remove(key)
		return nil
	}
	// Another machine's clock may be ahead. The monotonic one stands still in sleep.
	since := earlier(r.AskedAt, time.Now().Round(0))
	it := item{key: key, question: r.ID, machine: r.Agent.Machine, agent: r.AgentKey(), index: r.Index, seq: r.Seq, since: since, chats: chats}
	if held := b.agenda.put(it, r.OnScreen); !held {
		b.announce(it)
	}
	return nil
}

// firstAwaiting returns the first question of r's ask that waits for a person.
// If none does, it returns one that does not.
func firstAwaiting(siblings []inbox.Record, r inbox.Record) inbox.Record {
	slices.SortFunc(siblings, func(a, b inbox.Record) int { return a.Index - b.Index })
	for _, s := range siblings {
		if s.Holder == r.Holder && awaits(s.Question) {
			return s
		}
	}
	return inbox.Record{}
}
