// Package appserver is a client of Codex's shared app-server. It keeps track of
// what each thread waits for, and carries replies and messages back.
//
// It never answers a request by itself, not even with an error: Codex would
// take that for the person's answer.
package appserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/beckon/beckon/internal/version"
)

// callTimeout is far longer than any call takes, short of a stopped server.
const callTimeout = 30 * time.Second

// Refusal is the server's definite no: the call did nothing.
type Refusal struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// Error leaves out the message, which may repeat what was sent.
func (r *Refusal) Error() string { return fmt.Sprintf("refused with code %d", r.Code) }

var errClosed = errors.New("the connection has closed")

// Conn is one connection. What it knows ends with it, since a new server
// numbers its requests from 0 again. It is safe for concurrent use.
type Conn struct {
	ws     *websocket.Conn
	closed chan struct{}
	opened time.Time

	mu      sync.Mutex
	lastID  int
	calls   map[string]chan message
	threads map[string]*thread
}

type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *Refusal        `json:"error"`
}

// decode reads the reply to a call.
func (m message) decode(result any) error {
	switch {
	case m.Error != nil:
		return m.Error
	case result == nil:
		return nil
	}
	return json.Unmarshal(m.Result, result)
}

type object = map[string]any

func handshake() object {
	return object{
		"clientInfo": object{"name": "beckon", "version": version.String()},
		"capabilities": object{"experimentalApi": true, "optOutNotificationMethods": []string{
			"item/agentMessage/delta", "item/plan/delta", "item/reasoning/textDelta", "item/reasoning/summaryTextDelta", "turn/diff/updated",
		}},
	}
}

// Dial joins the server at a socket. The first client to join gives its name to
// the server, so wait until it holds a thread.
func Dial(ctx context.Context, socket string) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	socket, err := filepath.EvalSymlinks(socket) // the link may be too long for an address
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	defer transport.CloseIdleConnections()
	ws, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}}) //nolint:bodyclose // the library owns the body
	if err != nil {
		return nil, err
	}
	ws.SetReadLimit(-1) // a turn comes back whole, however long
	c := &Conn{ws: ws, closed: make(chan struct{}), opened: time.Now(), calls: map[string]chan message{}, threads: map[string]*thread{}}
	go c.listen()
	err = c.call(ctx, "initialize", handshake(), nil)
	if err == nil {
		err = c.send(ctx, object{"method": "initialized"})
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends the connection, and with it every subscription.
func (c *Conn) Close() {
	_ = c.ws.CloseNow() // it may have closed already
	<-c.closed
}

// Opened returns when the connection was made.
func (c *Conn) Opened() time.Time { return c.opened }

// Closed reports whether the connection has ended.
func (c *Conn) Closed() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}

func (c *Conn) listen() {
	for {
		_, data, err := c.ws.Read(context.Background())
		if err != nil {
			break
		}
		var m message
		if json.Unmarshal(data, &m) == nil {
			c.receive(m)
		}
	}
	_ = c.ws.CloseNow()
	close(c.closed)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, th := range c.threads {
		th.changed()
	}
}

func (c *Conn) receive(m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.Method != "" {
		c.notice(m)
	} else if reply := c.calls[string(m.ID)]; reply != nil {
		delete(c.calls, string(m.ID))
		reply <- m
	}
}

func (c *Conn) send(ctx context.Context, m object) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return c.ws.Write(ctx, websocket.MessageText, data)
}

// call returns a [Refusal], or an error that leaves the outcome unknown.
func (c *Conn) call(ctx context.Context, method string, params object, result any) error {
	reply := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.calls[strconv.Itoa(id)] = reply
	c.mu.Unlock()

	err := c.send(ctx, object{"id": id, "method": method, "params": params})
	if err == nil {
		select {
		case m := <-reply:
			err = m.decode(result)
		case <-c.closed:
			err = errClosed
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(callTimeout):
			err = context.DeadlineExceeded
			c.Close()
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

// Message is a user message.
type Message struct {
	ClientID string // names it in the thread's record
	Text     string
	// Mode, if it is set, takes the thread out of Plan mode.
	Mode *DefaultMode
}

// DefaultMode is what a thread works with outside Plan mode.
type DefaultMode struct {
	Model  string
	Effort string // empty for the model's own default
}

func (m Message) params(threadID string) object {
	params := object{"threadId": threadID, "clientUserMessageId": m.ClientID, "input": []object{{"type": "text", "text": m.Text}}}
	if m.Mode != nil {
		settings := object{"model": m.Mode.Model}
		if m.Mode.Effort != "" {
			settings["reasoning_effort"] = m.Mode.Effort
		}
		params["collaborationMode"] = object{"mode": "default", "settings": settings}
	}
	return params
}

// Effort returns the reasoning effort that Codex's configuration sets for a directory, if any.
func (c *Conn) Effort(ctx context.Context, dir string) (string, error) {
	var read struct {
		Config struct {
			Effort string `json:"model_reasoning_effort"`
		}
	}
	err := c.call(ctx, "config/read", object{"cwd": dir}, &read)
	return read.Config.Effort, err
}

// Say gives a thread a message. It steers the turn if one is given and still
// runs, and otherwise starts one. Only a [Refusal] means that it was not taken.
func (c *Conn) Say(ctx context.Context, threadID, turnID string, m Message) error {
	params := m.params(threadID)
	if turnID != "" {
		params["expectedTurnId"] = turnID
		err := c.call(ctx, "turn/steer", params, nil)
		if _, refused := errors.AsType[*Refusal](err); !refused {
			return err
		}
		delete(params, "expectedTurnId")
	}
	return c.call(ctx, "turn/start", params, nil)
}

// Reply answers a request that this connection was given. Codex takes the first
// reply to a request and drops the rest, and does not say which was first.
func (c *Conn) Reply(ctx context.Context, r Request, result any) error {
	c.mu.Lock()
	if th := c.threads[r.ThreadID]; th != nil {
		if pending := th.request(r.ID); pending != nil {
			pending.Replied = true
		}
	}
	c.mu.Unlock()
	return c.send(ctx, object{"id": json.RawMessage(r.ID), "result": result})
}
