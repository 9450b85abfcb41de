package ntfy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

const (
	// longestSilence is a little over the 45 seconds between a server's keepalives.
	longestSilence = 52 * time.Second
	// cacheDelay is how long a server may take to cache a message that it has given to its subscribers. A busy one does it in batches.
	cacheDelay = 3 * time.Second
	// maxLine is well above the largest message that a server takes.
	maxLine = 1 << 20
)

var (
	errSilent  = errors.New("the server has gone silent")
	errNotNtfy = &chat.Failure{Class: chat.MaybeSent, Err: errors.New("the reply is not ntfy's"), Fix: fixAddress}
)

// listener hands one subscription's presses to a receiver.
type listener struct {
	*Platform
	receiver chat.Receiver
	opened   func()

	mu      sync.Mutex
	last    string          // the id of the last message that was read
	handled map[string]bool // the presses' message ids
}

// Listen implements [chat.Platform]. The cache is read before the subscription, which does not mark
// its end, and again soon after: a message that was on its way into the cache is in neither of those.
func (p *Platform) Listen(ctx context.Context, r chat.Receiver) error {
	settings, err := p.store.Settings(ctx, settingPrefix)
	if err != nil {
		return err
	}
	open := make(chan struct{})
	l := &listener{
		Platform: p, receiver: r, opened: sync.OnceFunc(func() { close(open) }),
		last: cmp.Or(settings[sinceSetting], "all"), handled: map[string]bool{},
	}
	if err := l.readCache(ctx, l.last); err != nil {
		return err
	}
	since := l.last
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return cmp.Or(l.read(ctx, url.Values{"since": {since}}), errors.New("the server ended the subscription"))
	})
	group.Go(func() error {
		select {
		case <-open:
		case <-ctx.Done():
		}
		select {
		case <-time.After(cacheDelay):
			return l.readCache(ctx, since)
		case <-ctx.Done():
			return nil
		}
	})
	return group.Wait()
}

// readCache acts on the messages after one. A server that no longer knows that one gives its whole cache.
func (l *listener) readCache(ctx context.Context, since string) error {
	return l.read(ctx, url.Values{"since": {since}, "poll": {"1"}})
}

// read acts on each line of the reply topic.
func (l *listener) read(ctx context.Context, query url.Values) error {
	stream, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(transport.CallTimeout, func() { cancel(errSilent) })
	defer watchdog.Stop()
	resp, err := l.call(stream, l.network.Stream, http.MethodGet, "/"+l.ReplyTopic+"/json?"+query.Encode(), nil)
	if err != nil {
		return cmp.Or(context.Cause(stream), err)
	}
	defer resp.Body.Close()
	lines := bufio.NewScanner(resp.Body)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		watchdog.Reset(longestSilence)
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil || e.Event == "" {
			return cmp.Or(context.Cause(stream), lines.Err(), error(errNotNtfy))
		}
		if err := l.handle(ctx, e); err != nil {
			return err
		}
	}
	return cmp.Or(context.Cause(stream), lines.Err())
}

func (l *listener) handle(ctx context.Context, e event) error {
	if e.Event == "open" {
		l.receiver.Connected()
		l.receiver.CaughtUp()
		l.opened()
	}
	if e.Event != "message" {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = e.ID
	pressed, ok := readPress(e.Message, l.key)
	if !ok || l.handled[e.ID] {
		return nil
	}
	l.handled[e.ID] = true
	// A press is its own id, so pressing twice or replaying the cache gets the first verdict again.
	outcome := l.receiver.Click(ctx, chat.Click{ID: pressed.String(), At: time.Unix(e.Time, 0), Card: refOf(pressed.card), Action: pressed.action})
	if err := cmp.Or(ctx.Err(), l.store.SetSetting(ctx, settingPrefix+sinceSetting, e.ID)); err != nil {
		return err
	}
	if outcome.Refused && l.refusals.Allow() { // the app shows nothing of a press but that it was sent
		if _, err := l.publish(ctx, l.render(chat.View{Summary: outcome.Toast}, rand.Text())); err != nil {
			l.log.Warn("could not say in ntfy why a press was refused", "error", err)
		}
	}
	return nil
}
