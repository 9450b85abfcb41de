package feishu

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"github.com/larksuite/oapi-sdk-go/v3/ws"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

const (
	// longestPing overrides the 90 seconds or more that Feishu asks for, so that a silent break is noticed within a minute.
	longestPing = 20 * time.Second
	// pongSlack is how late the second of two unanswered pings may be answered.
	pongSlack = 5 * time.Second
	// maxParts bounds the frames of one event, and the events that may lack some.
	maxParts = 256
)

// socket is one long connection.
type socket struct {
	conn    *websocket.Conn
	service int32
	ping    time.Duration
	parts   map[string][][]byte // of the events that are not yet whole, by id

	writing sync.Mutex
}

// dial asks Feishu for an address, which is good once, and connects to it.
func (p *Platform) dial(ctx context.Context) (*socket, error) {
	var reply ws.EndpointResp
	if err := p.request(ctx, http.MethodPost, ws.GenEndpointUri, "", ws.BootstrapRequest{AppID: p.opts.AppID, AppSecret: p.opts.AppSecret}, &reply); err != nil {
		return nil, err
	}
	if reply.Data == nil {
		reply.Data = new(ws.Endpoint)
	}
	address, err := url.Parse(reply.Data.Url)
	if err != nil || address.Host == "" { // the address holds a ticket, so no error quotes it
		return nil, errors.New("the reply names no address for the long connection")
	}
	conn, resp, err := p.network.WebSocket().DialContext(ctx, address.String(), nil)
	if resp != nil {
		resp.Body.Close()
	}
	switch {
	case err != nil && resp == nil:
		return nil, err
	case err != nil && resp.Header.Get(ws.HeaderHandshakeAuthErrCode) == strconv.Itoa(ws.ExceedConnLimit):
		return nil, &chat.Failure{Err: errors.New("the app has too many connections"), Fix: "stop the other programs that are connected as this bot"}
	case err != nil:
		return nil, fmt.Errorf("the connection was refused (HTTP status %d, handshake status %q)", resp.StatusCode, resp.Header.Get(ws.HeaderHandshakeStatus))
	}
	conn.SetReadLimit(maxReply)
	service, _ := strconv.ParseInt(address.Query().Get(ws.ServiceID), 10, 32) // with none, it is 0
	s := &socket{conn: conn, service: int32(service), ping: longestPing, parts: map[string][][]byte{}}
	if asked := reply.Data.ClientConfig; asked != nil && asked.PingInterval > 0 {
		s.ping = min(s.ping, time.Duration(asked.PingInterval)*time.Second)
	}
	return s, nil
}

// serve hands each event to handle, concurrently, until the socket fails or ctx
// ends. It closes the socket only once the events in hand are acknowledged.
func (s *socket) serve(ctx context.Context, handle func(context.Context, []byte) (any, error)) error {
	defer s.conn.Close()
	var tasks sync.WaitGroup
	defer tasks.Wait()
	handling := context.WithoutCancel(ctx)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	tasks.Go(func() { s.keepPinging(ctx) })
	for {
		_ = s.conn.SetReadDeadline(time.Now().Add(2*s.ping + pongSlack)) // the read finds a closed socket
		if ctx.Err() != nil {
			return ctx.Err()
		}
		_, data, err := s.conn.ReadMessage()
		if err != nil {
			return err
		}
		var frame ws.Frame
		if frame.Unmarshal(data) != nil || ws.Headers(frame.Headers).GetString(ws.HeaderType) != string(ws.MessageTypeEvent) {
			continue // a pong
		}
		if payload, whole := s.assemble(frame); whole {
			tasks.Go(func() {
				began := time.Now()
				response, err := handle(handling, payload)
				s.acknowledge(frame, response, err, time.Since(began))
			})
		}
	}
}

// keepPinging pings until ctx ends, and then ends the read that is under way.
func (s *socket) keepPinging(ctx context.Context) {
	for ctx.Err() == nil {
		s.write(ws.NewPingFrame(s.service))
		_ = transport.Pause(ctx, s.ping)
	}
	_ = s.conn.NetConn().SetReadDeadline(time.Now()) // a closed socket has no read to end
}

// assemble returns an event's payload once all of its frames have come.
func (s *socket) assemble(frame ws.Frame) (payload []byte, whole bool) {
	headers := ws.Headers(frame.Headers)
	id, count, position := headers.GetString(ws.HeaderMessageID), headers.GetInt(ws.HeaderSum), headers.GetInt(ws.HeaderSeq)
	if count <= 1 {
		return frame.Payload, true
	}
	if count > maxParts || position < 0 || position >= count {
		return nil, false
	}
	if len(s.parts) >= maxParts {
		clear(s.parts) // Feishu repeats an event that gets no acknowledgement
	}
	if len(s.parts[id]) != count {
		s.parts[id] = make([][]byte, count)
	}
	parts := s.parts[id]
	if parts[position] = frame.Payload; slices.ContainsFunc(parts, func(part []byte) bool { return part == nil }) {
		return nil, false
	}
	delete(s.parts, id)
	return bytes.Join(parts, nil), true
}

// acknowledge sends an event's frame back, with the outcome in place of its payload.
func (s *socket) acknowledge(frame ws.Frame, response any, failed error, took time.Duration) {
	outcome := ws.NewResponseByCode(http.StatusOK)
	if failed != nil {
		outcome.StatusCode = http.StatusInternalServerError
	} else if response != nil {
		outcome.Data = []byte(encode(response))
	}
	frame.Payload, _ = json.Marshal(outcome) // plain data always encodes
	frame.Headers = append(frame.Headers, ws.Header{Key: ws.HeaderBizRt, Value: strconv.FormatInt(took.Milliseconds(), 10)})
	s.write(&frame)
}

// write sends a frame. If that fails it closes the socket, which the reader then reports.
func (s *socket) write(frame *ws.Frame) {
	s.writing.Lock()
	defer s.writing.Unlock()
	data, err := frame.Marshal()
	if errors.Join(err, s.conn.SetWriteDeadline(time.Now().Add(pongSlack)), s.conn.WriteMessage(websocket.BinaryMessage, data)) != nil {
		s.conn.Close()
	}
}
