package chat

import (
	"context"
	"errors"
	"slices"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

func refuse(why Text) Outcome { return Outcome{Toast: why, Refused: true} }

// Click implements [Receiver].
func (b *Bot) Click(ctx context.Context, c Click) Outcome {
	outcome, err := b.click(ctx, c)
	if err != nil {
		b.log.Error("cannot take a click", "error", err)
		return refuse(whyBroken)
	}
	return outcome
}

func (b *Bot) click(ctx context.Context, c Click) (Outcome, error) {
	switch {
	case !b.policy.everyone[c.User]:
		return refuse(whyStranger.f(line(c.User, 60))), nil
	case c.Action.Question == "":
		return refuse(whyUnreadable), nil
	}
	r, found, err := b.record(ctx, c.Action.Question)
	switch {
	case err != nil:
		return Outcome{}, err
	case !found:
		b.Rival("a click came for a question that this daemon does not know")
		return refuse(whyUnknown), nil
	case c.Action.Verb == Show:
		return b.clickShow(c, r.Question), nil
	}
	card, found, err := b.findCard(ctx, c.Card)
	if err == nil && !found {
		card, found, err = b.adopt(ctx, Sent{Ref: c.Card}, r, c.User)
	}
	if !found || card.Question != r.ID {
		return refuse(whyNoCard), err
	}
	if why, ok := b.mayAnswer(c.User, card.To, r.Question); !ok {
		return refuse(why), nil
	}
	if b.traits.RepaintLag == 0 {
		outcome, _, err := b.operate(ctx, c, &card, r.Question)
		return outcome, err
	}

	var flashed string
	responded := b.holdRepaints(card)
	defer func() { responded(flashed) }()
	outcome, q, err := b.operate(ctx, c, &card, r.Question)
	if !outcome.Refused || !awaits(q) { // redrawing a live card would empty its form
		view, _ := b.draw(q, card)
		outcome.Card, flashed = &view, digest(view)
	}
	return outcome, err
}

func (b *Bot) clickShow(c Click, q question.Question) Outcome {
	to, _ := b.nameOf(c.Card.Chat, "")
	if why, ok := b.mayAnswer(c.User, to, q); !ok {
		return refuse(why)
	}
	if !awaits(q) {
		return refuse(closedText(q))
	}
	b.showAgain(to, q.ID, c.ID)
	return Outcome{Toast: toastShown}
}

// mayAnswer applies the configuration as it is now, whatever it was when the card was drawn.
func (b *Bot) mayAnswer(user, to string, q question.Question) (why Text, ok bool) {
	switch a := b.policy.audienceOf(q); {
	case !slices.Contains(a.chats, to):
		return whyNotHere, false
	case !slices.Contains(a.people, user):
		return whyStranger.f(line(user, 60)), false
	}
	return Text{}, true
}

// operate works one of a card's controls, and returns the question as it then stands.
func (b *Bot) operate(ctx context.Context, c Click, card *Card, q question.Question) (Outcome, question.Question, error) {
	a := c.Action
	reply := question.Reply{Queue: a.Queue, By: b.person(c.User), Key: c.ID}
	switch {
	case a.Verb == Choose && q.Kind.Grants() && a.Option == question.Deny, a.Verb == Submit && q.Kind.Grants():
		reply.Options, reply.Text = []int{question.Deny}, c.Text
	case a.Verb == Choose:
		reply.Options = []int{a.Option}
	case a.Verb == Submit && b.traits.Forms:
		reply.Options, reply.Text = c.Options, c.Text
	case a.Verb == Submit:
		reply.Options = card.Ticks
	case a.Verb == Skip:
		reply.Skip = true
	case !awaits(q):
		return refuse(closedText(q)), q, nil
	default:
		outcome, err := b.adjust(ctx, a, card, q)
		return outcome, q, err
	}
	return b.answer(ctx, *card, q, reply)
}

// adjust changes what a card holds before it is answered.
func (b *Bot) adjust(ctx context.Context, a Action, card *Card, q question.Question) (_ Outcome, err error) {
	var edit func(*Card)
	switch {
	case a.Verb == Timing && q.Accepts(question.CanQueue):
		edit = func(c *Card) { c.Queue = a.Queue }
	case (a.Verb == Tick || a.Verb == Untick) && q.MultiSelect && 0 <= a.Option && a.Option < len(q.Options):
		edit = func(c *Card) {
			if c.Ticks = slices.DeleteFunc(c.Ticks, func(i int) bool { return i == a.Option }); a.Verb == Tick {
				c.Ticks = append(c.Ticks, a.Option)
			}
		}
	default:
		return refuse(whyUnreadable), nil
	}
	if *card, err = b.editCard(ctx, card.Ref, edit); err == nil {
		b.repaint(*card, "")
	}
	return Outcome{}, err
}

// answer gives the inbox a reply that was made on a card, or typed to it.
func (b *Bot) answer(ctx context.Context, card Card, q question.Question, reply question.Reply) (Outcome, question.Question, error) {
	reply.SawAll = card.Whole
	after, err := b.inbox.Answer(ctx, q.ID, reply)
	refusal, refused := errors.AsType[*question.Refusal](err)
	switch {
	case err == nil:
		return Outcome{Toast: toastTaken}, after, nil
	case !refused:
		return refuse(whyBroken), q, err
	case refusal.Question != nil:
		q = *refusal.Question
	case refusal.Reason == question.Invalid && q.Kind.Grants() && reply.Typed != "":
		return refuse(whyVerdict), q, nil
	}
	return refuse(refusalText(refusal, q)), q, nil
}

// findCard looks for a card that somebody has seen, and so may be only just sent.
func (b *Bot) findCard(ctx context.Context, ref Ref) (Card, bool, error) {
	if card, found, err := b.card(ctx, ref); found || err != nil {
		return card, found, err
	}
	b.awaitSending(ctx, ref.Chat)
	return b.card(ctx, ref)
}

// Sighted implements [Receiver].
func (b *Bot) Sighted(ctx context.Context, sent Sent, questionID string) error {
	_, known, err := b.findCard(ctx, sent.Ref)
	if known || err != nil {
		return err
	}
	r, found, err := b.record(ctx, questionID)
	if found {
		_, _, err = b.adopt(ctx, sent, r, "")
	}
	return err
}

// adopt takes an unknown message for a card of r, but only in a chat where its send is in doubt.
func (b *Bot) adopt(ctx context.Context, sent Sent, r inbox.Record, user string) (Card, bool, error) {
	b.editing.Lock()
	defer b.editing.Unlock()
	if card, found, err := b.card(ctx, sent.Ref); found || err != nil {
		return card, found, err
	}
	card := Card{Ref: sent.Ref, Question: r.ID, SentAt: sent.At}
	card.To, _ = b.nameOf(sent.Ref.Chat, user)
	cards, err := b.cardsIn(ctx, card.To, r.ID)
	if !card.known() || card.Ref.ID == "" || !slices.ContainsFunc(cards, func(c Card) bool { return !c.known() }) {
		return Card{}, false, err
	}
	_, card.Whole = b.draw(r.Question, card)
	for _, c := range cards {
		card.Whole, card.Copy = card.Whole && c.Whole, card.Copy || c.known()
	}
	if err := b.store.SaveCard(ctx, b.traits.Name, card); err != nil {
		return Card{}, false, err
	}
	if user == "" || b.traits.RepaintLag == 0 { // otherwise that follows the click's response
		b.repaint(card, "")
	}
	return card, true, nil
}
