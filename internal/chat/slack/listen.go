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
)

const (
	// backlog is how many envelopes may be acknowledged and not yet acted on.
	backlog = 256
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
}

// Listen implements [chat.Platform].
func (p *Platform) Listen(ctx context.Context, r chat.Receiver) error {
	me, err := p.api.AuthTestContext(ctx)
	if err != nil {
		return failure(err)
	}
	tasks, ctx := errgroup.WithContext(ctx)
	l := &listener{Platform: p, receiver: r, me: me.UserID, socket: socketmode.New(p.api), tasks: tasks}
	acknowledged := make(chan socketmode.Event, backlog)
	tasks.Go(func() error { return failure(l.socket.RunContext(ctx)) })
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
	case slack.SlashCommand:
		return l.receiver.Message(ctx, readCommand(data))
	}
	switch event.Type {
	case socketmode.EventTypeHello:
		l.receiver.Connected()
		ours := 1
		if l.greeted.Swap(true) {
			ours++ // Slack may still count the one that was lost
		}
		if n := event.Request.NumConnections; n > ours {
			l.receiver.Rival(fmt.Sprintf("the app has %d connections, and Slack gives each click to any one of them", n))
		}
		l.tasks.Go(func() error { return l.catchUp(ctx) })
	case socketmode.EventTypeEventsAPI:
		var payload struct{ Event slack.Msg }
		if json.Unmarshal(event.Request.Payload, &payload) == nil { // events of other shapes are not messages
			return l.message(ctx, payload.Event)
		}
	}
	return nil
}
