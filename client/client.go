// Package client talks to a Beckon daemon: it asks questions, as an agent
// would, and lists and answers them, as a person would.
//
// A call fails at once, with [ErrUnreachable], if no daemon runs. A call that
// a restart of the daemon interrupts is repeated under the same key, so that
// nothing is asked or answered twice. A definite no is a [question.Refusal].
package client

import (
	"context"
	"errors"
	"time"

	"github.com/beckon/beckon/internal/backoff"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// ErrUnreachable is returned, wrapped, when no daemon takes a call.
var ErrUnreachable = wire.ErrUnreachable

// Options says how to reach a daemon: by Socket, or by URL with Token. The
// zero value follows the environment as the beckon command does: BECKON_URL
// and BECKON_TOKEN, or else the socket in BECKON_HOME or ~/.beckon.
type Options struct {
	Socket    string
	URL       string
	Token     string
	CA        string // a PEM file with the only certificates to trust
	PlainHTTP bool   // allow http:// beyond loopback
}

// Client is a connection to one daemon. It is safe for concurrent use.
type Client struct{ conn *wire.Conn }

// New returns a client. It dials nothing yet.
func New(opts Options) (*Client, error) {
	addr := wire.Address(opts)
	var err error
	if opts.Socket == "" && opts.URL == "" {
		if addr, err = wire.AddressFromEnv(); err != nil {
			return nil, err
		}
	}
	conn, err := wire.Connect(addr)
	if err != nil {
		return nil, err
	}
	return &Client{conn}, nil
}

// Close drops the connections that are not in use.
func (c *Client) Close() { c.conn.Close() }

// restartWait is how long a short call waits for a daemon that went away under it.
const restartWait = 30 * time.Second

// call makes a short call that is safe to repeat.
func (c *Client) call(ctx context.Context, method, path string, in, out any) error {
	err := c.conn.Brief(ctx, method, path, in, out)
	if !errors.Is(err, wire.ErrInterrupted) {
		return err
	}
	again := c.persist(ctx, method, path, in, out)
	if errors.Is(again, ErrUnreachable) {
		return err // the first attempt may have taken effect, which ErrUnreachable would deny
	}
	return again
}

// persist is call for a daemon that is known to have been running.
func (c *Client) persist(ctx context.Context, method, path string, in, out any) error {
	giveUp := time.Now().Add(restartWait)
	for pause := pauses(); ; {
		err := c.conn.Brief(ctx, method, path, in, out)
		if !daemonAway(err) || time.Now().After(giveUp) || !pause.Wait(ctx) {
			return err
		}
	}
}

func daemonAway(err error) bool {
	return errors.Is(err, wire.ErrUnreachable) || errors.Is(err, wire.ErrInterrupted)
}

// refused reports whether repeating the call would be pointless.
func refused(err error) bool { return question.ReasonOf(err) != "" }

// pauses paces attempts. They stay well under the ten seconds that a restarted
// daemon waits for its callers.
func pauses() *backoff.Pauses {
	return &backoff.Pauses{First: 10 * time.Millisecond, Longest: 500 * time.Millisecond}
}
