package codex

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/question"
)

// standing is a thread as its last pass left it, for `beckon status`.
type standing struct {
	agent   health.Agent
	listed  bool
	trouble error
}

// Health names the sessions that are watched, and the route to each.
func (s *Source) Health() health.Report {
	s.mu.Lock()
	threads, trouble := maps.Clone(s.threads), s.trouble
	s.mu.Unlock()

	var report health.Report
	for _, id := range slices.Sorted(maps.Keys(threads)) {
		standing := threads[id].standing.Load()
		if standing == nil {
			continue
		}
		if agent := standing.agent; standing.listed {
			agent.Agent = describe(s.opts.Home, id, agent.Dir)
			report.Agents = append(report.Agents, agent)
		}
		trouble = cmp.Or(trouble, standing.trouble)
	}
	link := health.Link{Name: "Codex", OK: trouble == nil, Detail: "watching " + project.ShortDir(s.opts.Home)}
	if trouble != nil {
		link.Detail, link.Fix = trouble.Error(), "Beckon keeps trying. Until it succeeds, answer in Codex's terminal."
	}
	report.Links = []health.Link{link}
	return report
}

// describe looks up the names that change without a word in the thread's record.
func describe(home, threadID, dir string) question.Agent {
	return question.Agent{Kind: name, Session: threadID, Dir: dir, Branch: project.Branch(dir), Title: rollout.Title(home, threadID)}
}

func (t *thread) dir() string { return cmp.Or(t.ledger.dir, t.meta.Dir) }

func (t *thread) agent() question.Agent {
	agent := describe(t.Home, t.id, t.dir())
	if t.meta.SubAgent {
		agent.Title = strings.TrimSpace("sub-agent " + t.meta.Nickname)
	}
	return agent
}

func (t *thread) findRoute(ctx context.Context) string {
	if t.shared() {
		return "shared app-server"
	}
	var err error = &terminal.NoKeysError{Note: noScreen}
	if !t.host.Server {
		err = t.Keyboard.Reach(ctx, t.host.ID.PID, t.version)
	}
	if noKeys, ok := errors.AsType[*terminal.NoKeysError](err); ok {
		return "`codex queue`, once the turn has ended (" + noKeys.Note.Text + ")"
	}
	return "its terminal, through tmux"
}

func (t *thread) publish(trouble error) {
	_, verified := codexui.ProfileFor(t.version)
	agent := health.Agent{Agent: question.Agent{Dir: t.dir()}, Version: t.version, Unverified: !verified, Route: t.route}
	if !t.shared() {
		agent.NotRelayed = "approvals and Plan-mode questions, because this Codex runs without the shared app-server"
	}
	t.standing.Store(&standing{agent: agent, listed: t.host != nil && !t.meta.SubAgent && t.presence() != left, trouble: trouble})
}
