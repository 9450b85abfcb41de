package slack

import (
	"crypto/rand"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// socket is one Socket Mode connection.
type socket struct {
	conn   *websocket.Conn
	write  sync.Mutex
	closed chan struct{}
}

func (k *socket) send(frame object) {
	k.write.Lock()
	defer k.write.Unlock()
	_ = k.conn.WriteJSON(frame) // the reader finds a broken socket
}

func (k *socket) ping() {
	for tick := time.Tick(5 * time.Second); ; {
		_ = k.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(time.Second)) // likewise
		select {
		case <-tick:
		case <-k.closed:
			return
		}
	}
}

func (s *Server) link(w http.ResponseWriter, r *http.Request) {
	upgrader := websocket.Upgrader{CheckOrigin: func(r *http.Request) bool { return r.Header.Get("Origin") == "https://api.slack.com" }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	k := &socket{conn: conn, closed: make(chan struct{})}
	s.mu.Lock()
	s.sockets = append(s.sockets, k)
	count := len(s.sockets) + s.abandoned
	if s.lingering != nil && !slices.Contains(s.sockets, s.lingering) {
		count++
	}
	s.lingering = nil
	k.send(object{"type": "hello", "num_connections": count, "connection_info": object{"app_id": "A0BECKON"}})
	s.mu.Unlock()
	defer s.room.Connect()()
	go k.ping()
	for {
		var ack struct {
			Envelope string `json:"envelope_id"`
		}
		if conn.ReadJSON(&ack) != nil {
			break
		}
		s.mu.Lock()
		s.acks[ack.Envelope] = true
		s.mu.Unlock()
		s.room.Wake()
	}
	conn.Close()
	close(k.closed)
	s.mu.Lock()
	s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == k })
	s.mu.Unlock()
}

// Drop implements standin.Chat.
func (s *Server) Drop() {
	s.mu.Lock()
	sockets := s.sockets
	s.sockets = nil
	s.mu.Unlock()
	for _, k := range sockets {
		k.conn.Close()
	}
	s.http.CloseClientConnections()
}

// Abandon is Drop, but Slack goes on counting the connections, as after a change of network.
func (s *Server) Abandon() {
	s.mu.Lock()
	s.abandoned += len(s.sockets)
	s.mu.Unlock()
	s.Drop()
}

// Refresh asks Beckon to reconnect, as Slack does every few hours, and waits until it has.
func (s *Server) Refresh() {
	s.t.Helper()
	s.mu.Lock()
	old := s.sockets[0]
	s.lingering = old
	s.mu.Unlock()
	old.send(object{"type": "disconnect", "reason": "refresh_requested"})
	s.room.Await("a new connection", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return slices.ContainsFunc(s.sockets, func(k *socket) bool { return k != old })
	})
}

// deliver sends an envelope on the newest connection; with none it is lost. The
// function it returns waits for the ack, and reports whether one came.
func (s *Server) deliver(kind string, payload object, retry int) (acked func() bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sockets) == 0 {
		return func() bool { return false }
	}
	k, id := s.sockets[len(s.sockets)-1], rand.Text()
	k.send(object{"envelope_id": id, "type": kind, "payload": payload, "retry_attempt": retry})
	return func() (ok bool) {
		s.t.Helper()
		s.room.Await("the ack of an envelope", func() bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			ok = s.acks[id]
			return ok || !slices.Contains(s.sockets, k)
		})
		return ok
	}
}

func (s *Server) event(event object, retry int) (acked func() bool) {
	return s.deliver("events_api", object{
		"type": "event_callback", "team_id": "T0TEAM", "api_app_id": "A0BECKON",
		"event_id": "Ev" + rand.Text(), "event_time": time.Now().Unix(), "event": event,
	}, retry)
}
