package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/outbox"
	"github.com/beckon/beckon/internal/health"
)

const (
	// steadyAfter is how long a connection lasts before its loss is news, and
	// not one more in a run of failures.
	steadyAfter = 30 * time.Second
	// rivalMemory is how long a sign of a second consumer stays on show.
	rivalMemory = time.Hour
	// drainTime lets a connection that outlived a stop of the process hand over what it holds, or find that it is dead.
	drainTime = 2 * time.Second
)

var errHungUp = errors.New("reconnecting after sleep")

// connection is how listening to the platform stands.
type connection struct {
	mu         sync.Mutex
	cancel     context.CancelCauseFunc // ends the present attempt, or the wait after it
	caughtUp   chan struct{}           // closed while isCaughtUp
	isCaughtUp bool
	upSince    time.Time
	err        error
	rival      string
	rivalAt    time.Time
}

func (c *connection) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *connection) hangUp() {
	c.update(func() {
		if c.fellBehind(); c.cancel != nil {
			c.cancel(errHungUp)
		}
	})
}

// fellBehind notes that people may write what nobody hears. The caller holds the lock.
func (c *connection) fellBehind() {
	if c.isCaughtUp {
		c.isCaughtUp, c.caughtUp = false, make(chan struct{})
	}
}

// listen keeps a connection up until ctx ends.
func (b *Bot) listen(ctx context.Context) {
	c := &b.connection
	var retries outbox.Retries
	for first := true; ctx.Err() == nil; {
		attempt, cancel := context.WithCancelCause(ctx)
		c.update(func() { c.cancel = cancel })
		err := b.platform.Listen(attempt, b)
		err = cmp.Or(context.Cause(attempt), err, errors.New("the connection was closed"))
		c.update(func() {
			if ctx.Err() == nil && (c.err == nil || c.err.Error() != err.Error()) {
				b.log.Warn("not connected", "error", err)
			}
			first = first || !c.upSince.IsZero() && time.Since(c.upSince) > steadyAfter
			c.upSince, c.err = time.Time{}, err
			c.fellBehind()
		})
		pause := chat.FailureOf(err).After
		if first { // clicks made meanwhile are lost, so the first retry is at once
			retries.Reset()
		} else {
			pause = max(pause, retries.Next())
		}
		outbox.Sleep(attempt, pause, nil)
		first = attempt.Err() != nil
		cancel(nil)
	}
}

// CatchUp returns once all that people have written so far has been acted on, or when ctx ends.
func (b *Bot) CatchUp(ctx context.Context) {
	if cards, err := b.unfinished(ctx); err == nil && len(cards) == 0 {
		return
	}
	outbox.Sleep(ctx, drainTime, nil)
	var caughtUp <-chan struct{}
	b.connection.update(func() { caughtUp = b.connection.caughtUp })
	select {
	case <-caughtUp:
	case <-ctx.Done():
	}
}

// Connected implements [chat.Receiver].
func (b *Bot) Connected() {
	b.connection.update(func() { b.connection.upSince, b.connection.err = time.Now(), nil })
	b.outbox.RetryNow()
}

// CaughtUp implements [chat.Receiver].
func (b *Bot) CaughtUp() {
	c := &b.connection
	c.update(func() {
		if !c.isCaughtUp {
			c.isCaughtUp = true
			close(c.caughtUp)
		}
	})
}

// Rival implements [chat.Receiver].
func (b *Bot) Rival(sign string) {
	b.connection.update(func() { b.connection.rival, b.connection.rivalAt = sign, time.Now() })
}

// Health reports the worst that is wrong with the chat, if anything is.
func (b *Bot) Health() health.Report {
	name, everybody := b.traits.Name, b.gate.Settings().Everybody
	to, trouble := b.outbox.Trouble()
	c := &b.connection
	c.mu.Lock()
	defer c.mu.Unlock()
	state := health.Link{Name: name}
	switch {
	case c.err != nil:
		state.Detail = "not connected: " + c.err.Error()
		state.Fix = cmp.Or(chat.FailureOf(c.err).Fix, "Beckon keeps trying; check the network")
	case c.upSince.IsZero():
		state.Detail = "connecting"
	case trouble != nil:
		state.Detail, state.Fix = fmt.Sprintf("cannot write to %s: %v", to, trouble), chat.FailureOf(trouble).Fix
	case b.retired.Load():
		state.Detail, state.Fix = "its cards were closed by `beckon setup --remove`", "restart Beckon to use this chat again"
	case c.rival != "" && time.Since(c.rivalAt) < rivalMemory:
		state.Detail = "another program may be connected as this bot: " + c.rival
		state.Fix = "stop it, or give it a bot of its own; several machines share a bot through a hub"
	case len(everybody.Chats) == 0:
		state.Detail, state.Fix = "connected, but no chat is set", "set "+name+".chat, or run `beckon setup "+name+"`"
	case len(everybody.People) == 0:
		state.Detail, state.Fix = "connected, but nobody may answer", "add your id to "+name+".allow"
	default:
		state.OK, state.Detail = true, "connected"
	}
	return health.Report{Links: []health.Link{state}}
}
