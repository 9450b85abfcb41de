package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	"github.com/larksuite/oapi-sdk-go/v3/ws"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

const (
	// maxReply is well above a page of history, at 50 messages of 150 KB.
	maxReply = 16 << 20
	// tokenMargin is within the 30 minutes in which Feishu gives out a new token.
	tokenMargin = 5 * time.Minute

	codeTokenInvalid = 99991663
	codeNoBot        = 11205

	fixCredentials = "check app_id and app_secret, and that api_url is " + LarkURL + " for a Lark app; `beckon setup feishu` sets them"
	fixScopes      = "in the developer console, enable the bot, add the scopes in docs/feishu.md and publish a version"
)

// apiError is a code in the body of a reply.
type apiError struct {
	code    int
	meaning string
}

func (e apiError) Error() string { return fmt.Sprintf("%s (code %d)", e.meaning, e.code) }

// call makes one REST call as the app. If its token has been revoked, it gets another.
func (p *Platform) call(ctx context.Context, method, path string, body, reply any) error {
	for revoked := ""; ; {
		token, err := p.accessToken(ctx, revoked)
		if err != nil {
			return err
		}
		err = p.request(ctx, method, "/open-apis"+path, token, body, reply)
		if refusal, _ := errors.AsType[apiError](err); refusal.code != codeTokenInvalid || revoked != "" {
			return err
		}
		revoked = token
	}
}

func (p *Platform) accessToken(ctx context.Context, revoked string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.token != revoked && time.Now().Before(p.tokenExpires) {
		return p.token, nil
	}
	var reply struct {
		Token   string `json:"tenant_access_token"`
		Seconds int    `json:"expire"`
	}
	credentials := map[string]string{"app_id": p.opts.AppID, "app_secret": p.opts.AppSecret}
	if err := p.request(ctx, http.MethodPost, "/open-apis/auth/v3/tenant_access_token/internal", "", credentials, &reply); err != nil {
		failure := &chat.Failure{Class: chat.TryAgain, Err: fmt.Errorf("signing in: %w", err)} // the call itself was never made
		if f, ok := errors.AsType[*chat.Failure](err); ok {
			if failure.After = f.After; f.Class == chat.Permanent {
				failure.Fix = cmp.Or(f.Fix, fixCredentials)
			}
		}
		return "", failure
	}
	if reply.Token == "" {
		return "", &chat.Failure{Class: chat.TryAgain, Err: errors.New("signing in: the reply holds no token")}
	}
	// By the wall clock, which runs on while the machine sleeps.
	p.token, p.tokenExpires = reply.Token, time.Now().Round(0).Add(time.Duration(reply.Seconds)*time.Second-tokenMargin)
	return p.token, nil
}

func (p *Platform) request(ctx context.Context, method, path, token string, body, reply any) error {
	var content io.Reader
	if body != nil {
		content = strings.NewReader(encode(body))
	}
	req, err := http.NewRequestWithContext(ctx, method, p.opts.APIURL+path, content)
	if err != nil {
		return &chat.Failure{Class: chat.Permanent, Err: err}
	}
	req.Header.Set("Content-Type", "application/json; charset=utf-8")
	req.Header.Set("User-Agent", larkcore.UserAgent("beckon")) // Feishu's gateway may go by the SDK's release
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := p.network.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxReply))
	if err != nil {
		return err
	}
	if err := verdict(resp, data); err != nil {
		return err
	}
	return json.Unmarshal(data, reply)
}

// verdict goes by the code in the body, which can be a refusal under any status.
func verdict(resp *http.Response, body []byte) error {
	var reply struct {
		Code *int
		Msg  string
	}
	f := &chat.Failure{Class: chat.TryAgain, Err: fmt.Errorf("HTTP status %d, with no reply from Feishu itself", resp.StatusCode)}
	switch {
	case json.Unmarshal(body, &reply) != nil || reply.Code == nil:
		f.Class = transport.StatusClass(resp.StatusCode)
	case *reply.Code == 0:
		return nil
	default:
		f = explain(*reply.Code, reply.Msg, resp.StatusCode)
	}
	if seconds, err := strconv.Atoi(resp.Header.Get("X-Ogw-Ratelimit-Reset")); err == nil && f.Class == chat.TryAgain {
		f.After = time.Duration(seconds) * time.Second
	}
	return f
}

// explain words a code itself: Feishu's message can quote the card.
func explain(code int, msg string, status int) *chat.Failure {
	class, meaning, fix := chat.Permanent, "Feishu refused the call", ""
	switch code {
	case ws.SystemBusy, ws.InternalError:
		class, meaning = chat.TryAgain, "Feishu is busy"
	case 1000040345, 1000040351:
		meaning, fix = "the connection was refused", fixCredentials
	case 99991400, 230020, 11232, 11233:
		class, meaning = chat.TryAgain, "too many calls"
	case 230049:
		class, meaning = chat.MaybeSent, "the message is still being sent"
	case codeTokenInvalid:
		class, meaning, fix = chat.TryAgain, "Feishu refuses the token that it has just given", fixCredentials
	case 230099, 230025:
		if class, meaning = chat.Rejected, "Feishu refused the card"; strings.Contains(msg, "card action is lock") {
			class, meaning = chat.TryAgain, "somebody is using the card"
		}
	case 230022, 230028:
		class, meaning, fix = chat.Rejected, "a content filter refused the message", "ask the tenant's administrator about its filters"
	case 230011, 230110, 230031, 99992354:
		meaning = "the message is gone, or older than 14 days"
	case 230002, 232009, 230018, 230035:
		meaning, fix = "the bot may not write in that group", "add the bot to the group, and let it post there"
	case 230013, 230053:
		meaning, fix = "the bot may not write to that person", "add them to the app's availability, and have them unblock the bot"
	case 230001, 230034, 99992361:
		meaning, fix = "Feishu does not accept that receiver", "use a group's oc_… id, or a person's ou_… id as this app sees it"
	case codeNoBot:
		meaning, fix = "the app has no bot until a version with one is published", fixScopes
	case 230006, 230027, 99991672:
		meaning, fix = "the app lacks the bot or a scope", fixScopes
	case 99991401:
		meaning, fix = "this address is not on the app's IP allowlist", "add it in the developer console"
	case 99991403:
		meaning, fix = "the tenant's monthly quota of calls is spent", "raise the quota, or wait for the next month"
	case 10003, 10014, 10015:
		meaning, fix = "the app's id or secret is wrong, or the app is disabled", fixCredentials
	default:
		if status == http.StatusTooManyRequests {
			class, meaning = chat.TryAgain, "too many calls"
		}
	}
	return &chat.Failure{Class: class, Fix: fix, Err: apiError{code, meaning}}
}

// encode writes JSON with "<" as one byte and not six, which leaves a card more room.
func encode(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // plain data always encodes
	return strings.TrimSuffix(b.String(), "\n")
}
