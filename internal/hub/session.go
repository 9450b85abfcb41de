package hub

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/broadcast"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/version"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

const (
	// patience is how long a machine may go without asking for proposals before its cards say that it is away.
	patience = 10 * time.Second
	// restartPatience spares every card two repaints when the hub itself restarts.
	restartPatience = 30 * time.Second
	// clockNoise is the difference between two clocks that the network alone can explain.
	clockNoise = 5 * time.Second
	// maxPublished bounds how long one machine's commit holds up the others.
	maxPublished = 256
	// maxProposals bounds one response.
	maxProposals = 32
)

// machine is one enrolled machine. It has one session at a time, whose calls
// take turns, so that a request that the network delayed cannot undo a later one.
type machine struct {
	opts    *Options
	changed *broadcast.Signal
	name    string
	valid   context.Context
	revoke  context.CancelFunc

	mu sync.Mutex
	enrolment
	session   string // empty while it is away
	version   string
	skew      time.Duration
	since     time.Time
	polls     int
	absence   *time.Timer
	dismissed bool
}

// Hello opens a session for the named machine.
func (h *Hub) Hello(ctx context.Context, name string, hello wire.Hello) (wire.Welcome, error) {
	if hello.Protocol != wire.Protocol {
		return wire.Welcome{}, question.Refuse(question.Invalid, "the hub (Beckon %s) speaks protocol %d, and this machine (Beckon %.40s) %d: upgrade the older one",
			version.String(), wire.Protocol, hello.Version, hello.Protocol)
	}
	m, err := h.machine(name)
	if err != nil {
		return wire.Welcome{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	welcome := wire.Welcome{Machine: name, Version: version.String(), Cursor: m.Cursor, Understands: []wire.Feature{wire.Turns, wire.NoChat}}
	for r, err := range h.opts.Inbox.All(ctx, inbox.Query{Holder: name, States: inbox.Unsettled, Turns: true}) {
		if err != nil {
			return wire.Welcome{}, err
		}
		if r.Copy != nil {
			welcome.Unsettled = append(welcome.Unsettled, r.ID)
		}
	}
	if err := h.opts.Inbox.SetReachable(ctx, name, true); err != nil {
		return wire.Welcome{}, err
	}
	h.opts.Roster.Replace(name, nil)
	h.changed.Fire()
	m.session, m.since, m.version = rand.Text(), time.Now().UTC(), hello.Version[:min(len(hello.Version), 64)]
	if m.skew = time.Since(hello.Now); m.skew.Abs() < clockNoise || hello.Now.IsZero() {
		m.skew = 0
	}
	m.expect(patience)
	welcome.Session = m.session
	return welcome, nil
}

// inSession returns the named machine, locked, if the session is its present one.
func (h *Hub) inSession(name, session string) (*machine, error) {
	m, err := h.machine(name)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	if session == "" || session != m.session || m.dismissed {
		m.mu.Unlock()
		return nil, question.Refuse(question.Closed, "the session has ended: the hub restarted, lost touch, or has another connection with this token")
	}
	return m, nil
}

// Publish takes in a machine's news.
func (h *Hub) Publish(ctx context.Context, name string, news wire.Publication) (wire.Published, error) {
	if len(news.Questions)+len(news.Unknown) > maxPublished {
		return wire.Published{}, question.Refuse(question.OverLimit, "a publication is limited to %d questions", maxPublished)
	}
	m, err := h.inSession(name, news.Session)
	if err != nil {
		return wire.Published{}, err
	}
	defer m.mu.Unlock()
	in := h.opts.Inbox
	if err := m.takeIn(ctx, news); err != nil {
		return wire.Published{}, err
	}
	if err := in.Disown(ctx, name, news.Unknown); err != nil {
		return wire.Published{}, err
	}
	refused, err := in.Publish(ctx, name, m.skew, news.Questions)
	if err == nil && news.Cursor.Rev != 0 && len(news.Cursor.ID) < 64 {
		m.Cursor = news.Cursor
		err = m.save(ctx, h.opts.Store, name)
	}
	return wire.Published{Refused: refused}, err
}

// takeIn passes on what a publication says of the machine's person and its agents.
func (m *machine) takeIn(ctx context.Context, news wire.Publication) error {
	if news.Agents != nil {
		agents := *news.Agents
		if len(agents) > wire.MaxAgents || slices.ContainsFunc(agents, oversized) {
			return question.Refuse(question.OverLimit, "a machine can list %d agents, with names of 4 KiB each", wire.MaxAgents)
		}
		for i := range agents {
			agents[i].Since = agents[i].Since.Add(m.skew)
		}
		m.opts.Roster.Replace(m.name, agents)
	}
	person := presence.Remote{State: presence.Here}
	switch state := presence.State(news.Presence); {
	case state == presence.Idle || state == presence.Locked:
		person.State = state
	case news.Away:
		person.State = presence.Away
	}
	if !news.QuietUntil.IsZero() {
		person.QuietUntil = news.QuietUntil.Add(m.skew)
	}
	return m.opts.Presence.SetRemote(ctx, m.name, person)
}

func oversized(a question.AgentStatus) bool {
	return max(len(a.Kind), len(a.Session), len(a.Dir), len(a.MainDir), len(a.Branch), len(a.Title), len(a.Place), len(a.State)) > 4<<10
}

// Proposals returns the machine's proposals that follow a revision. If there
// are none, it waits for one, or for [wire.PollWait].
func (h *Hub) Proposals(ctx context.Context, name, session string, after int64) (wire.Proposals, error) {
	m, err := h.inSession(name, session)
	if err != nil {
		return wire.Proposals{}, err
	}
	m.polls++
	m.mu.Unlock()
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.polls--
		m.expect(patience)
	}()

	timeout := time.After(wire.PollWait)
	for {
		pending, more := h.opts.Inbox.Proposals(name, after)
		var found wire.Proposals
		for _, p := range pending[:min(len(pending), maxProposals)] {
			proposal := wire.Proposal{ID: p.ID, Rev: p.Rev, Reply: p.Reply}
			if !p.At.IsZero() {
				proposal.Age = new(question.Duration(max(time.Since(p.At), 0)))
			}
			found.Proposals = append(found.Proposals, proposal)
		}
		if len(pending) > 0 {
			return found, nil
		}
		select {
		case <-more:
		case <-timeout:
			return found, nil
		case <-ctx.Done():
			return found, ctx.Err()
		}
	}
}

// expect gives the machine some time to be heard. The caller holds its lock, or is alone with it.
func (m *machine) expect(wait time.Duration) {
	switch {
	case m.dismissed:
	case m.absence == nil:
		m.absence = time.AfterFunc(wait, m.giveUp)
	default:
		m.absence.Reset(wait)
	}
}

func (m *machine) giveUp() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.polls > 0 || m.dismissed {
		return
	}
	if m.session != "" {
		m.session, m.since = "", time.Now().UTC().Add(-patience)
		m.opts.Roster.Replace(m.name, nil)
		m.changed.Fire()
	}
	if err := m.opts.Inbox.SetReachable(context.Background(), m.name, false); err != nil {
		m.opts.Log.Error("cannot mark a machine as away", "machine", m.name, "error", err)
		m.expect(patience)
	}
}

// dismiss waits for the machine's call in progress, and lets no more begin.
func (m *machine) dismiss() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.dismissed = true; m.absence != nil {
		m.absence.Stop()
	}
}

func (m *machine) describe() wire.Machine {
	m.mu.Lock()
	defer m.mu.Unlock()
	return wire.Machine{
		Name: m.name, EnrolledAt: m.EnrolledAt, Connected: m.session != "", Since: m.since, Version: m.version,
		Presence: string(m.opts.Presence.Reported(m.name)),
	}
}
