package bot

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/card"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/question"
)

func refuse(why chat.Text) chat.Outcome { return chat.Outcome{Toast: why.Shorten(200), Refused: true} }

// Click implements [chat.Receiver].
func (b *Bot) Click(ctx context.Context, click chat.Click) chat.Outcome {
	if b.traits.Anonymous { // the configuration calls whoever reads such a chat by the chat's name
		click.User = click.Card.Chat
	}
	outcome, err := b.click(ctx, click)
	if err != nil {
		b.log.Error("cannot take a click", "error", err)
		return refuse(whyBroken)
	}
	return outcome
}

func (b *Bot) click(ctx context.Context, click chat.Click) (chat.Outcome, error) {
	switch {
	case !b.mayAnswerSome(click.User):
		return refuse(whyStranger.Fill(chat.Line(click.User, 60))), nil
	case click.Action.Question == "":
		return refuse(whyUnreadable), nil
	case click.Action.Verb == chat.Show:
		return b.clickShow(ctx, click)
	}
	c, found, err := b.findCard(ctx, click.Card)
	if err == nil && !found {
		c, found, err = b.adopt(ctx, chat.Sent{Ref: click.Card}, click.Action.Question, click.User)
	}
	if err != nil {
		return chat.Outcome{}, err
	}
	if !found || c.Question != click.Action.Question || c.Role != chat.MainRole {
		return b.clickOnNoCard(ctx, click)
	}
	if b.traits.RepaintLag == 0 {
		outcome, _, err := b.clickCard(ctx, click, &c)
		return outcome, err
	}

	var flashed string
	responded := b.holdRepaints(c)
	defer func() { responded(flashed) }()
	outcome, q, err := b.clickCard(ctx, click, &c)
	if q.ID != "" && (!outcome.Refused || !q.Waits) { // redrawing a live card would empty its form
		view := b.draw(q, c).View
		outcome.Card, flashed = &view, digest(view)
	}
	return outcome, err
}

func (b *Bot) clickOnNoCard(ctx context.Context, click chat.Click) (chat.Outcome, error) {
	if _, found, err := b.gate.Get(ctx, click.Action.Question, ""); found || err != nil {
		return refuse(whyNoCard), err
	}
	b.Rival("a click came for a question that this daemon does not know")
	return refuse(whyUnknown), nil
}

func (b *Bot) clickShow(ctx context.Context, click chat.Click) (chat.Outcome, error) {
	to, _ := b.nameOf(click.Card.Chat, click.User) // a list may be the first message in a direct chat
	q, found, err := b.gate.Get(ctx, click.Action.Question, to)
	if !found { // a list outlives the turns on it
		return refuse(whyGone), err
	}
	if why, ok := mayAnswer(click.User, q); !ok {
		return refuse(why), nil
	}
	if !q.Waits {
		return refuse(card.Closed(q)), nil
	}
	b.showAgain(to, q.ID, click.ID)
	return chat.Outcome{Toast: toastShown}, nil
}

// mayAnswer applies the configuration as it is now, whatever it was when the card was drawn.
func mayAnswer(user string, q notify.Question) (why chat.Text, ok bool) {
	switch {
	case q.Sight == notify.Withheld:
		return whyNotHere, false
	case !slices.Contains(q.Audience.People, user):
		return whyStranger.Fill(chat.Line(user, 60)), false
	}
	return chat.Text{}, true
}

// clickCard works one of a card's controls. It returns the question as it then stands, if that person may see it.
func (b *Bot) clickCard(ctx context.Context, click chat.Click, c *chat.Card) (chat.Outcome, notify.Question, error) {
	q, found, err := b.gate.Get(ctx, c.Question, c.To)
	if !found {
		return refuse(whyGone), q, err
	}
	if why, ok := mayAnswer(click.User, q); !ok {
		return refuse(why), notify.Question{}, nil
	}
	outcome, q, err := b.operate(ctx, click, c, q)
	if err == nil && outcome.Refused && q.Kind.Permits().Stop && !q.Waits && strings.TrimSpace(click.Text) != "" {
		b.giveBack(c.To, c.Ref, click.Text) // the repaint takes the field away
	}
	return outcome, q, err
}

func (b *Bot) operate(ctx context.Context, click chat.Click, c *chat.Card, q notify.Question) (chat.Outcome, notify.Question, error) {
	a, permits := click.Action, q.Kind.Permits()
	reply := question.Reply{Queue: a.Queue, By: b.person(click.User), ByName: b.called(click.User, click.Name), Key: click.ID}
	switch written := strings.TrimSpace(click.Text) != ""; {
	case permits.WholeView && (a.Verb == chat.Submit || a.Verb == chat.Choose && a.Option == question.Deny):
		reply.Options, reply.Text = []int{question.Deny}, click.Text
	case written && q.Waits && (a.Verb == chat.Skip || a.Verb == chat.Choose && (permits.WholeView || permits.Stop)):
		return refuse(whyFieldFilled), q, nil
	case a.Verb == chat.Choose:
		reply.Options, reply.Text = []int{a.Option}, click.Text
	case a.Verb == chat.Submit && b.traits.Forms:
		reply.Options, reply.Text = click.Options, click.Text
	case a.Verb == chat.Submit:
		reply.Options = c.Ticks
	case a.Verb == chat.Skip:
		reply.Skip = true
	case !q.Waits:
		return refuse(card.Closed(q)), q, nil
	default:
		outcome, err := b.adjust(ctx, a, c, q)
		return outcome, q, err
	}
	q, why, err := b.answer(ctx, *c, q, reply, click.At)
	if why.En != "" {
		return refuse(why), q, err
	}
	return chat.Outcome{Toast: toastTaken}, q, err
}

// adjust changes what a card holds before it is answered.
func (b *Bot) adjust(ctx context.Context, a chat.Action, c *chat.Card, q notify.Question) (_ chat.Outcome, err error) {
	var edit func(*chat.Card)
	switch {
	case a.Verb == chat.Timing && q.Accepts(question.CanQueue):
		edit = func(c *chat.Card) { c.Queue = a.Queue }
	case (a.Verb == chat.Tick || a.Verb == chat.Untick) && q.MultiSelect && 0 <= a.Option && a.Option < len(q.Options):
		edit = func(c *chat.Card) {
			if c.Ticks = slices.DeleteFunc(c.Ticks, func(i int) bool { return i == a.Option }); a.Verb == chat.Tick {
				c.Ticks = append(c.Ticks, a.Option)
			}
		}
	default:
		return refuse(whyUnreadable), nil
	}
	if *c, err = b.editCard(ctx, c.Ref, edit); err == nil {
		b.repaint(*c, "")
	}
	return chat.Outcome{}, err
}

// answer passes on a reply that was made on a card, or typed to it. It returns
// the question as it then stands and, if the reply was refused, why.
func (b *Bot) answer(ctx context.Context, c chat.Card, q notify.Question, reply question.Reply, sent time.Time) (notify.Question, chat.Text, error) {
	if reply.SawAll = c.Whole; !sent.IsZero() {
		sent = sent.Add(-clockSlack)
	}
	q, err := b.gate.Answer(ctx, q, c.To, reply, sent)
	if refusal, refused := errors.AsType[*question.Refusal](err); refused {
		return q, b.refusalText(refusal, q, reply), nil
	}
	return q, chat.Text{}, err
}

func (b *Bot) refusalText(r *question.Refusal, q notify.Question, reply question.Reply) chat.Text {
	switch {
	case !q.Waits:
		return card.Closed(q)
	case q.Sight != notify.Shown:
		return whyAnnounced
	case len(q.Can) == 0:
		return card.TerminalOnly(q)
	case r.Reason == question.Blank:
		return whyBlank
	case r.Reason == question.Unseen:
		return whyUnseen
	case r.Reason == question.Ambiguous:
		return whyAmbiguous
	case r.Reason == question.OverLimit:
		return whyTooLong
	case r.Reason == question.Invalid && q.Kind.Permits().WholeView && reply.Typed != "":
		return whyVerdict.Fill(b.traits.CommandPrefix)
	}
	return whyOther.Fill(chat.Line(r.Message, 160))
}
