package standin

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/rig"
)

// Room is the part of a stand-in that no platform does differently: the bot's
// messages, its connections and the faults to come. Tests read it and wait on it;
// the stand-in that owns it keeps it up to date. It is safe for concurrent use.
type Room struct {
	t testing.TB

	mu          sync.Mutex
	changed     chan struct{} // closed and replaced at every change
	messages    []Message
	connections int
	dials       int
	rules
}

// NewRoom returns an empty room, whose violations fail the test when it ends.
func NewRoom(t testing.TB) *Room {
	r := &Room{t: t, changed: make(chan struct{})}
	t.Cleanup(r.report)
	return r
}

func (r *Room) change(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
	close(r.changed)
	r.changed = make(chan struct{})
}

// Post records a new message from the bot, and stamps its time.
func (r *Room) Post(m Message) {
	m.At = time.Now()
	r.change(func() { r.messages = append(r.messages, m) })
}

// Repaint replaces the content of the message with m's id, and reports whether there is one.
func (r *Room) Repaint(m Message) (found bool) {
	r.change(func() {
		if i := r.index(m.ID); i >= 0 {
			old := r.messages[i]
			m.In, m.At, m.Silent, m.Repaints = old.In, old.At, old.Silent, old.Repaints+1
			r.messages[i], found = m, true
		}
	})
	return found
}

// Connect records a connection on which Beckon listens, until the returned function is called.
func (r *Room) Connect() (disconnect func()) {
	r.change(func() { r.connections++; r.dials++ })
	return sync.OnceFunc(func() { r.change(func() { r.connections-- }) })
}

// Wake makes every [Room.Await] look again, for a stand-in that waits on state of its own.
func (r *Room) Wake() { r.change(func() {}) }

func (r *Room) index(id string) int {
	return slices.IndexFunc(r.messages, func(m Message) bool { return m.ID == id })
}

// Messages returns the bot's messages that show all of the texts, oldest first.
func (r *Room) Messages(texts ...string) (found []Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.messages {
		if m.Says(texts...) {
			found = append(found, m)
		}
	}
	return found
}

// Message returns a message as it now stands.
func (r *Room) Message(id string) (Message, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := r.index(id); i >= 0 {
		return r.messages[i], true
	}
	return Message{}, false
}

// Connections returns how many connections are listening.
func (r *Room) Connections() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.connections
}

// Dials returns how many connections have ever listened. For Telegram, each poll is one.
func (r *Room) Dials() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.dials
}

// Await waits until done returns true, asking again at every change in the room.
func (r *Room) Await(what string, done func() bool) {
	r.t.Helper()
	patience := time.NewTimer(rig.Patience)
	defer patience.Stop()
	for {
		r.mu.Lock()
		changed := r.changed
		r.mu.Unlock()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-patience.C:
			r.t.Fatalf("after %v, still waiting for %s. The bot has said:\n%s", rig.Patience, what, r)
		}
	}
}

// AwaitConnections waits until exactly n connections are listening.
func (r *Room) AwaitConnections(n int) {
	r.t.Helper()
	r.Await(fmt.Sprint(n, " connections"), func() bool { return r.Connections() == n })
}

// AwaitMessage waits for a message that shows all of the texts, and returns the latest.
func (r *Room) AwaitMessage(texts ...string) Message {
	r.t.Helper()
	return r.awaitLatest("a message", texts, func(Message) bool { return true })
}

// AwaitCard is AwaitMessage for a message with something to click.
func (r *Room) AwaitCard(texts ...string) Message {
	r.t.Helper()
	return r.awaitLatest("a live card", texts, Message.Live)
}

// AwaitSettled waits until the card has nothing to click and shows all of the texts.
func (r *Room) AwaitSettled(card Message, texts ...string) Message {
	r.t.Helper()
	return r.awaitLatest("card "+card.ID+" to settle", texts, func(m Message) bool { return m.ID == card.ID && !m.Live() })
}

// AwaitRepaint waits until the card has been repainted since this copy of it was taken.
func (r *Room) AwaitRepaint(card Message) Message {
	r.t.Helper()
	return r.awaitLatest("card "+card.ID+" to be repainted", nil, func(m Message) bool { return m.ID == card.ID && m.Repaints > card.Repaints })
}

func (r *Room) awaitLatest(what string, texts []string, fits func(Message) bool) (found Message) {
	r.t.Helper()
	r.Await(fmt.Sprintf("%s, showing %q", what, texts), func() bool {
		for _, found = range slices.Backward(r.Messages(texts...)) {
			if fits(found) {
				return true
			}
		}
		return false
	})
	return found
}

func (r *Room) String() string {
	var b strings.Builder
	for _, m := range r.Messages() {
		fmt.Fprintln(&b, m)
	}
	return b.String()
}
