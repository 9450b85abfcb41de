package feishu

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	larkevent "github.com/larksuite/oapi-sdk-go/v3/event"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher/callback"
	"github.com/larksuite/oapi-sdk-go/v3/ws"

	"github.com/beckon/beckon/internal/chat"
)

// lastAck is time for the SDK to acknowledge the event in hand, which it drops once it is told to stop.
const lastAck = 50 * time.Millisecond

// connection is one life of the long connection.
type connection struct {
	*Platform
	receiver chat.Receiver
	bot      string // the bot's own open_id
}

type connectionKey struct{}

// Listen implements [chat.Platform]. The SDK pings, and fails a socket that has
// gone silent. Its own reconnecting waits minutes and can give up, so it is off.
func (p *Platform) Listen(ctx context.Context, r chat.Receiver) error {
	bot, err := p.identify(ctx)
	if err != nil {
		return err
	}
	c := &connection{p, r, bot}

	var catchingUp sync.WaitGroup
	defer catchingUp.Wait()
	live, hangUp := context.WithCancel(context.WithValue(context.WithoutCancel(ctx), connectionKey{}, c))
	defer hangUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastAck, hangUp) })()

	err = ws.NewClient(p.opts.AppID, p.opts.AppSecret,
		ws.WithDomain(p.opts.APIURL), ws.WithEventHandler(events()), ws.WithAutoReconnect(false), ws.WithLogger(silence{}),
		ws.WithOnReady(func() {
			r.Connected()
			catchingUp.Go(func() { c.catchUp(live) })
		}),
	).Start(live)

	refusal, refused := errors.AsType[*ws.ClientError](err)
	switch {
	case !refused:
		return err
	case refusal.Code == ws.AuthFailed:
		return &chat.Failure{Err: errors.New("the app has too many connections"), Fix: "stop the other programs that are connected as this bot"}
	}
	return &chat.Failure{Err: fmt.Errorf("the connection was refused: %w", refusal), Fix: fixCredentials}
}

// identify returns the bot's open_id. It asks once, since calls count against a monthly quota.
func (p *Platform) identify(ctx context.Context) (string, error) {
	if id := p.botID.Load(); id != nil {
		return *id, nil
	}
	var reply struct {
		Bot struct {
			OpenID string `json:"open_id"`
		}
	}
	if err := p.call(ctx, http.MethodGet, "/bot/v3/info", nil, &reply); err != nil {
		return "", err
	}
	if reply.Bot.OpenID == "" {
		return "", &chat.Failure{Class: chat.Permanent, Err: errors.New("the app has no bot"), Fix: fixScopes}
	}
	p.botID.Store(&reply.Bot.OpenID)
	return reply.Bot.OpenID, nil
}

// events hands each event to the connection in its context.
var events = sync.OnceValue(func() *dispatcher.EventDispatcher {
	defer muteStdout()()
	d := dispatcher.NewEventDispatcher("", "")
	d.OnP2CardActionTrigger(func(ctx context.Context, e *callback.CardActionTriggerEvent) (*callback.CardActionTriggerResponse, error) {
		return ctx.Value(connectionKey{}).(*connection).click(ctx, e), nil
	})
	d.OnCustomizedEvent("im.message.receive_v1", func(ctx context.Context, e *larkevent.EventReq) error {
		return ctx.Value(connectionKey{}).(*connection).message(ctx, e.Body)
	})
	// An app made by QR code gets these too, and Feishu repeats an event that has no handler.
	for _, unused := range []string{
		"im.message.reaction.created_v1", "im.message.reaction.deleted_v1",
		"im.chat.member.bot.added_v1", "im.chat.member.bot.deleted_v1", "drive.notice.comment_add_v1",
	} {
		d.OnCustomizedEvent(unused, func(context.Context, *larkevent.EventReq) error { return nil })
	}
	return d
})

// muteStdout drops the lines that the SDK prints whatever its options say.
func muteStdout() (restore func()) {
	stdout := os.Stdout
	os.Stdout = nil // writing to a nil file fails, and does no more
	return func() { os.Stdout = stdout }
}

// silence is the SDK's logger. It would be handed whole messages.
type silence struct{}

func (silence) Debug(context.Context, ...any) {}
func (silence) Info(context.Context, ...any)  {}
func (silence) Warn(context.Context, ...any)  {}
func (silence) Error(context.Context, ...any) {}
