package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/beckon/beckon/internal/wire"
)

// stream is one follower's place.
type stream struct {
	*call
	server    *Server
	since     int64
	turns     bool
	heartbeat <-chan time.Time

	// What it was last told.
	away     bool
	presence wire.Presence
}

// follow streams the changes since a revision. It reads them from the store at
// the peer's own pace, so a slow peer costs the inbox nothing.
func (s *Server) follow(c *call) (any, error) {
	st, err := s.newStream(c)
	if err != nil {
		return nil, err
	}
	// A watcher written before turns gives no name, so any such follower may be one.
	if source := c.r.URL.Query().Get("source"); source != "" || !st.turns {
		defer s.Inbox.Watch(source)()
	}
	c.w.Header().Set("Content-Type", "text/event-stream")
	c.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	st.away = s.Presence.SaidAway("")
	c.send(wire.EventAway, wire.Away{Away: st.away})
	if st.since > s.Inbox.Rev() {
		st.since = 0
		c.send(wire.EventReset, struct{}{})
	}
	return streamed{}, st.run()
}

func (s *Server) newStream(c *call) (st *stream, err error) {
	if id := c.r.Header.Get("Last-Event-ID"); id != "" {
		params := c.r.URL.Query()
		params.Set("since", id)
		c.r.URL.RawQuery = params.Encode()
	}
	st = &stream{call: c, server: s}
	if st.since, err = c.number("since"); err != nil {
		return nil, err
	}
	if st.turns, err = c.flag("turns"); err != nil {
		return nil, err
	}
	seconds, err := c.number("heartbeat")
	if seconds > 0 {
		st.heartbeat = time.Tick(time.Duration(min(seconds, 3600)) * time.Second)
	}
	return st, err
}

func (st *stream) run() error {
	s := st.server
	var agents <-chan struct{}
	if st.turns {
		agents = s.Roster.Changed()
	}
	questions, presence, machines := s.Inbox.Changed(), s.Presence.Changed(), s.Hub.Changed()
	err := st.sendQuestions()
	for st.sendPresence(); err == nil; {
		if err := http.NewResponseController(st.w).Flush(); err != nil {
			return err
		}
		select {
		case <-questions:
			questions = s.Inbox.Changed()
			err = st.sendQuestions()
		case <-presence:
			presence = s.Presence.Changed()
			st.sendPresence()
		case <-machines:
			machines = s.Hub.Changed()
			st.sendPresence()
		case <-agents:
			agents = s.Roster.Changed()
			st.send(wire.EventAgents, struct{}{})
		case <-st.heartbeat:
			st.write([]byte(": still here\n\n"))
		case <-st.ctx.Done():
			return nil
		}
	}
	return err
}

func (st *stream) sendQuestions() error {
	in := st.server.Inbox
	began := st.since
	for {
		head := in.Rev()
		events, err := st.server.events.after(st.ctx, in, st.since, st.turns)
		if err != nil {
			return err
		}
		if events == nil {
			st.since = max(st.since, head) // past the turns that it is not shown
			break
		}
		st.write(events.text)
		if err := http.NewResponseController(st.w).Flush(); err != nil {
			return err
		}
		st.since = events.rev
	}
	if !st.turns {
		return nil
	}
	if missed, err := in.MissedTurns(st.ctx, began); err != nil || !missed {
		return err
	}
	open := wire.OpenTurns{IDs: []string{}}
	for _, q := range in.Briefs() {
		if q.Kind.Permits().Stop {
			open.IDs = append(open.IDs, q.ID)
		}
	}
	st.send(wire.EventTurns, open)
	return nil
}

func (st *stream) sendPresence() {
	if away := st.server.Presence.SaidAway(""); away != st.away {
		st.away = away
		st.send(wire.EventAway, wire.Away{Away: away})
	}
	if !st.turns {
		return
	}
	if now := st.server.presence(st.ctx); !reflect.DeepEqual(now, st.presence) {
		st.presence = now
		st.send(wire.EventPresence, now)
	}
}

func (c *call) send(event string, data any) { c.write(appendEvent(nil, event, data)) }

func appendEvent(text []byte, event string, data any) []byte {
	encoded, _ := json.Marshal(data) // our own types always encode
	return fmt.Appendf(text, "event: %s\ndata: %s\n\n", event, encoded)
}

// write leaves its errors to the next flush, which reports them.
func (c *call) write(text []byte) {
	c.limitWrite()
	_, _ = c.w.Write(text)
}
