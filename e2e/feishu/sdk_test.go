package feishu_test

import (
	"context"
	"testing"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher/callback"
	"github.com/larksuite/oapi-sdk-go/v3/ws"

	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/feishu"
)

// Beckon's client and the stand-in are both ours, so the official client vouches for the wire between them.
func TestTheOfficialClientWorksWithTheStandIn(t *testing.T) {
	t.Parallel()
	server := feishu.New(t)
	events := dispatcher.NewEventDispatcher("", "").OnP2CardActionTrigger(
		func(_ context.Context, e *callback.CardActionTriggerEvent) (*callback.CardActionTriggerResponse, error) {
			return &callback.CardActionTriggerResponse{Toast: &callback.Toast{Type: "info", Content: e.Event.Operator.OpenID + " " + e.Event.Action.Name}}, nil
		})
	client := ws.NewClient(server.AppID, server.AppSecret,
		ws.WithDomain(server.URL), ws.WithEventHandler(events), ws.WithAutoReconnect(false), ws.WithLogLevel(larkcore.LogLevelError))
	go func() { _ = client.Start(t.Context()) }() // it returns when the test ends
	server.Room().AwaitConnections(1)
	if got := server.Click(standin.Owner, standin.Message{ID: "om_1"}, map[string]any{"name": "go"})(); got != "ou_owner go" {
		t.Errorf("the toast is %q", got)
	}
}
