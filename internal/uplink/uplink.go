// Package uplink is the channel by which a machine shows its questions on a
// hub. The machine dials out, publishes its questions by revision, and judges
// the answers that were given there like any others.
//
// It stores nothing. The hub says how far it has come, and a reply's key makes
// it safe to be handed twice.
package uplink

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/beckon/beckon/internal/backoff"
	"github.com/beckon/beckon/internal/broadcast"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/roster"
	"github.com/beckon/beckon/internal/version"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// Caller makes calls to the hub.
type Caller interface {
	Call(ctx context.Context, method, path string, in, out any) error
	// Close drops the connections that are not in use.
	Close()
}

// Options configures an Uplink.
type Options struct {
	Inbox    *inbox.Inbox
	Roster   *roster.Roster
	Presence *presence.Presence
	Hub      Caller
	Kinds    config.Kinds // what leaves the machine, and may be answered from the hub
	// NoChat reports whether this machine's routes keep a question out of chat.
	NoChat func(question.Question) bool
	Log    *slog.Logger
}

// Uplink keeps one hub up to date.
type Uplink struct {
	opts     Options
	link     atomic.Pointer[health.Link]
	woke     chan struct{}
	caughtUp broadcast.Signal
}

const (
	// callWait is how long the hub may be silent, beyond any wait that it was
	// asked for, before the connection counts as dead.
	callWait = 15 * time.Second

	// The pauses between attempts. The longest is short enough that a hub that
	// restarts hears from every machine before it calls them away.
	firstPause, longestPause = 100 * time.Millisecond, 4 * time.Second
	// refusedPause applies when only a person can mend it.
	refusedPause = time.Minute
)

// New returns an Uplink that is not yet connected.
func New(opts Options) *Uplink {
	u := &Uplink{opts: opts, woke: make(chan struct{}, 1)}
	u.show(false, "connecting", "")
	return u
}

// Health says how the connection stands.
func (u *Uplink) Health() health.Report { return health.Report{Links: []health.Link{*u.link.Load()}} }

func (u *Uplink) show(ok bool, detail, fix string) {
	link := health.Link{Name: "hub", OK: ok, Detail: detail, Fix: fix}
	if old := u.link.Swap(&link); old != nil && *old != link {
		u.opts.Log.Info("hub", "connected", ok, "detail", detail)
	}
}

// Woke drops the connection, which has not survived the sleep.
func (u *Uplink) Woke() {
	select {
	case u.woke <- struct{}{}:
	default:
	}
}

var errWoke = errors.New("connecting again after sleep")

// Run stays connected until ctx ends.
func (u *Uplink) Run(ctx context.Context) error {
	for pauses := (backoff.Pauses{First: firstPause, Longest: longestPause}); ; {
		began := time.Now()
		err := u.connect(ctx)
		u.opts.Hub.Close()
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being stopped is no failure
		}
		if time.Since(began) > longestPause {
			pauses.Reset()
		}
		wait := pauses.Next()
		switch question.ReasonOf(err) {
		case "", question.Closed:
			u.show(false, err.Error(), "Questions work here meanwhile, and the hub catches up. If this lasts, check hub.url and hub.ca, and that the hub runs.")
		case wire.Unauthorized, question.Forbidden:
			wait = refusedPause
			u.show(false, "the hub refuses this machine's token", "Run `beckon machine add NAME` on the hub, and give its token to `beckon setup hub` here.")
		default:
			wait = refusedPause
			u.show(false, err.Error(), "Run the same release of Beckon here and on the hub.")
		}
		select {
		case <-time.After(wait):
		case <-u.woke:
		case <-ctx.Done():
			return nil
		}
	}
}

// connect runs one session, and returns why it ended.
func (u *Uplink) connect(ctx context.Context) error {
	select {
	case <-u.woke: // this is the new connection that it asks for
	default:
	}
	began := time.Now()
	var welcome wire.Welcome
	hello := wire.Hello{Protocol: wire.Protocol, Version: version.String(), Now: time.Now()}
	if err := u.call(ctx, 0, http.MethodPost, "/v1/uplink/hello", hello, &welcome); err != nil {
		return err
	}
	s := &session{u, welcome}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return (&publisher{session: s}).run(ctx) })
	group.Go(func() error { return s.judgeProposals(ctx, time.Since(began)) })
	group.Go(func() error {
		select {
		case <-u.woke:
			return errWoke
		case <-ctx.Done():
			return nil
		}
	})
	return group.Wait()
}

var errSilent = errors.New("the hub has gone silent")

func (u *Uplink) call(ctx context.Context, extra time.Duration, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, callWait+extra, errSilent)
	defer cancel()
	return u.opts.Hub.Call(ctx, method, path, in, out)
}
