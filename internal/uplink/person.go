package uplink

import (
	"context"
	"slices"

	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// person returns what the hub should know of this machine's person. It asks
// the sensors only if that decides when a question of the batch goes to chat.
func (p *publisher) person(ctx context.Context) presence.Remote {
	state := p.opts.Presence.Known("")
	if slices.ContainsFunc(p.batch.Questions, func(q question.Question) bool {
		return q.State == question.Open && (q.OnScreen || q.Kind.Permits().Stop)
	}) {
		state = p.opts.Presence.State(ctx, "")
	}
	return presence.Remote{State: state, QuietUntil: p.opts.Presence.QuietUntil("").UTC()}
}

// addAgents puts the running agents in the batch, if they have changed and the hub is to know them.
func (p *publisher) addAgents() {
	if !p.sharesKind(question.KindTurn) {
		return
	}
	agents := []question.AgentStatus{}
	for _, e := range p.opts.Roster.Own() {
		e.NoChat = p.opts.NoChat(question.Question{Kind: question.KindTurn, Agent: e.Agent})
		agents = append(agents, e.AgentStatus)
	}
	if agents = agents[:min(len(agents), wire.MaxAgents)]; !slices.Equal(agents, p.agents) {
		p.agents, p.batch.Agents = agents, &agents
	}
}
