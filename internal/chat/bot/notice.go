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

// notice is a message that is never brought up to date.
type notice struct {
	to        string
	replyTo   chat.Ref
	replyPath string
	job       string // notices that say the same share it
	vital     bool   // a few copies are better than none, and it waits for a broken chat to work
	// compose returns the message as it should be now, or nil if it is not needed any more.
	compose func(context.Context) (*draft, error)
	sent    func(context.Context, chat.Sent) error // may be nil
}

type draft struct {
	chat.View
	identity any // tells it from others of the same job
	silent   bool
}

func (b *Bot) sendNotice(n notice) {
	twins, plainly := outbox.Twins{Limit: 1}, false
	if n.vital {
		twins.Limit = maxTwins
	}
	plan := func(ctx context.Context) (outbox.Step, error) {
		d, err := n.compose(ctx)
		if d == nil {
			return nil, err
		}
		view := d.View
		if plainly {
			view = chat.View{Summary: view.Title, Tone: view.Tone, Title: view.Title}
		}
		key := digest(b.traits.Name, n.to, n.job, d.identity, n.replyTo, plainly)
		m := chat.Outgoing{To: n.to, ReplyTo: n.replyTo, ReplyPath: n.replyPath, Key: key, View: view, Silent: d.silent}
		return func(ctx context.Context) error {
			sent, err := b.post(ctx, m)
			switch class := chat.FailureOf(err).Class; {
			case err == nil && n.sent != nil:
				b.persist(ctx, func(ctx context.Context) error { return n.sent(ctx, sent) })
			case mayHavePosted(err):
				return b.limitTwins(&twins, err)
			case class == chat.Permanent && (n.replyTo.ID != "" || n.replyPath != ""): // that message may be gone
				n.replyTo, n.replyPath = chat.Ref{}, ""
				return outbox.ErrReplan
			case class == chat.Rejected && !plainly && view.Title.En != "":
				plainly = true
				return outbox.ErrReplan
			}
			return err
		}, nil
	}
	b.outbox.Add(chat.SendCall, n.to, outbox.Job{Key: n.job, Keep: n.vital, Plan: plan})
}

// respond answers a message with a view that is composed when it is sent.
func (b *Bot) respond(m chat.Message, compose func(context.Context) (chat.View, error)) {
	n := notice{to: b.chatOf(m), replyPath: m.ReplyPath, job: "reply " + rand.Text()}
	n.compose = func(ctx context.Context) (*draft, error) {
		view, err := compose(ctx)
		if err != nil {
			return nil, err
		}
		return &draft{View: view}, nil
	}
	if m.Ref.ID != "" {
		n.replyTo = m.Ref
	}
	b.sendNotice(n)
}

func (b *Bot) say(m chat.Message, text chat.Text) {
	if text.En != "" {
		b.respond(m, func(context.Context) (chat.View, error) { return card.Sentence(text), nil })
	}
}

// giveBack tells a person that their prompt came after its turn had closed, and what it was.
func (b *Bot) giveBack(to string, replyTo chat.Ref, prompt string) {
	view := b.painter().Overtaken(b.gate.MaskText(prompt))
	b.sendNotice(notice{
		to: to, replyTo: replyTo, job: "overtaken " + rand.Text(), vital: true,
		compose: func(context.Context) (*draft, error) { return &draft{View: view}, nil },
	})
}

// alertKind is what a chat has yet to be told of an answer.
type alertKind int

const (
	noAlert        alertKind = iota
	failedAlert              // it did not, or may not, reach the agent
	overruledAlert           // it was taken here, and then did not count
)

func owedAlert(c chat.Card, q notify.Question) alertKind {
	switch {
	case c.Copy || q.Forgotten || q.Sight == notify.Withheld:
		return noAlert
	case q.Overruled.Code != "" && c.Overruled != digest(q.Overruled):
		return overruledAlert
	case (q.State == question.Undelivered || q.State == question.Unconfirmed) && !q.Erased && c.Alerted != q.State:
		return failedAlert
	}
	return noAlert
}

// alert tells a card's chat that its answer failed, since a repaint notifies nobody.
func (b *Bot) alert(c chat.Card) {
	var told func(*chat.Card)
	due := time.Now()
	b.sendNotice(notice{
		to: c.To, replyTo: c.Ref, job: "alert " + c.Question, vital: true,
		compose: func(ctx context.Context) (*draft, error) {
			c, found, err := b.card(ctx, c.Ref)
			if !found || !b.traits.Silent && b.gate.Quiet() { // the review at the end of quiet hours comes back to it
				return nil, err
			}
			q, found, err := b.gate.Get(ctx, c.Question, c.To)
			switch owed := owedAlert(c, q); {
			case !found || owed == noAlert:
				return nil, err
			case owed == overruledAlert:
				which := digest(q.Overruled)
				told = func(c *chat.Card) { c.Overruled = which }
				return &draft{b.painter().Overruled(q), due, q.Quiet}, nil
			}
			state := q.State
			told = func(c *chat.Card) { c.Alerted = state }
			return &draft{b.painter().Failed(q), state, q.Quiet}, nil
		},
		sent: func(ctx context.Context, sent chat.Sent) error {
			if _, err := b.editCard(ctx, c.Ref, told); err != nil {
				return err
			}
			b.keepErasable(ctx, chat.Card{Role: chat.AlertRole, To: c.To, Question: c.Question}, sent)
			b.repaint(c, "") // which finds that it is finished
			return nil
		},
	})
}

// sendList sends a chat one message about all that waits there.
func (b *Bot) sendList(to string, why notify.Occasion) {
	due := time.Now()
	b.sendNotice(notice{
		to: to, job: fmt.Sprint("list ", why), vital: why != notify.Reminder,
		compose: func(ctx context.Context) (*draft, error) {
			items := b.schedule.List(to, why)
			quiet := len(items) > 0 && !slices.ContainsFunc(items, func(it notify.Item) bool { return !it.Quiet })
			if b.retired.Load() || quiet && (!b.traits.Silent || why != notify.Left) { // another list comes when the quiet ends
				return nil, nil
			}
			if len(items) == 0 {
				return nil, b.schedule.Listed(ctx, to, why)
			}
			view, err := b.list(ctx, to, chat.Join(": ", occasionName(why), card.Waiting(items, 0)), items, 0)
			if err != nil {
				return nil, err
			}
			return &draft{view, due, quiet}, nil
		},
		sent: func(ctx context.Context, _ chat.Sent) error { return b.schedule.Listed(ctx, to, why) },
	})
}

// list names the first of a chat's items. Others wait that it is not shown.
func (b *Bot) list(ctx context.Context, to string, title chat.Text, items []notify.Item, others int) (chat.View, error) {
	var entries []card.Entry
	var named []string
	for _, it := range items[:min(len(items), card.MaxListed)] {
		named = append(named, it.Question)
		q, found, err := b.gate.Get(ctx, it.Question, to)
		if err != nil {
			return chat.View{}, err
		}
		if found {
			entries = append(entries, card.EntryOf(q))
		}
	}
	b.mu.Lock()
	b.named[to] = named
	b.mu.Unlock()
	return b.painter().List(title, entries, len(items), others), nil
}
