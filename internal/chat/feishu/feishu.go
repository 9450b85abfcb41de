// Package feishu carries cards to Feishu and Lark. Events come over the long
// connection, so no public address is needed. The official SDK supplies the wire's
// types, but not the client: its own takes minutes to notice a silent socket, and
// goes on using a token that has been revoked.
package feishu

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

// Where the two brands' apps live.
const (
	feishuURL = "https://open.feishu.cn"
	LarkURL   = "https://open.larksuite.com"
)

// Options configures a Platform.
type Options struct {
	AppID, AppSecret string
	APIURL           string // empty means Feishu
	Log              *slog.Logger
}

// Platform is one Feishu or Lark app. It implements [chat.Platform].
type Platform struct {
	opts    Options
	network *transport.Network
	botID   atomic.Pointer[string]

	mu           sync.Mutex
	token        string
	tokenExpires time.Time
}

var _ interface {
	chat.Platform
	chat.Numberer
	chat.Redialer
} = (*Platform)(nil)

// New returns a platform that has not yet made a call.
func New(opts Options) *Platform {
	opts.APIURL = cmp.Or(opts.APIURL, feishuURL)
	return &Platform{opts: opts, network: transport.NewNetwork()}
}

// DropConnections implements [chat.Redialer].
func (p *Platform) DropConnections() { p.network.DropConnections() }

// Traits implements [chat.Platform].
func (*Platform) Traits() chat.Traits {
	// A patch that overtakes the response to a click is undone by it.
	return chat.Traits{Name: "feishu", CommandPrefix: "/", Forms: true, KeyLife: time.Hour, RepaintLag: 400 * time.Millisecond}
}

// Rates implements [chat.Platform]. Five patches a second is the limit for one
// message, and so is safe for a whole chat.
func (*Platform) Rates(call chat.Call, to string) []chat.Rate {
	api := "send"
	if call == chat.RepaintCall {
		api = "patch"
	}
	return []chat.Rate{
		{Bucket: api + " to " + to, Calls: 5, Per: time.Second},
		{Bucket: api + " a second", Calls: 50, Per: time.Second},
		{Bucket: api + " a minute", Calls: 1000, Per: time.Minute},
	}
}

// Send implements [chat.Platform].
func (p *Platform) Send(ctx context.Context, m chat.Outgoing) (chat.Sent, error) {
	body := map[string]string{"msg_type": "interactive", "content": encode(render(m.View)), "uuid": m.Key}
	path := messagePath(m.ReplyTo) + "/reply"
	if m.ReplyTo.ID == "" {
		path, body["receive_id"] = "/im/v1/messages?receive_id_type=chat_id", m.To
		if isPerson(m.To) {
			path = "/im/v1/messages?receive_id_type=open_id"
		}
	}
	var reply struct{ Data message }
	if err := p.call(ctx, http.MethodPost, path, body, &reply); err != nil {
		return chat.Sent{}, err
	}
	if reply.Data.ID == "" || reply.Data.Chat == "" {
		return chat.Sent{}, errors.New("the reply to a send names no message")
	}
	return chat.Sent{Ref: reply.Data.ref(), At: reply.Data.at()}, nil
}

// Repaint implements [chat.Platform].
func (p *Platform) Repaint(ctx context.Context, ref chat.Ref, v chat.View) error {
	return p.call(ctx, http.MethodPatch, messagePath(ref), map[string]string{"content": encode(render(v))}, &struct{}{})
}

func messagePath(ref chat.Ref) string { return "/im/v1/messages/" + url.PathEscape(ref.ID) }

func isPerson(id string) bool { return strings.HasPrefix(id, "ou_") }

// message is what events, history and the reply to a send all say of a message.
type message struct {
	ID      string `json:"message_id"`
	Chat    string `json:"chat_id"`
	Parent  string `json:"parent_id"`
	Created string `json:"create_time"` // Unix milliseconds
}

func (m message) ref() chat.Ref { return chat.Ref{Chat: m.Chat, ID: m.ID} }

func (m message) at() time.Time {
	if ms, err := strconv.ParseInt(m.Created, 10, 64); err == nil {
		return time.UnixMilli(ms)
	}
	return time.Now()
}
