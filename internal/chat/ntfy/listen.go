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
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

const (
	// longestSilence is a little over the 45 seconds between a server's keepalives.
	longestSilence = 52 * time.Second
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
	since    string // the id of the last message that was read
}

// Listen implements [chat.Platform]. The cache is read by itself first, since a subscription does not mark its end.
func (p *Platform) Listen(ctx context.Context, r chat.Receiver) error {
	settings, err := p.store.Settings(ctx, settingPrefix)
	if err != nil {
		return err
	}
	l := &listener{Platform: p, receiver: r, since: cmp.Or(settings[sinceSetting], "all")}
	if err := l.read(ctx, url.Values{"poll": {"1"}}); err != nil {
		return err
	}
	return cmp.Or(l.read(ctx, url.Values{}), errors.New("the server ended the subscription"))
}

// read acts on each line of the reply topic after the last one that was read.
// A server that no longer knows that one gives its whole cache.
func (l *listener) read(ctx context.Context, query url.Values) error {
	query.Set("since", l.since)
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
	}
	if e.Event != "message" {
		return nil
	}
	l.since = e.ID
	pressed, ok := readPress(e.Message, l.key)
	if !ok {
		return nil
	}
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
