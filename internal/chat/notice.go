package chat

import (
	"context"
	"time"

	"github.com/beckon/beckon/question"
)

// listed is how many questions a reminder or a list names: about one phone screen.
const listed = 10

// notice is a message that is never repainted.
type notice struct {
	to      string
	replyTo Ref
	job     string // notices that say the same share it
	twins   int    // how many copies are better than none
	// compose returns the message and what makes it unique, or no message if it is not needed any more.
	compose func(context.Context) (*View, any, error)
	sent    func(context.Context) error // may be nil
}

func (b *Bot) notify(n notice) {
	var doubts int
	var plainly bool
	plan := func(ctx context.Context) (func(context.Context) error, error) {
		view, identity, err := n.compose(ctx)
		if view == nil {
			return nil, err
		}
		if plainly {
			view = &View{Summary: view.Title, Tone: view.Tone, Title: view.Title}
		}
		m := Outgoing{To: n.to, ReplyTo: n.replyTo, Key: digest(b.traits.Name, n.to, n.job, identity, n.replyTo, plainly), View: *view}
		return func(ctx context.Context) error {
			_, err := b.post(ctx, m)
			switch class := failureOf(err).Class; {
			case err == nil && n.sent != nil:
				b.persist(ctx, n.sent)
			case err == nil:
			case class == MaybeSent:
				return b.limitTwins(&doubts, max(n.twins, 1), err)
			case class == Permanent && n.replyTo.ID != "": // that message may be gone
				n.replyTo = Ref{}
				return errReplan
			case class == Rejected && !plainly && view.Title.En != "":
				plainly = true
				return errReplan
			}
			return err
		}, nil
	}
	b.outbox.add(SendCall, n.to, job{key: n.job, keep: n.twins > 1, plan: plan})
}

func sentence(text Text) View {
	return View{Summary: text.line(100), Blocks: []Block{{Prose, text}}}
}

// alert tells a card's chat that its answer failed, since a repaint notifies nobody.
func (b *Bot) alert(card Card) {
	var state question.State
	b.notify(notice{
		to: card.To, replyTo: card.Ref, job: "alert " + card.Question, twins: maxTwins,
		compose: func(ctx context.Context) (*View, any, error) {
			card, found, err := b.card(ctx, card.Ref)
			if !found {
				return nil, nil, err
			}
			r, found, err := b.record(ctx, card.Question)
			if state = r.State; !found || !card.owesAlert(state) {
				return nil, nil, err
			}
			return new(alertView(r.Question)), state, nil
		},
		sent: func(ctx context.Context) error {
			_, err := b.editCard(ctx, card.Ref, func(c *Card) { c.Alerted = state })
			b.repaint(card, "") // which finds that it is finished
			return err
		},
	})
}

func alertView(q question.Question) View {
	title := Text{"The answer did not reach the agent", "回答未能送达智能体"}
	if q.State == question.Unconfirmed {
		title = Text{"The answer is unconfirmed: the agent may not have it", "回答未确认：智能体可能没有收到"}
	}
	asked := line(q.Question, 200)
	s := sketch{view: View{Summary: join(dot, title, projectName(q.Agent)), Tone: Alarm, Title: title}}
	s.add(Quiet, origin(q.Agent))
	s.add(Prose, join("\n→ ", asked, gist(q)))
	s.add(Prose, noteText(q.Note).line(300))
	return s.view
}

// remind sends a chat one message about all that waits there.
func (b *Bot) remind(to string) {
	due := time.Now()
	b.notify(notice{
		to: to, job: "remind",
		compose: func(ctx context.Context) (*View, any, error) {
			items := b.agenda.list(to, false)
			if len(items) == 0 {
				return nil, nil, nil
			}
			view, err := b.listView(ctx, items, join(": ", Text{"Reminder", "提醒"}, waiting(len(items))))
			return view, due, err
		},
		sent: func(ctx context.Context) error {
			return b.store.SetSetting(ctx, b.setting("reminded", to), b.agenda.noteReminder(to))
		},
	})
}

// listView names the first of the items, each with a button that brings up its card.
func (b *Bot) listView(ctx context.Context, items []item, title Text) (*View, error) {
	view := View{Summary: title, Title: title, Tone: Asking}
	for _, it := range items[:min(len(items), listed)] {
		r, found, err := b.record(ctx, it.question)
		if err != nil {
			return nil, err
		}
		if !found {
			continue
		}
		label := r.Question.Question
		if r.Kind == question.KindApproval && r.Detail != "" { // they all ask much the same
			label = r.Detail
		}
		view.Choices = append(view.Choices, Choice{
			Button:   Button{Label: line(label, 60), Action: Action{Question: r.ID, Verb: Show}},
			Position: len(view.Choices), Description: join(dot, origin(r.Agent), waited(it.since)),
		})
	}
	for ; len(view.Choices) > 0; view.Choices = view.Choices[:len(view.Choices)-1] {
		view.Footer = Text{"Tap one to bring up its card", "点按即可调出对应的卡片"}
		if more := len(items) - len(view.Choices); more > 0 {
			view.Footer = join(dot, Text{"%d more are not listed", "另有 %d 个未列出"}.f(more), view.Footer)
		}
		if b.platform.Fits(view) {
			break
		}
	}
	return &view, nil
}
