package chat_test

import (
	"context"
	"log/slog"
	"testing"

	"github.com/beckon/beckon/e2e/internal/standin"
	feishustandin "github.com/beckon/beckon/e2e/internal/standin/feishu"
	slackstandin "github.com/beckon/beckon/e2e/internal/standin/slack"
	telegramstandin "github.com/beckon/beckon/e2e/internal/standin/telegram"
	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/feishu"
	"github.com/beckon/beckon/internal/chat/slack"
	"github.com/beckon/beckon/internal/chat/telegram"
)

// caughtUp is a receiver that only says when a connection has caught up.
type caughtUp struct {
	chat.Receiver
	done chan struct{}
}

func (caughtUp) Connected()                                         {}
func (caughtUp) Rival(string)                                       {}
func (caughtUp) OpenChats(context.Context) ([]chat.OpenChat, error) { return nil, nil }
func (c caughtUp) CaughtUp()                                        { close(c.done) }

// A test cannot put the machine to sleep, so this does to each platform what a bot does on a wake.
// Every connection is dead by then, and a call that used one would fail.
func TestAfterAWakeTheFirstAttemptWorks(t *testing.T) {
	t.Parallel()
	log := slog.New(slog.DiscardHandler)
	f, s, g := feishustandin.New(t), slackstandin.New(t), telegramstandin.New(t)
	bot, err := telegram.New(telegram.Options{Token: telegramstandin.Token, APIURL: g.URL, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	for server, p := range map[standin.Chat]chat.Platform{
		f: feishu.New(feishu.Options{AppID: f.AppID, AppSecret: f.AppSecret, APIURL: f.URL, Log: log}),
		s: slack.New(slack.Options{AppToken: slackstandin.AppToken, BotToken: slackstandin.BotToken, APIURL: s.URL, Log: log}),
		g: bot,
	} {
		for _, when := range []string{"before", "after"} {
			ctx, hangUp := context.WithCancel(t.Context())
			receiver, ended := caughtUp{done: make(chan struct{})}, make(chan error, 1)
			go func() { ended <- p.Listen(ctx, receiver) }()
			select {
			case <-receiver.done:
			case err := <-ended:
				t.Fatalf("%s cannot listen %s the wake: %v", server.Name(), when, err)
			}
			out := chat.Outgoing{To: server.PlaceID(standin.Direct), Key: when, View: chat.View{Summary: chat.Text{En: when}}}
			if _, err := p.Send(ctx, out); err != nil {
				t.Errorf("%s cannot send %s the wake: %v", server.Name(), when, err)
			}
			server.Room().Silence()
			p.(chat.Redialer).DropConnections()
			hangUp()
			if err := <-ended; err == nil {
				t.Errorf("%s stopped listening without a cause", server.Name())
			}
		}
	}
}
