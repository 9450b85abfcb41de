package chat

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/question"
)

const (
	// heardFor is how long a message's id is kept. No platform redelivers after
	// a day; an older message, which only a search of history finds, is ignored.
	heardFor = 7 * 24 * time.Hour
	// crossedFor is how long after a card closes a reply may still be meant for it.
	crossedFor = time.Minute
	// clockSlack allows for a platform's clock being coarse, or not quite ours.
	clockSlack = 2 * time.Second
	// recentCards bounds the search for the one open card. More than this is doubt enough.
	recentCards = 256
)

// Message implements [Receiver].
func (b *Bot) Message(ctx context.Context, m Message) error {
	addressed := m.Direct || m.Mention || b.policy.everyone[m.User] && isCommand(m.Text)
	if strings.TrimSpace(m.Text) == "" || !addressed && m.Quotes == "" || m.Ref.ID != "" && time.Since(m.At) > heardFor {
		return nil
	}
	b.hearing.Lock()
	defer b.hearing.Unlock()
	if m.Ref.ID != "" {
		if heard, err := b.store.Heard(ctx, b.traits.Name, m.Ref); heard || err != nil {
			return err
		}
	}
	var quoted *Card
	if m.Quotes != "" {
		card, found, err := b.findCard(ctx, Ref{m.Ref.Chat, m.Quotes})
		if err != nil || !found && !addressed { // people talking among themselves
			return err
		}
		if found {
			quoted = &card
		}
	}
	if !b.policy.everyone[m.User] && !b.strangers.Allow() {
		return nil
	}
	// The answer is stored first, so a crash in between repeats it and loses nothing.
	if err := b.hear(ctx, m, quoted); err != nil || m.Ref.ID == "" {
		return err
	}
	return b.store.SaveHeard(ctx, b.traits.Name, m.Ref, time.Now().Add(-heardFor))
}

func (b *Bot) hear(ctx context.Context, m Message, quoted *Card) error {
	if !b.policy.everyone[m.User] {
		b.say(m, whyStranger.f(line(m.User, 60)))
		return nil
	}
	if m.Direct {
		if err := b.learnName(ctx, m.Ref.Chat, b.chatOf(m)); err != nil {
			return err
		}
	}
	if obeyed, err := b.obey(ctx, m, quoted); obeyed || err != nil {
		return err
	}
	reply := question.Reply{Typed: m.Text}
	switch {
	case quoted != nil:
		return b.answerTyped(ctx, m, *quoted, reply)
	case m.Quotes != "":
		b.say(m, whyNoCard)
		return nil
	}
	card, why, err := b.onlyCard(ctx, m)
	if card != nil {
		return b.answerTyped(ctx, m, *card, reply)
	}
	b.say(m, why)
	return err
}

func (b *Bot) answerTyped(ctx context.Context, m Message, card Card, reply question.Reply) error {
	r, found, err := b.record(ctx, card.Question)
	if !found {
		return err
	}
	if why, ok := b.mayAnswer(m.User, card.To, r.Question); !ok {
		b.say(m, why)
		return nil
	}
	if reply.Typed == "" && !r.Kind.Grants() {
		b.say(m, whyNoDeny)
		return nil
	}
	for _, i := range []int{question.Allow, question.Deny} { // the inbox knows these labels only in English
		if r.Kind.Grants() && strings.TrimSpace(reply.Typed) == optionLabel(r.Question, i, nil).Zh {
			reply.Options, reply.Typed = []int{i}, ""
		}
	}
	reply.Queue, reply.By, reply.Key = card.Queue, b.person(m.User), replyKey(m)
	outcome, _, err := b.answer(ctx, card, r.Question, reply)
	if outcome.Refused && err == nil {
		b.say(m, outcome.Toast)
	}
	return err
}

func replyKey(m Message) string { return m.Ref.Chat + " " + m.Ref.ID }

// onlyCard returns the card that an unquoted message must be meant for. If there
// is any doubt it returns none, and what to tell the person.
func (b *Bot) onlyCard(ctx context.Context, m Message) (only *Card, why Text, err error) {
	b.awaitSending(ctx, m.Ref.Chat)
	since := earlier(m.At, time.Now()).Add(-crossedFor)
	cards, err := b.cardsSeen(ctx, m, since)
	if err != nil {
		return nil, Text{}, err
	}
	doubt := len(cards) >= recentCards
	for _, card := range cards {
		r, found, err := b.record(ctx, card.Question)
		closed, by := closing(r)
		switch {
		case err != nil:
			return nil, Text{}, err
		case !found:
		case r.ReplyKey == replyKey(m): // this very message, before a crash
			return nil, Text{}, nil
		case !awaits(r.Question):
			theirs := by == b.person(m.User) && closed.Before(m.At.Add(clockSlack))
			doubt = doubt || closed.After(since) && !theirs
		case only != nil && only.Question != r.ID || r.Kind != question.KindQuestion || card.Bare:
			return nil, whyQuote, nil
		case !card.known() && only == nil:
			return nil, whyQuote, nil
		case card.known() && (only == nil || later(card, *only, m.At)):
			only = &card
		}
	}
	switch {
	case only == nil:
		return nil, whyNoneOpen, nil
	case doubt || !only.SentAt.Before(m.At):
		return nil, whyQuote, nil
	}
	return only, Text{}, nil
}

// cardsSeen returns the cards of a message's chat that had not closed by since,
// and after them its doubts, which the person may be looking at just the same.
func (b *Bot) cardsSeen(ctx context.Context, m Message, since time.Time) ([]Card, error) {
	query := CardQuery{Platform: b.traits.Name, OpenSince: since, Limit: recentCards}
	doubts, err := b.store.Cards(ctx, query) // first, so that one which becomes a card meanwhile is not missed
	if err != nil {
		return nil, err
	}
	to := b.chatOf(m)
	query.Ref.Chat = m.Ref.Chat
	cards, err := b.store.Cards(ctx, query)
	return append(cards, slices.DeleteFunc(doubts, func(c Card) bool { return c.To != to })...), err
}

// later reports whether a, rather than b, is the last card of a question that came before t.
func later(a, b Card, t time.Time) bool {
	return a.SentAt.Before(t) && (!b.SentAt.Before(t) || a.SentAt.After(b.SentAt))
}

// chatOf returns the name of the chat that a message came in.
func (b *Bot) chatOf(m Message) string {
	user := ""
	if m.Direct {
		user = m.User
	}
	to, _ := b.nameOf(m.Ref.Chat, user)
	return to
}

func (b *Bot) say(m Message, text Text) {
	if text.En != "" {
		b.respond(m, func(context.Context) (*View, error) { return new(sentence(text)), nil })
	}
}

func (b *Bot) respond(m Message, compose func(context.Context) (*View, error)) {
	n := notice{to: b.chatOf(m), job: "reply " + rand.Text(), compose: func(ctx context.Context) (*View, any, error) {
		view, err := compose(ctx)
		return view, nil, err
	}}
	if m.Ref.ID != "" {
		n.replyTo = m.Ref
	}
	b.notify(n)
}

// OpenChats implements [Receiver].
func (b *Bot) OpenChats(ctx context.Context) (chats []OpenChat, err error) {
	cards, err := b.store.Cards(ctx, CardQuery{Platform: b.traits.Name, Unfinished: true})
	slices.SortFunc(cards, func(a, b Card) int { return a.SentAt.Compare(b.SentAt) })
	seen := map[string]bool{}
	for _, card := range cards {
		if !card.known() { // it may be showing, and have replies
			card.Ref.Chat, card.SentAt = b.chatNamed(card.To), card.SentAt.Add(-clockSlack)
		}
		if card.known() && card.ClosedAt.IsZero() && !card.SentAt.IsZero() && !seen[card.Ref.Chat] {
			seen[card.Ref.Chat] = true
			since := card.SentAt
			if limit := time.Now().Add(-heardFor); since.Before(limit) {
				since = limit
			}
			chats = append(chats, OpenChat{card.Ref.Chat, card.To, since})
		}
	}
	return chats, err
}
