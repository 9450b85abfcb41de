// Package slack shows cards in Slack, as Block Kit messages, and hears clicks,
// replies and /beckon over Socket Mode.
package slack

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/time/rate"

	"github.com/beckon/beckon/internal/chat"
)

const (
	defaultAPIURL = "https://slack.com"
	callTimeout   = 15 * time.Second
)

// Options says which app to be.
type Options struct {
	AppToken, BotToken string
	APIURL             string // empty means Slack's own
	Language           string
	Log                *slog.Logger
}

// Platform is one Slack app in one workspace. It implements [chat.Platform] and [chat.Finder].
type Platform struct {
	Options
	api *slack.Client
	// reading paces the calls that read history, across connections.
	reading *rate.Limiter
	// greeted says that there has been a connection before this one.
	greeted atomic.Bool
}

// New returns a platform. It calls nothing yet.
func New(opts Options) *Platform {
	api := slack.New(opts.BotToken, slack.OptionAppLevelToken(opts.AppToken),
		slack.OptionAPIURL(strings.TrimSuffix(cmp.Or(opts.APIURL, defaultAPIURL), "/api")+"/api/"),
		slack.OptionHTTPClient(chat.HTTPClient{Timeout: callTimeout}))
	return &Platform{Options: opts, api: api, reading: rate.NewLimiter(rate.Every(time.Minute/40), 10)}
}

// Traits implements [chat.Platform].
func (*Platform) Traits() chat.Traits {
	return chat.Traits{Name: "slack", CommandPrefix: "/beckon ", Forms: true}
}

// Rates implements [chat.Platform]. Slack takes a message a second in each
// channel and 50 updates a minute in all, and lets short bursts through.
func (*Platform) Rates(call chat.Call, to string) []chat.Rate {
	if call == chat.FindCall {
		return nil // reading is paced page by page
	}
	if call == chat.RepaintCall {
		return []chat.Rate{{Bucket: "updates", Calls: 8, Per: 10 * time.Second}}
	}
	if !strings.HasPrefix(to, "C") && !strings.HasPrefix(to, "G") {
		to = "direct" // one direct chat goes by two ids, its own and its person's
	}
	return []chat.Rate{{Bucket: "channel " + to, Calls: 5, Per: 5 * time.Second}}
}

// Fits implements [chat.Platform].
func (p *Platform) Fits(v chat.View) bool { return render(v, p.Language).fits() }

// Send implements [chat.Platform].
func (p *Platform) Send(ctx context.Context, out chat.Outgoing) (chat.Sent, error) {
	options := append(render(out.View, p.Language).options(), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
	if root, _, threaded := strings.Cut(out.ReplyTo.ID, threadSeparator); threaded {
		options = append(options, slack.MsgOptionTS(root))
	}
	channel, ts, err := p.api.PostMessageContext(ctx, out.To, options...)
	if err != nil {
		return chat.Sent{}, failure(err)
	}
	return sentOf(channel, ts), nil
}

// Repaint implements [chat.Platform].
func (p *Platform) Repaint(ctx context.Context, message chat.Ref, v chat.View) error {
	if _, _, _, err := p.api.UpdateMessageContext(ctx, message.Chat, message.ID, render(v, p.Language).options()...); err != nil {
		return failure(err)
	}
	return nil
}

// sentOf reads a message's ts, which is both its id and its time.
func sentOf(channel, ts string) chat.Sent {
	micros, _ := strconv.ParseInt(strings.Replace(ts, ".", "", 1), 10, 64) // an unreadable time is older than any card
	return chat.Sent{Ref: chat.Ref{Chat: channel, ID: ts}, At: time.UnixMicro(micros)}
}

// failure classes an error from the API.
func failure(err error) *chat.Failure {
	if slow, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return &chat.Failure{Class: chat.TryAgain, After: slow.RetryAfter, Err: err}
	}
	refusal, ok := errors.AsType[slack.SlackErrorResponse](err)
	if !ok {
		return &chat.Failure{Class: chat.NetworkClass(err), Err: err}
	}
	f := &chat.Failure{Class: chat.Permanent, Err: errors.New(refusal.Err)} // its details may quote the card
	switch refusal.Err {
	case "internal_error", "fatal_error", "request_timeout":
		f.Class = chat.MaybeSent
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
