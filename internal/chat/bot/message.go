package bot

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/card"
	"github.com/beckon/beckon/question"
)

const (
	// heardFor is how long a message's id is kept. No platform redelivers after
	// a day; an older message, which only a search of history finds, is ignored.
	heardFor = 7 * 24 * time.Hour
	// clockSlack allows for a platform's clock being coarse, or not quite ours.
	clockSlack = 2 * time.Second
)

// Message implements [chat.Receiver].
func (b *Bot) Message(ctx context.Context, m chat.Message) error {
	trusted := b.mayAnswerSome(m.User)
	addressed := m.Direct || m.Mention || m.Command || trusted && readCommand(m).needsNoMention()
	empty := strings.TrimSpace(m.Text) == "" && m.Omits == chat.NoContent && !m.Command
	if empty || !addressed && m.Quotes == "" || m.Ref.ID != "" && time.Since(m.At) > heardFor {
		return nil
	}
	b.hearing.Lock()
	defer b.hearing.Unlock()
	if m.Ref.ID != "" {
		if heard, err := b.store.Heard(ctx, b.traits.Name, m.Ref); heard || err != nil {
			return err
		}
	}
	quoted, err := b.quotedCard(ctx, m)
	if err != nil || quoted == nil && !addressed { // people talking among themselves
		return err
	}
	switch {
	case trusted:
		// The answer is stored first, so a crash in between repeats it and loses nothing.
		err = b.hear(ctx, m, quoted)
	case b.strangers.Allow():
		b.say(m, whyStranger.Fill(chat.Line(m.User, 60)))
	default:
		return nil
	}
	if err != nil || m.Ref.ID == "" {
		return err
	}
	return b.store.SaveHeard(ctx, b.traits.Name, m.Ref, time.Now().Add(-heardFor))
}

// quotedCard returns the card that a message quotes, if any. A part of a long text stands for its card.
func (b *Bot) quotedCard(ctx context.Context, m chat.Message) (*chat.Card, error) {
	if m.Quotes == "" {
		return nil, nil
	}
	c, found, err := b.findCard(ctx, chat.Ref{Chat: m.Ref.Chat, ID: m.Quotes})
	if !found {
		return nil, err
	}
	if c.Role == chat.MainRole {
		return &c, nil
	}
	cards, err := b.cardsIn(ctx, c.To, c.Question)
	if i := slices.IndexFunc(cards, func(c chat.Card) bool { return showing(c) && c.SentAt.Before(m.At) }); i >= 0 {
		return &cards[i], nil
	}
	return nil, err
}

func (b *Bot) hear(ctx context.Context, m chat.Message, quoted *chat.Card) error {
	b.called(m.User, m.Name)
	if quoted == nil { // a command, or a reply that is judged by what waits
		b.schedule.Sync(ctx)
	}
	if m.Direct && !m.Command { // a command can be given in a direct chat with somebody else
		if err := b.learnName(ctx, m.Ref.Chat, b.chatOf(m)); err != nil {
			return err
		}
	}
	switch command := readCommand(m); {
	case m.Edited:
		b.say(m, whyEdited)
	case m.Omits != chat.NoContent:
		b.say(m, whyNotText(m.Omits))
	case command.given && (quoted == nil || command.isOurs()): // to a card, "/tmp" may well be the answer
		return b.obey(ctx, m, command, quoted)
	case quoted != nil:
		return b.answerTyped(ctx, m, *quoted, question.Reply{Typed: m.Text})
	case m.Quotes != "":
		b.say(m, whyNoCard)
	default:
		c, why, err := b.onlyCard(ctx, m)
		if c != nil {
			return b.answerTyped(ctx, m, *c, question.Reply{Typed: m.Text})
		}
		b.say(m, why)
		return err
	}
	return nil
}

// answerTyped passes on a message as a card's answer. Reply is what it says: typed text, or a denial.
func (b *Bot) answerTyped(ctx context.Context, m chat.Message, c chat.Card, reply question.Reply) error {
	q, found, err := b.gate.Get(ctx, c.Question, c.To)
	why, ok := mayAnswer(m.User, q)
	switch {
	case err != nil:
		return err
	case !found:
		why = whyGone
	case !ok:
		b.say(m, why)
		return nil
	case reply.Typed == "" && !q.Kind.Permits().WholeView:
		why = whyNoDeny
	default:
		for i := range min(len(q.Options), question.AllowWider) { // the inbox knows Beckon's own labels only in English
			if label, own := card.OwnLabel(q, i); own && strings.TrimSpace(reply.Typed) == label.Zh {
				reply.Options, reply.Typed = []int{i}, ""
			}
		}
		if numberer, ok := b.platform.(chat.Numberer); ok && reply.Typed != "" {
			reply.Numbered = numberer.PrintsNumbers(b.draw(q, c).View)
		}
		reply.Queue, reply.By, reply.ByName, reply.Key = c.Queue, b.person(m.User), b.called(m.User, m.Name), replyKey(m)
		if q, why, err = b.answer(ctx, c, q, reply, m.At); err != nil {
			return err
		}
	}
	if why.En != "" && q.Kind.Permits().Stop && !q.Waits && reply.Typed != "" {
		b.giveBack(c.To, m.Ref, reply.Typed)
	} else {
		b.say(m, why)
	}
	return nil
}

func replyKey(m chat.Message) string { return m.Ref.Chat + " " + m.Ref.ID }

// chatOf returns the name of the chat that a message came in.
func (b *Bot) chatOf(m chat.Message) string {
	user := ""
	if m.Direct {
		user = m.User
	}
	to, _ := b.nameOf(m.Ref.Chat, user)
	return to
}
