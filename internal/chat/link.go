package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/health"
)

const (
	// steadyAfter is how long a connection lasts before its loss is news, and
	// not one more in a run of failures.
	steadyAfter = 30 * time.Second
	// rivalMemory is how long a sign of a second consumer stays on show.
	rivalMemory = time.Hour
)

var errHungUp = errors.New("reconnecting after sleep")

// link is how the connection to the platform stands.
type link struct {
	mu      sync.Mutex
	cancel  context.CancelCauseFunc // ends the present attempt, or the wait after it
	upSince time.Time
	err     error
	rival   string
	rivalAt time.Time
}

func (l *link) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *link) hangUp() {
	l.update(func() {
		if l.cancel != nil {
			l.cancel(errHungUp)
		}
	})
}

// listen keeps a connection up until ctx ends.
func (b *Bot) listen(ctx context.Context) {
	l := &b.link
	for failures := 0; ctx.Err() == nil; failures++ {
		attempt, cancel := context.WithCancelCause(ctx)
		l.update(func() { l.cancel = cancel })
		err := b.platform.Listen(attempt, b)
		err = cmp.Or(context.Cause(attempt), err, errors.New("the connection was closed"))
		l.update(func() {
			if ctx.Err() == nil && (l.err == nil || l.err.Error() != err.Error()) {
				b.log.Warn("not connected", "error", err)
			}
			if !l.upSince.IsZero() && time.Since(l.upSince) > steadyAfter {
				failures = 0
			}
			l.upSince, l.err = time.Time{}, err
		})
		if failures > 0 || failureOf(err).After > 0 { // clicks made meanwhile are lost, so the first retry is at once
			sleep(attempt, max(failureOf(err).After, backoff(max(failures-1, 0))), nil)
		}
		if attempt.Err() != nil {
			failures = 0
		}
		cancel(nil)
	}
}

// Connected implements [Receiver].
func (b *Bot) Connected() {
	b.link.update(func() { b.link.upSince, b.link.err = time.Now(), nil })
	b.outbox.retryNow()
}

// Rival implements [Receiver].
func (b *Bot) Rival(sign string) {
	b.link.update(func() { b.link.rival, b.link.rivalAt = sign, time.Now() })
}

// Health reports the worst that is wrong with the chat, if anything is.
func (b *Bot) Health() health.Report {
	name := b.traits.Name
	to, trouble := b.outbox.trouble()
	l := &b.link
	l.mu.Lock()
	defer l.mu.Unlock()
	state := health.Link{Name: name}
	switch {
	case l.err != nil:
		state.Detail = "not connected: " + l.err.Error()
		state.Fix = cmp.Or(failureOf(l.err).Fix, "Beckon keeps trying; check the network")
	case l.upSince.IsZero():
		state.Detail = "connecting"
	case trouble != nil:
		state.Detail, state.Fix = fmt.Sprintf("cannot write to %s: %v", to, trouble), failureOf(trouble).Fix
	case l.rival != "" && time.Since(l.rivalAt) < rivalMemory:
		state.Detail = "another program may be connected as this bot: " + l.rival
		state.Fix = "stop it, or give it a bot of its own; several machines share a bot through a hub"
	case len(b.policy.chats) == 0:
		state.Detail, state.Fix = "connected, but no chat is set", "set "+name+".chat, or run `beckon setup "+name+"`"
	case len(b.policy.everyone) == 0:
		state.Detail, state.Fix = "connected, but nobody may answer", "add your id to "+name+".allow"
	default:
		state.OK, state.Detail = true, "connected"
	}
	return health.Report{Links: []health.Link{state}}
}

// CaughtUp implements [Receiver].
func (b *Bot) CaughtUp() {}
