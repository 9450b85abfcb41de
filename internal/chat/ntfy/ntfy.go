// Package ntfy shows cards as ntfy notifications. A button makes the phone post
// to a second topic, to which Beckon subscribes, so no public address is needed.
//
// Both topics' names are secrets: they appear in no error, id or log.
package ntfy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
	"github.com/beckon/beckon/internal/config"
)

// DefaultAPIURL is the hosted server.
const DefaultAPIURL = "https://ntfy.sh"

// cacheLife is how long a server keeps a message, unless it is set otherwise.
const cacheLife = 12 * time.Hour

// Store keeps what must outlive a restart: the key of the buttons, and the last press that was read.
type Store interface {
	Settings(ctx context.Context, prefix string) (map[string]string, error)
	SetSetting(ctx context.Context, key, value string) error
}

// Server says where the topics are.
type Server struct {
	APIURL            string // empty means the hosted server
	Token             string // empty for a server that wants none
	Topic, ReplyTopic string
}

// Options configures a Platform.
type Options struct {
	Server
	Language string
	Store    Store
	Log      *slog.Logger
}

// Platform is one pair of topics. It implements [chat.Platform].
type Platform struct {
	client
	language string
	store    Store
	log      *slog.Logger
	key      []byte
	refusals *rate.Limiter // they count against the daily allowance
}

var _ interface {
	chat.Platform
	chat.Redialer
} = (*Platform)(nil)

// New returns a platform. It calls nothing yet.
func New(ctx context.Context, opts Options) (*Platform, error) {
	key, err := loadKey(ctx, opts.Store)
	if err != nil {
		return nil, err
	}
	return &Platform{
		client: newClient(opts.Server), language: opts.Language, store: opts.Store, log: opts.Log,
		key: key, refusals: rate.NewLimiter(rate.Every(10*time.Minute), 3),
	}, nil
}

// Traits implements [chat.Platform]. A message's key is its sequence id, so sending it again replaces it.
func (*Platform) Traits() chat.Traits {
	return chat.Traits{Name: "ntfy", OnlyButtons: maxButtons, Anonymous: true, RepaintsOnce: true, Silent: true, KeyLife: cacheLife}
}

// Rates implements [chat.Platform]. The server takes a burst of 60 requests, and then
// one every 5 seconds. Half of the burst is left for subscribing, and for a phone at the same address.
func (*Platform) Rates(chat.Call, string) []chat.Rate {
	return []chat.Rate{{Bucket: "requests", Calls: 30, Per: 30 * 5 * time.Second}}
}

// DropConnections implements [chat.Redialer].
func (p *Platform) DropConnections() { p.network.DropConnections() }

// Fits implements [chat.Platform].
func (p *Platform) Fits(v chat.View) bool { return p.render(v, longestKey).fits() }

// Send implements [chat.Platform].
func (p *Platform) Send(ctx context.Context, out chat.Outgoing) (chat.Sent, error) {
	n := p.render(out.View, out.Key)
	if out.Silent {
		n.Priority = priorityLow
	}
	posted, err := p.publish(ctx, n)
	if err != nil {
		return chat.Sent{}, err
	}
	return chat.Sent{Ref: refOf(out.Key), At: time.Unix(posted.Time, 0)}, nil
}

// Repaint implements [chat.Platform]. It has the lowest priority, since to an iPhone it is a new notification.
func (p *Platform) Repaint(ctx context.Context, message chat.Ref, v chat.View) error {
	n := p.render(v, message.ID)
	n.Priority = priorityMin
	_, err := p.publish(ctx, n)
	return err
}

func refOf(sequenceID string) chat.Ref { return chat.Ref{Chat: config.NtfyChat, ID: sequenceID} }

// client makes calls to a server.
type client struct {
	Server
	network *transport.Network
}

func newClient(s Server) client {
	s.APIURL = cmp.Or(s.APIURL, DefaultAPIURL)
	return client{s, transport.NewNetwork()}
}

// event is a line of a subscription, or the reply to a message that was published.
type event struct {
	ID, Event, Message string
	Time               int64
}

func (c client) publish(ctx context.Context, n notification) (posted event, _ error) {
	body, err := json.Marshal(n)
	if err != nil {
		return posted, err
	}
	resp, err := c.call(ctx, c.network.Do, http.MethodPost, "/", body)
	if err != nil {
		return posted, err
	}
	defer resp.Body.Close()
	if json.NewDecoder(resp.Body).Decode(&posted) != nil || posted.ID == "" || posted.Event != "message" {
		return posted, errNotNtfy
	}
	return posted, nil
}

// call returns a response of status 200, or a failure.
func (c client) call(ctx context.Context, do func(*http.Request) (*http.Response, error), method, path string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.APIURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, &chat.Failure{Class: chat.Permanent, Err: errors.New("the server's address cannot be used"), Fix: fixAddress}
	}
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	resp, err := do(req)
	if err != nil || resp.StatusCode == http.StatusOK {
		return resp, err
	}
	defer resp.Body.Close()
	return nil, failure(resp)
}

// The ways in which a server's access rules can defeat Beckon.
var (
	ErrForbidden   = errors.New("the server does not let Beckon use its topics")
	ErrNoWayToPost = errors.New("the server takes no button's press, since a button cannot sign in")
)

// Check finds out whether Beckon may use the topics, and whether a phone could press a button.
// It posts a line to the reply topic, which no listener takes for a press.
func Check(ctx context.Context, s Server) error {
	c := newClient(s)
	defer c.network.DropConnections()
	resp, err := c.call(ctx, c.network.Do, http.MethodGet, "/"+s.ReplyTopic+"/auth", nil)
	if err != nil {
		return err
	}
	resp.Body.Close()
	c.Token = ""
	_, err = c.publish(ctx, notification{Topic: s.ReplyTopic, Message: "Beckon's set-up checks that a button can post here."})
	if errors.Is(err, ErrForbidden) {
		return ErrNoWayToPost
	}
	return err
}
