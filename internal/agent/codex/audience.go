package codex

import "time"

const (
	// restartTime is how long questions wait for the app-server to come back.
	// Its terminals outlive it, and bring their threads to the next one.
	restartTime = 30 * time.Second
	// exitTime is how long a server that is stopping takes to exit once it has let go of a thread.
	exitTime = 3 * time.Second
	// spawnTime is how long a new sub-agent can be without a record.
	spawnTime = 2 * time.Second
)

// audience says whether anybody is there to hear an answer.
type audience int

const (
	present   audience = iota
	uncertain          // it will be known shortly; nothing is sent meanwhile
	left               // the person has gone on to another thread
	gone
)

func (t *thread) audience() audience {
	switch {
	case t.host == nil:
		return gone
	case t.replaced.After(t.history.prompted),
		t.onScreen() && t.host.typed.Load() > latest(t.typed, t.since()).UnixNano():
		return left
	case !t.rival.After(t.history.prompted) || t.running(): // sub-agents start during a turn, and /new does not
		return present
	case t.due(t.rival.Add(spawnTime)):
		return left
	}
	return uncertain
}

// audienceOf is the audience for one ask, which an earlier holder may have made.
func (t *thread) audienceOf(m memo) audience {
	switch {
	case t.host != nil && (t.host.ID == m.Holder || m.Shared && t.shared()):
		return t.audience()
	case t.host != nil || !m.Shared:
		return gone
	case t.due(t.lost.Add(exitTime)) && (!m.Holder.Gone() || t.due(t.lost.Add(restartTime))):
		return gone
	}
	return uncertain
}

// attended reports whether the thread is one that a person talks to: neither a
// sub-agent, nor a run of `codex exec`, nor another program's own.
func (t *thread) attended() bool { return t.onScreen() || t.shared() && !t.meta.SubAgent }

// windowClosed reports whether the terminal has exited, while the shared server still holds the thread.
func (t *thread) windowClosed() bool { return t.window.closed.After(t.typed) }
