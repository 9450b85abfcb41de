package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

const (
	// backlog is how many envelopes may be acknowledged and not yet acted on.
	backlog = 256
	// longestSilence is also how often the library looks, so it notices a break within twice this.
	longestSilence = 25 * time.Second
	// pasteLimit is the length at which Slack makes several messages of one.
	pasteLimit = 4000
	// The library replaces a lost socket at once, however often. Past this rate, the bot's backoff takes over.
	redialEvery, redialBurst = 10 * time.Second, 4
)

// listener hands one connection's envelopes to a receiver.
type listener struct {
	*Platform
	receiver chat.Receiver
	me       string // the bot's user id
	socket   *socketmode.Client
	tasks    *errgroup.Group
	pastes   transport.Pastes
	greeted  chan struct{} // holds a token while a new socket's history is yet to be read
}

// Listen implements [chat.Platform].
func (p *Platform) Listen(ctx context.Context, r chat.Receiver) error {
	me, err := p.api.AuthTestContext(ctx)
	if err != nil {
		return failure(err)
	}
	tasks, ctx := errgroup.WithContext(ctx)
	socket := socketmode.New(p.api, socketmode.OptionDialer(p.network.WebSocket()), socketmode.OptionPingInterval(longestSilence))
	l := &listener{
		Platform: p, receiver: r, me: me.UserID, socket: socket,
		tasks: tasks, pastes: transport.Pastes{Receiver: r, Limit: pasteLimit}, greeted: make(chan struct{}, 1),
	}
	acknowledged := make(chan socketmode.Event, backlog)
	tasks.Go(func() error { return failure(l.socket.RunContext(ctx)) })
	tasks.Go(func() error { return l.catchUp(ctx) })
	tasks.Go(func() error {
		defer close(acknowledged)
		return l.acknowledge(ctx, acknowledged)
	})
	tasks.Go(func() error {
		for event := range acknowledged {
			if err := l.handle(ctx, event); err != nil {
				return err
			}
		}
		return nil
	})
	return tasks.Wait()
}

// acknowledge answers each envelope at once, since Slack allows three seconds, and
// passes it on. A message that a crash then loses is found again in the history.
func (l *listener) acknowledge(ctx context.Context, acknowledged chan<- socketmode.Event) error {
	dials := rate.NewLimiter(rate.Every(redialEvery), redialBurst)
	for {
		var event socketmode.Event
		select {
		case event = <-l.socket.Events:
		case <-ctx.Done():
			return ctx.Err()
		}
		envelope := event.Request
		switch data := event.Data.(type) {
		case *slack.ConnectionErrorEvent:
			return failure(data.ErrorObj)
		case *slack.ConnectingEvent:
			if !dials.Allow() {
				return errors.New("the connection keeps closing")
			}
		case *socketmode.ErrorBadMessage:
			l.Log.Warn("passing over a Slack envelope that cannot be read")
			envelope = new(socketmode.Request)
			_ = json.Unmarshal(data.Message, envelope) // without an id there is nothing to acknowledge
		}
		if envelope != nil && envelope.EnvelopeID != "" {
			if err := l.socket.AckCtx(ctx, envelope.EnvelopeID, nil); err != nil {
				return err
			}
		}
		select {
		case acknowledged <- event:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *listener) handle(ctx context.Context, event socketmode.Event) error {
	switch data := event.Data.(type) {
	case slack.InteractionCallback:
		l.click(ctx, event.Request.EnvelopeID, &data)
	case *slack.ConnectingEvent:
		l.ours.Add(1)
	case slack.SlashCommand:
		return l.receiver.Message(ctx, readCommand(data))
	}
	switch event.Type {
	case socketmode.EventTypeHello:
		l.hello(int64(event.Request.NumConnections))
	case socketmode.EventTypeEventsAPI:
		var payload struct{ Event slack.Message }
		if json.Unmarshal(event.Request.Payload, &payload) == nil { // events of other shapes are not messages
			return l.event(ctx, payload.Event)
		}
	}
	return nil
}

// hello takes up a new socket. Slack goes on counting one that died in silence,
// so only more connections than we can account for are a sign of a rival.
func (l *listener) hello(connections int64) {
	l.receiver.Connected()
	if connections > l.ours.Load() {
		l.receiver.Rival(fmt.Sprintf("the app has %d connections, and Slack gives each click to any one of them", connections))
	} else {
		l.ours.Store(connections)
	}
	select {
	case l.greeted <- struct{}{}:
	default:
	}
}

// event acts on a message event, and sees to it that a paste that it begins is handed over.
func (l *listener) event(ctx context.Context, m slack.Message) error {
	if edit, ok := readEdit(m, l.me); ok {
		return l.receiver.Message(ctx, edit)
	}
	err := l.message(ctx, m.Msg)
	if l.pastes.Holding() {
		l.tasks.Go(func() error { return l.pastes.Drain(ctx) })
	}
	return err
}
