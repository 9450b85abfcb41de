package codex

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/agent/codex/holder"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
)

// binding is where a thread lives, as the last survey found it.
type binding struct {
	host      *host     // nil if no process holds it
	opened    time.Time // when its lock was made
	owed      bool      // the inbox had questions waiting on it when Beckon started
	rollout   string    // empty before its first turn
	meta      rollout.Meta
	described bool // meta has been read

	// A terminal keeps a thread's lock after /new. replaced is when it opened a
	// newer top-level thread, and rival when it opened one that has no record
	// yet, which may also turn out to be a sub-agent.
	replaced, rival time.Time
}

func (b *binding) findSuccessors(all map[string]binding) {
	if b.host == nil || b.host.Server {
		return
	}
	for _, other := range all {
		switch {
		case other.host != b.host || !other.opened.After(b.opened) || other.meta.SubAgent:
		case other.described:
			b.replaced = later(b.replaced, other.opened)
		default:
			b.rival = later(b.rival, other.opened)
		}
	}
}

// shared reports whether the thread is held by an app-server that can be joined.
func (b *binding) shared() bool { return b.host != nil && b.host.Socket != "" }

// since returns when the holder took the thread up. What is older is not on its screen.
func (b *binding) since() time.Time {
	if b.host == nil {
		return time.Time{}
	}
	return later(b.host.Started, b.opened).Truncate(time.Millisecond) // as the record counts
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// host is a Codex process, and the connection that its threads share.
type host struct {
	*holder.Process

	mu    sync.Mutex
	conn  *appserver.Conn
	ended bool
}

// connect returns a live connection, making one if need be.
func (h *host) connect(ctx context.Context) (*appserver.Conn, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.conn != nil && !h.conn.Closed() {
		return h.conn, nil
	}
	if h.ended || h.ID.Gone() { // its successor must not meet Beckon first
		return nil, errors.New("it has exited")
	}
	var err error
	h.conn, err = appserver.Dial(ctx, h.Socket)
	return h.conn, err
}

func (h *host) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ended = true
	if h.conn != nil {
		h.conn.Close()
	}
}
