// Package slack shows cards in Slack, as Block Kit messages, and hears clicks,
// replies and /beckon over Socket Mode.
package slack

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/time/rate"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

// DefaultAPIURL is Slack's own address.
const DefaultAPIURL = "https://slack.com"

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
	api     *slack.Client
	network *transport.Network
	// reading paces the calls that read history, across connections.
	reading *rate.Limiter
	// ours is the most connections of this platform's own that Slack may be counting, dead ones included.
	ours atomic.Int64
}

var _ interface {
	chat.Platform
	chat.Finder
	chat.Numberer
	chat.Redialer
} = (*Platform)(nil)

// New returns a platform. It calls nothing yet.
func New(opts Options) *Platform {
	network := transport.NewNetwork()
	api := slack.New(opts.BotToken, slack.OptionAppLevelToken(opts.AppToken),
		slack.OptionAPIURL(strings.TrimSuffix(cmp.Or(opts.APIURL, DefaultAPIURL), "/api")+"/api/"),
		slack.OptionHTTPClient(strictClient{network}))
	return &Platform{Options: opts, api: api, network: network, reading: rate.NewLimiter(rate.Every(time.Minute/40), 10)}
}

// Traits implements [chat.Platform].
func (*Platform) Traits() chat.Traits {
	return chat.Traits{Name: "slack", CommandPrefix: "/beckon ", Forms: true}
}

// DropConnections implements [chat.Redialer].
func (p *Platform) DropConnections() { p.network.DropConnections() }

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

// PrintsNumbers implements [chat.Numberer].
func (p *Platform) PrintsNumbers(v chat.View) bool { return v.Numbers(p.Language, labelWidth) }

// Send implements [chat.Platform].
func (p *Platform) Send(ctx context.Context, out chat.Outgoing) (chat.Sent, error) {
	if out.ReplyPath != "" {
		return chat.Sent{}, p.respond(ctx, out.ReplyPath, out.View)
	}
	options := append(render(out.View, p.Language).options(), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
	if root, _, threaded := strings.Cut(out.ReplyTo.ID, threadSeparator); threaded {
		options = append(options, slack.MsgOptionTS(root))
	}
	channel, ts, err := p.api.PostMessageContext(ctx, out.To, options...)
	if err != nil {
		return chat.Sent{}, failure(err)
	}
	if channel == "" || ts == "" {
		return chat.Sent{}, errors.New("the reply to chat.postMessage names no message")
	}
	return sentOf(channel, ts), nil
}

// respond shows a view to the person behind a command or a click, and to nobody
// else. Its response_url works even where the app is no member.
func (p *Platform) respond(ctx context.Context, responseURL string, v chat.View) error {
	m := render(v, p.Language)
	body, err := json.Marshal(map[string]any{
		"response_type": slack.ResponseTypeEphemeral, "replace_original": false,
		"text": m.Text, "blocks": m.Blocks, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
	})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, responseURL, bytes.NewReader(body))
	if err != nil {
		return &chat.Failure{Class: chat.Permanent, Err: errors.New("the response_url is no address")}
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := strictClient{p.network}.Do(req)
	if err != nil {
		return failure(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK { // it is good for five uses in half an hour
		return &chat.Failure{Class: chat.Permanent, Err: fmt.Errorf("the response_url gave HTTP status %d", resp.StatusCode)}
	}
	return nil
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
