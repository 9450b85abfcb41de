package slack

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/slack-go/slack"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

// maxReply is well above a page of history.
const maxReply = 32 << 20

// strictClient makes an error of any reply with status 200 that does not say
// ok. The library takes one that names no error, such as {}, for success.
type strictClient struct{ network *transport.Network }

func (c strictClient) Do(req *http.Request) (*http.Response, error) {
	resp, err := c.network.Do(req)
	if err != nil || resp.StatusCode != http.StatusOK {
		return resp, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReply))
	if err != nil {
		return nil, err
	}
	var verdict struct {
		OK    bool
		Error string
	}
	_ = json.Unmarshal(body, &verdict) // what is not JSON gives no verdict
	switch {
	case verdict.Error != "" && !verdict.OK:
		return nil, slack.SlackErrorResponse{Err: verdict.Error} // without its details, which may quote the card
	case !verdict.OK && string(body) != "ok": // as a response_url says it
		return nil, errors.New("the reply is not Slack's")
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// failure classes an error from the API.
func failure(err error) *chat.Failure {
	if slow, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return &chat.Failure{Class: chat.TryAgain, After: slow.RetryAfter, Err: err}
	}
	if bare, ok := errors.AsType[slack.StatusCodeError](err); ok {
		return &chat.Failure{Class: transport.StatusClass(bare.Code), Err: err}
	}
	refusal, ok := errors.AsType[slack.SlackErrorResponse](err)
	if !ok {
		return &chat.Failure{Class: chat.FailureOf(err).Class, Err: err}
	}
	f := &chat.Failure{Class: chat.Permanent, Err: err}
	switch refusal.Err {
	case "internal_error", "fatal_error", "request_timeout":
		f.Class = chat.ServerDown
	case "ratelimited", "rate_limited", "service_unavailable", "team_added_to_org":
		f.Class = chat.TryAgain
	case "invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long":
		f.Class = chat.Rejected
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		f.Fix = "Slack does not take the app's tokens: copy both from the app's settings, and run `beckon setup slack`"
	case "missing_scope":
		f.Fix = "give the app the scopes in the manifest that `beckon setup slack --manifest` prints, and install it again"
	case "channel_not_found", "not_in_channel", "is_archived", "restricted_action":
		f.Fix = "invite the app to the channel with /invite, and check the channel's id in config.toml"
	}
	return f
}
