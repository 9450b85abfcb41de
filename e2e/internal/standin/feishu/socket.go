package feishu

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/beckon/beckon/e2e/internal/rig"
)

const serviceID = 7

// socket is one long connection.
type socket struct {
	conn       *websocket.Conn
	disconnect func()
	closed     chan struct{}
	writing    sync.Mutex
	acks       sync.Map // message_id to chan ack
}

type ack struct {
	Code    int
	Headers map[string]string
	Data    []byte
}

func (s *Server) bootstrap(w http.ResponseWriter, r *http.Request) {
	var body struct{ AppID, AppSecret, ClientAssertion string }
	if !s.read(w, r, &body) {
		return
	}
	quirks := s.quirk()
	if body.AppID != s.AppID || body.AppSecret != s.AppSecret {
		quirks.BootstrapCode = 1000040345
	}
	if quirks.BootstrapCode != 0 {
		reply(w, http.StatusOK, object{"code": quirks.BootstrapCode, "msg": "app_id or app_secret is invalid"})
		return
	}
	reply(w, http.StatusOK, object{"code": 0, "data": object{
		"URL":          strings.Replace(s.URL, "http", "ws", 1) + "/ws/v2?device_id=1&service_id=7&ticket=" + rand.Text(),
		"ClientConfig": object{"ReconnectCount": -1, "ReconnectInterval": 90, "ReconnectNonce": 25, "PingInterval": cmp.Or(quirks.PingSeconds, 90)},
	}})
}

func (s *Server) accept(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	k := &socket{conn: conn, closed: make(chan struct{})}
	var backlog []object
	s.locked(func() {
		s.sockets, backlog, s.unacked = append(s.sockets, k), s.unacked, nil
		k.disconnect = s.room.Connect()
	})
	defer close(k.closed)
	defer s.hangUp(k)
	go func() {
		for _, event := range backlog {
			s.deliverMessage(event)
		}
	}()
	for {
		kind, data, err := conn.ReadMessage()
		if err != nil {
			return
		}
		f, err := decodeFrame(data)
		if err != nil || kind != websocket.BinaryMessage || f.service != serviceID {
			s.room.Violate("a frame must be binary and for service %d: %v", serviceID, err)
			return
		}
		s.take(k, f)
	}
}

func (s *Server) take(k *socket, f frame) {
	if f.method == controlFrame && f.headers["type"] == "ping" {
		k.write(frame{service: serviceID, method: controlFrame, headers: map[string]string{"type": "pong"}})
		return
	}
	var a ack
	waiting, known := k.acks.LoadAndDelete(f.headers["message_id"])
	if err := json.Unmarshal(f.payload, &a); err != nil || !known || f.method != dataFrame || f.headers["biz_rt"] == "" {
		s.room.Violate("a frame is neither a ping nor the ack of an event: %v", f.headers)
		return
	}
	if a.Code != http.StatusOK {
		s.room.Violate("an event was acknowledged with %d", a.Code)
	}
	waiting.(chan ack) <- a
}

func (k *socket) write(f frame) {
	k.writing.Lock()
	defer k.writing.Unlock()
	_ = k.conn.WriteMessage(websocket.BinaryMessage, f.encode()) // the reader notices a dead socket
}

func (s *Server) hangUp(k *socket) {
	s.locked(func() { s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == k }) })
	k.disconnect()
	k.conn.Close()
}

func (s *Server) openSockets() (sockets []*socket) {
	s.locked(func() { sockets = slices.Clone(s.sockets) })
	return sockets
}

// Drop implements standin.Chat.
func (s *Server) Drop() {
	for _, k := range s.openSockets() {
		s.hangUp(k)
	}
}

// deliver sends an event down the newest connection, and waits for its ack.
// Feishu would pick a connection at random, and wait for 3 seconds.
func (s *Server) deliver(kind string, event object) (response []byte, acked bool) {
	sockets := s.openSockets()
	if len(sockets) == 0 {
		return nil, false
	}
	k, id, acks := sockets[len(sockets)-1], rand.Text(), make(chan ack, 1)
	k.acks.Store(id, acks)
	payload := []byte(encode(object{"schema": "2.0", "event": event, "header": object{
		"event_id": rand.Text(), "event_type": kind, "create_time": strconv.FormatInt(time.Now().UnixMilli(), 10), "app_id": s.AppID, "tenant_key": "tenant1",
	}}))
	parts := slices.Collect(slices.Chunk(payload, cmp.Or(s.quirk().FrameBytes, len(payload))))
	for i, part := range slices.Backward(parts) { // their order is not promised
		k.write(frame{service: serviceID, method: dataFrame, payload: part, headers: map[string]string{
			"type": "event", "message_id": id, "trace_id": id, "sum": strconv.Itoa(len(parts)), "seq": strconv.Itoa(i),
		}})
	}
	select {
	case a := <-acks:
		return a.Data, true
	case <-k.closed:
	case <-time.After(rig.Patience):
		s.room.Violate("an event of type %s was never acknowledged", kind)
	}
	if len(acks) > 0 {
		return (<-acks).Data, true
	}
	return nil, false
}

// deliverMessage keeps a message that is not acknowledged for the next connection.
func (s *Server) deliverMessage(event object) {
	for {
		before := s.openSockets()
		if _, acked := s.deliver("im.message.receive_v1", event); acked || s.quirk().NoRedelivery {
			return
		}
		var kept bool
		s.locked(func() {
			if kept = len(s.sockets) == 0 || slices.Equal(s.sockets, before); kept {
				s.unacked = append(s.unacked, event)
			}
		})
		if kept {
			return
		}
	}
}

// Notify sends an event that Beckon has no use for, and reports whether it was acknowledged.
func (s *Server) Notify(kind string) bool {
	_, acked := s.deliver(kind, object{})
	return acked
}
