package feishu

import (
	"context"
	"errors"
	"net/http"
)

// The event and the callback that an app must subscribe to.
const (
	MessageEvent = "im.message.receive_v1"
	ClickEvent   = "card.action.trigger"
)

// Scopes returns those that Beckon needs: to send, to hear direct messages and mentions, and to read what it missed.
func Scopes() []string {
	return []string{"im:message:send_as_bot", "im:message.p2p_msg:readonly", "im:message.group_at_msg:readonly", "im:message:readonly"}
}

// Check proves the app's id and secret. The app need have no bot yet: that comes
// with its first version, whose events can be set up only while it is connected.
func (p *Platform) Check(ctx context.Context) error {
	_, err := p.identify(ctx)
	if refusal, _ := errors.AsType[apiError](err); refusal.code == codeNoBot {
		return nil
	}
	return err
}

// identify returns the bot's open_id. It asks until it knows, and no more, since calls count against a monthly quota.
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
		return "", explain(codeNoBot, "", http.StatusOK)
	}
	p.botID.Store(&reply.Bot.OpenID)
	return reply.Bot.OpenID, nil
}
