package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/beckon/beckon/internal/wire"
)

// events streams the changes since a revision. It reads them from the store at
// the peer's own pace, so a slow peer costs the inbox nothing.
func (s *Server) events(c *call) (any, error) {
	if id := c.r.Header.Get("Last-Event-ID"); id != "" {
		params := c.r.URL.Query()
		params.Set("since", id)
		c.r.URL.RawQuery = params.Encode()
	}
	since, err := c.number("since")
	if err != nil {
		return nil, err
	}
	seconds, err := c.number("heartbeat")
	if err != nil {
		return nil, err
	}
	var heartbeat <-chan time.Time
	if seconds > 0 {
		heartbeat = time.Tick(time.Duration(min(seconds, 3600)) * time.Second)
	}

	c.w.Header().Set("Content-Type", "text/event-stream")
	c.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	away := s.Inbox.Away("")
	c.send(wire.EventAway, wire.Away{Away: away})
	if since > s.Inbox.Rev() {
		since = 0
		c.send(wire.EventReset, struct{}{})
	}
	for {
		changed := s.Inbox.Changed()
		records, err := s.Inbox.Changes(c.ctx, since)
		if err != nil {
			return streamed{}, err
		}
		for _, r := range records {
			since = r.Rev
			c.write("id: %d\n", since)
			c.send(wire.EventQuestion, r.Question)
		}
		if now := s.Inbox.Away(""); now != away {
			away = now
			c.send(wire.EventAway, wire.Away{Away: away})
		}
		if err := http.NewResponseController(c.w).Flush(); err != nil {
			return streamed{}, err
		}
		if len(records) > 0 {
			continue
		}
		select {
		case <-changed:
		case <-heartbeat:
			c.write(": still here\n\n")
		case <-c.ctx.Done():
			return streamed{}, nil
		}
	}
}

func (c *call) send(event string, data any) {
	encoded, _ := json.Marshal(data) // our own types always encode
	c.write("event: %s\ndata: %s\n\n", event, encoded)
}

// write leaves its errors to the next flush, which reports them.
func (c *call) write(format string, args ...any) {
	c.limitWrite()
	fmt.Fprintf(c.w, format, args...)
}
