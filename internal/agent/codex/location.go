package codex

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/agent/codex/holder"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
)

// location is where a thread lives, as the last scan found it.
type location struct {
	host      *host     // nil if no process holds it
	opened    time.Time // when its lock was made
	owed      bool      // the inbox had questions waiting on it when Beckon started
	rollout   string    // empty before its first turn
	meta      rollout.Meta
	described bool   // meta has been read
	window    window // if the shared server holds it

	locksChanged time.Time // when a lock had last come or gone

	// A terminal keeps a thread's lock after /new. replaced is when it opened a
	// newer top-level thread, and rival when it opened one that has no record
	// yet, which may also turn out to be a sub-agent.
	replaced, rival time.Time
}

func (l *location) findSuccessors(all map[string]*location) {
	if l.host == nil || l.host.Server {
		return
	}
	for _, other := range all {
		switch {
		case other.host != l.host || !other.opened.After(l.opened) || other.meta.SubAgent:
		case other.described:
			l.replaced = latest(l.replaced, other.opened)
		default:
			l.rival = latest(l.rival, other.opened)
		}
	}
}

// shared reports whether the thread is held by an app-server that can be joined.
func (l *location) shared() bool { return l.host != nil && l.host.Socket != "" }

// onScreen reports whether the thread's holder is the terminal that shows it.
func (l *location) onScreen() bool { return l.host != nil && l.host.Interactive && !l.meta.SubAgent }

// since returns when the holder took the thread up. What is older is not on its screen.
func (l *location) since() time.Time {
	if l.host == nil {
		return time.Time{}
	}
	return latest(l.host.Started, l.opened).Truncate(time.Millisecond) // as the record counts
}

func latest(times ...time.Time) (last time.Time) {
	for _, t := range times {
		if t.After(last) {
			last = t
		}
	}
	return last
}

// host is a Codex process, and the connection that its threads share.
type host struct {
	*holder.Process
	conn  atomic.Pointer[appserver.Conn]
	ended atomic.Bool
	// typed is when a person last typed in any thread of a terminal, in Unix nanoseconds.
	// That is the only sign of /resume to a thread whose lock the terminal has kept.
	typed atomic.Int64
}

// noteTyped reports whether the time is the latest so far.
func (h *host) noteTyped(at time.Time) bool {
	for {
		last := h.typed.Load()
		if at.UnixNano() <= last || h.typed.CompareAndSwap(last, at.UnixNano()) {
			return at.UnixNano() > last
		}
	}
}

// connect returns a live connection, making one if need be. Of threads that dial at once, the first wins.
func (h *host) connect(ctx context.Context) (*appserver.Conn, error) {
	for {
		old := h.conn.Load()
		if old != nil && !old.Closed() {
			return old, nil
		}
		if h.ended.Load() || h.ID.Gone() { // its successor must not meet Beckon first
			return nil, errors.New("it has exited")
		}
		conn, err := appserver.Dial(ctx, h.Socket)
		if err != nil {
			return nil, err
		}
		if !h.conn.CompareAndSwap(old, conn) || h.ended.Load() {
			conn.Close()
		}
	}
}

func (h *host) close() {
	h.ended.Store(true)
	if conn := h.conn.Load(); conn != nil {
		conn.Close()
	}
}
