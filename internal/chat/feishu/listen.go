package feishu

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher/callback"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

// listener hands one connection's events to a receiver.
type listener struct {
	*Platform
	receiver chat.Receiver
}

// Listen implements [chat.Platform].
func (p *Platform) Listen(ctx context.Context, r chat.Receiver) error {
	if err := p.Check(ctx); err != nil {
		return err
	}
	socket, err := p.dial(ctx)
	if err != nil {
		return err
	}
	r.Connected()

	l := listener{p, r}
	var catchingUp sync.WaitGroup
	defer catchingUp.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	catchingUp.Go(func() {
		if transport.CatchUp(ctx, r, p.opts.Log, l.readHistory); ctx.Err() == nil {
			r.CaughtUp()
		}
	})
	return socket.serve(ctx, l.handle)
}

// handle acts on an event, and returns the response to it, if it takes one.
// An event of no use is acknowledged too, or Feishu would repeat it.
func (l listener) handle(ctx context.Context, payload []byte) (any, error) {
	var envelope struct {
		Header struct {
			ID   string `json:"event_id"`
			Type string `json:"event_type"`
		}
		Event json.RawMessage
	}
	if err := json.Unmarshal(payload, &envelope); err != nil {
		return nil, err
	}
	switch envelope.Header.Type {
	case MessageEvent:
		return nil, l.message(ctx, envelope.Event)
	case ClickEvent:
		var event callback.CardActionTriggerRequest
		if err := json.Unmarshal(envelope.Event, &event); err != nil {
			return nil, err
		}
		return l.click(ctx, envelope.Header.ID, event), nil
	}
	return nil, nil
}
