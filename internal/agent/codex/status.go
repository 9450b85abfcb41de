package codex

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// status is a thread as its last pass left it, for `beckon status`.
type status struct {
	agent   health.Agent
	session *source.Session // nil if it is not listed
	trouble error
}

// listing is the thread's row in the list of running agents.
type listing struct {
	session *source.Session
	agent   source.Agent
	titled  time.Time // what the history had come to when the title was last looked up
}

// Health names the sessions that are watched, and how answers reach each.
func (r *Relay) Health() health.Report {
	r.mu.Lock()
	threads, trouble := maps.Clone(r.threads), r.trouble
	r.mu.Unlock()

	var report health.Report
	for _, id := range slices.Sorted(maps.Keys(threads)) {
		status := threads[id].status.Load()
		if status == nil {
			continue
		}
		if agent := status.agent; status.session != nil {
			agent.Agent = status.session.Describe()
			report.Agents = append(report.Agents, agent)
		}
		trouble = cmp.Or(trouble, status.trouble)
	}
	link := health.Link{Name: "Codex", OK: trouble == nil, Detail: "watching " + project.ShortDir(r.opts.Home)}
	if trouble != nil {
		link.Detail, link.Fix = trouble.Error(), "Beckon keeps trying. Until it succeeds, answer in Codex's terminal."
	}
	report.Links = []health.Link{link}
	return report
}

func (t *thread) dir() string {
	started := t.window.Dir
	if t.onScreen() {
		started = t.host.Dir
	}
	return cmp.Or(t.history.settings.Dir, t.meta.Dir, started)
}

// terminalPID returns the process that has the thread's terminal, or 0 if that is not known.
func (t *thread) terminalPID() int {
	if t.host.Server {
		return t.window.ID.PID
	}
	return t.host.ID.PID
}

// describe returns the agent for a new ask.
func (t *thread) describe() question.Agent {
	t.listing.titled = time.Time{}
	return t.join().Describe()
}

// join brings the thread's session up to date. It needs a holder.
func (t *thread) join() *source.Session {
	l := &t.listing
	agent := source.Agent{
		Kind: Name, Session: t.id, Dir: t.dir(), Title: l.agent.Title, Version: t.version, Terminal: t.terminalPID(),
		// Until it has a record, a new thread may turn out to be a sub-agent.
		Unlisted: t.meta.SubAgent || t.audience() == left || t.windowClosed() || !t.described && !t.due(t.opened.Add(spawnTime)),
	}
	// Codex names a thread during its first turn, without a word in its record.
	progress := latest(t.history.turn.started, t.history.ended)
	if agent.Title == "" {
		progress = latest(progress, t.history.stepped)
	}
	if t.meta.SubAgent {
		agent.Title = strings.TrimSpace("sub-agent " + t.meta.Nickname)
	} else if progress.After(l.titled) {
		agent.Title, l.titled = rollout.Title(t.Home, t.id), progress
	}
	if agent.Unlisted != l.agent.Unlisted {
		l.leave()
	}
	if l.session == nil || agent != l.agent {
		l.session, l.agent = t.Join(agent), agent
	}
	return l.session
}

func (l *listing) leave() {
	if l.session != nil {
		l.session.Leave()
		l.session = nil
	}
}

func (t *thread) findRoute(ctx context.Context) string {
	if t.shared() {
		return "Codex's background server (app-server)"
	}
	var err error = &terminal.NoKeysError{Note: noScreen}
	if t.host.Interactive {
		err = t.Keyboard.Reach(ctx, t.host.ID.PID, t.version)
	}
	if noKeys, ok := errors.AsType[*terminal.NoKeysError](err); ok {
		return "`codex queue`, once the turn has ended (" + noKeys.Note.Text + ")"
	}
	return "keys in its terminal, through tmux"
}

// publish says how the thread stands, to `beckon agents` and to `beckon status`.
func (t *thread) publish(trouble error) {
	now := &status{trouble: trouble}
	defer t.status.Store(now)
	if t.host == nil {
		t.listing.leave()
		return
	}
	if !t.window.closed.IsZero() && !t.windowClosed() && !t.resumed.Equal(t.typed) { // so it has another terminal
		t.resumed = t.typed
		t.rescan()
	}
	session, turn := t.join(), t.history.turn
	if t.running() {
		session.Working(latest(turn.started, t.since()))
	} else {
		session.Stopped(latest(t.history.ended, t.since()), turn.Failed && !t.history.ended.Before(t.since()))
	}
	if t.listing.agent.Unlisted {
		return
	}
	_, verified := codexui.ProfileFor(t.version)
	now.session, now.agent = session, health.Agent{Version: t.version, Unverified: !verified, Route: t.route}
	if t.onScreen() {
		now.agent.NotRelayed = "approvals and Plan-mode questions are only announced, because this Codex runs without its background server"
		now.agent.Fix = "To answer them through Beckon too, run Codex 0.157 or later without --no-daemon, -c or -p."
	}
}
