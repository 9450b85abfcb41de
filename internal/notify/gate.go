package notify

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/question"
)

// Gate is one channel's only way to questions and agents. Each call applies the
// configuration as it is then. It is safe for concurrent use.
type Gate struct {
	notifier *Notifier
	name     string
}

func (g *Gate) rules() *rules                { return g.notifier.rules.Load() }
func (g *Gate) inbox() *inbox.Inbox          { return g.notifier.opts.Inbox }
func (g *Gate) presence() *presence.Presence { return g.notifier.opts.Presence }

// Get returns a question as a chat may see it. With no chat it has no text.
func (g *Gate) Get(ctx context.Context, id, chat string) (q Question, found bool, err error) {
	r, err := g.inbox().Get(ctx, id)
	if question.ReasonOf(err) == question.NotFound {
		return q, false, nil
	}
	if err != nil {
		return q, false, err
	}
	return g.pass(r, chat), true, nil
}

func (g *Gate) pass(r inbox.Record, chat string) Question {
	rules := g.rules()
	audience := rules.audience(g.name, subjectOf(r.Question))
	q := pass(r, g.sight(rules, audience, r.Kind, chat), rules.mask)
	q.Audience, q.Quiet = audience, !g.presence().QuietUntil(r.Holder).IsZero()
	return q
}

func (g *Gate) sight(r *rules, a Audience, kind question.Kind, chat string) Sight {
	if !slices.Contains(a.Chats, chat) {
		return Withheld
	}
	if table := r.config.Chats()[g.name]; table != nil && table.Announce.Names(kind) {
		return Announced
	}
	return Shown
}

// Answer gives the inbox a reply to a question that Get returned for a chat, and
// returns the question as it then stands, also with a refusal. A refusal holds no
// question, and its message is masked. Sent is when the person replied, if that is known.
func (g *Gate) Answer(ctx context.Context, q Question, chat string, reply question.Reply, sent time.Time) (Question, error) {
	if q.Sight != Shown {
		return q, question.Refuse(question.Forbidden, "this chat is not shown the question")
	}
	reply.SawAll = reply.SawAll && !q.Obscured
	if reply.Typed != "" && q.Hidden > 0 {
		// A label that is typed as it was shown must select, or the agent would get the mask.
		switch meant, err := q.Resolve(reply); {
		case question.ReasonOf(err) == question.Ambiguous:
			return q, err
		case len(meant.Options) > 0:
			reply.Options, reply.Typed = meant.Options, ""
		}
	}
	_, failure := g.inbox().AnswerAt(ctx, q.ID, reply, sent)
	refusal, refused := errors.AsType[*question.Refusal](failure)
	if failure != nil && !refused {
		return q, failure
	}
	// The answer is stored, so no trouble in reading it back may pass for a failure.
	if after, found, _ := g.Get(context.WithoutCancel(ctx), q.ID, chat); found {
		q = after
	}
	if refused {
		return q, question.Refuse(refusal.Reason, "%s", g.MaskText(refusal.Message))
	}
	return q, nil
}

// MaskText masks words that the channel has from elsewhere, such as a reply that it gives back.
func (g *Gate) MaskText(s string) string { return (&masker{mask: g.rules().mask}).text(s) }

// Agent is a running agent as one chat may see it.
type Agent struct {
	gatedAgent
}

type gatedAgent = question.AgentStatus

// Agents returns the running agents that a chat gets questions or turns from, and how many others there are.
func (g *Gate) Agents(chat string) (agents []Agent, others int) {
	rules := g.rules()
	for _, a := range g.notifier.opts.Roster.List() {
		sight := func(kind question.Kind) Sight {
			return g.sight(rules, rules.audience(g.name, subjectOf(question.Question{Kind: kind, Agent: a.Agent, NoChat: a.NoChat})), kind, chat)
		}
		switch best := max(sight(question.KindQuestion), sight(question.KindApproval), sight(question.KindPlan), sight(question.KindTurn)); best {
		case Withheld:
			others++
			continue
		case Announced:
			a.Agent = namedOnly(a.Agent, rules.mask)
		case Shown:
			a.Agent = (&masker{mask: rules.mask}).agent(a.Agent)
		}
		agents = append(agents, Agent{a.AgentStatus})
	}
	return agents, others
}

// Settings is what a channel needs of the configuration.
type Settings struct {
	Everybody Audience // each chat that can get a question, and each person who may answer one
	Owners    []string // the people of its own table, who may also say that they are away
	Machine   string
	WebURL    string
	Grace     time.Duration
}

// Settings returns them as they are now.
func (g *Gate) Settings() Settings {
	r := g.rules()
	s := Settings{Everybody: r.everybody(g.name), Machine: r.config.Machine, WebURL: r.config.Web.URL, Grace: r.config.Notify.Grace.Duration}
	if table := r.config.Chats()[g.name]; table != nil {
		s.Owners = table.Allow
	}
	return s
}

// Quiet reports whether quiet hours or a mute hold for every question.
func (g *Gate) Quiet() bool { return !g.presence().QuietUntil("").IsZero() }

// Presence says where this machine's person is.
func (g *Gate) Presence(ctx context.Context) health.Presence { return g.presence().Describe(ctx) }

// SetAway sets the away switch, for a time unless that is zero.
func (g *Gate) SetAway(ctx context.Context, away bool, lasts time.Duration) error {
	return g.presence().SetAway(ctx, "", away, lasts)
}

// Mute keeps everything quiet for a time. Zero ends that.
func (g *Gate) Mute(ctx context.Context, lasts time.Duration) error {
	return g.presence().Mute(ctx, lasts)
}
