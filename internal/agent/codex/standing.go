package codex

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/question"
)

// standing is a thread as `beckon status` shows it.
type standing struct {
	agent   health.Agent
	listed  bool
	trouble error
	turn    turn // as it was when the agent was looked up
}

// agent describes the thread as it is now.
func (t *thread) agent() question.Agent {
	dir := cmp.Or(t.ledger.dir, t.meta.Dir)
	title := rollout.Title(t.Home, t.id)
	if t.meta.SubAgent {
		title = strings.TrimSpace("sub-agent " + t.meta.Nickname)
	}
	return question.Agent{Kind: name, Session: t.id, Dir: dir, Branch: project.Branch(dir), Title: title}
}

func (t *thread) findRoute(ctx context.Context) string {
	if t.shared() {
		return "shared app-server"
	}
	err := t.Keyboard.Reach(ctx, t.host.ID.PID, t.version)
	if noKeys, ok := errors.AsType[*terminal.NoKeysError](err); ok {
		return "`codex queue`, once the turn has ended (" + noKeys.Note.Text + ")"
	}
	return "its terminal, through tmux"
}

func (t *thread) publish(trouble error) {
	s := &standing{trouble: trouble, turn: t.ledger.turn, listed: t.host != nil && !t.meta.SubAgent && t.presence() != left}
	if old := t.standing.Load(); old != nil && old.turn == s.turn && old.agent.Dir != "" {
		s.agent.Agent = old.agent.Agent
	} else {
		s.agent.Agent = t.agent()
	}
	_, verified := codexui.ProfileFor(t.version)
	s.agent.Version, s.agent.Unverified, s.agent.Route = t.version, !verified, t.route
	if !t.shared() {
		s.agent.NotRelayed = "approvals and Plan-mode questions, because this Codex runs without the shared app-server"
	}
	t.standing.Store(s)
}
