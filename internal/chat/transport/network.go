// Package transport is what the platforms' own packages share: connections that
// notice a dead network, the reading of missed messages, and the restoring of
// what a chat's app did to a person's text.
package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/beckon/beckon/internal/chat"
)

const (
	// CallTimeout ends a call to which nothing comes back.
	CallTimeout = 15 * time.Second
	// connectTimeout is short, so that an attempt made before the network is back does not delay the next.
	connectTimeout = 6 * time.Second
	// An HTTP/2 connection that is quiet for pingAfter is pinged, and closed if no pong comes in pongWithin.
	pingAfter, pongWithin = 20 * time.Second, 10 * time.Second
	// idleLife is shorter than any platform takes to notice a silent socket. By
	// then, no connection from before the break is left for the next call to use.
	idleLife = 20 * time.Second
)

// Network is one platform's HTTP and WebSocket connections. A status of 500 or
// more is an error. No error holds a request's address, which may be a secret.
type Network struct {
	pool *http.Transport

	mu    sync.Mutex
	conns map[*conn]bool
}

// NewNetwork returns a network with no connection yet.
func NewNetwork() *Network {
	n := &Network{conns: map[*conn]bool{}}
	n.pool = &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: n.dial, TLSHandshakeTimeout: connectTimeout, IdleConnTimeout: idleLife,
		ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pongWithin},
	}
	return n
}

// Do makes a call within [CallTimeout], the reading of its response included.
func (n *Network) Do(req *http.Request) (*http.Response, error) { return n.send(req, CallTimeout) }

// Stream makes a call that only its context ends.
func (n *Network) Stream(req *http.Request) (*http.Response, error) { return n.send(req, 0) }

func (n *Network) send(req *http.Request, timeout time.Duration) (*http.Response, error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	client := http.Client{Transport: n.pool, Timeout: timeout}
	resp, err := client.Do(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
	if addressed, ok := errors.AsType[*url.Error](err); ok {
		err = addressed.Err
	}
	switch {
	case err != nil && !connected.Load():
		return nil, &chat.Failure{Class: chat.TryAgain, Err: err}
	case err != nil:
		return nil, err
	case resp.StatusCode >= http.StatusInternalServerError:
		resp.Body.Close() // often a gateway's page, which a library would fail to read, or quote
		return nil, &chat.Failure{Class: StatusClass(resp.StatusCode), Err: fmt.Errorf("HTTP status %s", resp.Status)}
	}
	return resp, nil
}

// StatusClass classes a response that holds no verdict of the platform's own.
func StatusClass(status int) chat.Class {
	switch {
	case status == http.StatusServiceUnavailable, status/100 == 4:
		return chat.TryAgain
	case status/100 == 5:
		return chat.ServerDown
	}
	return chat.MaybeSent
}

// WebSocket returns a dialer whose connections are this network's.
func (n *Network) WebSocket() *websocket.Dialer {
	return &websocket.Dialer{Proxy: http.ProxyFromEnvironment, NetDialContext: n.dial, HandshakeTimeout: CallTimeout}
}

// DropConnections implements [chat.Redialer].
func (n *Network) DropConnections() {
	n.pool.CloseIdleConnections() // so that no call is handed one that is about to close
	n.mu.Lock()
	defer n.mu.Unlock()
	for c := range n.conns {
		c.Conn.Close()
	}
	clear(n.conns)
}

func (n *Network) dial(ctx context.Context, network, address string) (net.Conn, error) {
	raw, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	c := &conn{raw, n}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.conns[c] = true
	return c, nil
}

type conn struct {
	net.Conn
	network *Network
}

func (c *conn) Close() error {
	c.network.mu.Lock()
	delete(c.network.conns, c)
	c.network.mu.Unlock()
	return c.Conn.Close()
}

// Pause waits for d, unless ctx ends first.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
