package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"

	"github.com/beckon/beckon/internal/chat"
)

const (
	// pollTime is the longest that Telegram holds a poll.
	pollTime = 50 * time.Second
	// lastPoll is how long a shutdown waits to confirm what was heard.
	lastPoll = 2 * time.Second
)

// Listen implements [chat.Platform]. The loop is ours because the library's
// confirms an update before it is handled, so that a crash could lose an answer.
func (p *Platform) Listen(ctx context.Context, r chat.Receiver) error {
	me, err := p.api.GetMe(ctx)
	if err != nil {
		return p.failure(err)
	}
	l := &listener{Platform: p, receiver: r, me: me}
	defer l.toasts.Wait()
	var offset int64
	defer func() {
		if offset != 0 && ctx.Err() != nil { // so that the next listener does not hear these again
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastPoll)
			defer cancel()
			_, _ = p.poll(ctx, offset, 0) // hearing them again does no harm
		}
	}()
	for wait := time.Duration(0); ; wait = pollTime { // the first poll only proves the connection
		updates, err := p.poll(ctx, offset, wait)
		if errors.Is(err, bot.ErrorConflict) && !strings.Contains(err.Error(), "webhook") {
			r.Rival("another program is polling this bot")
			return &chat.Failure{Class: chat.TryAgain, Err: err, Fix: "stop the other program that uses this token, or give Beckon a bot of its own"}
		}
		if err != nil {
			return p.failure(err)
		}
		if wait == 0 {
			r.Connected()
		}
		// An offset is sent once. After a quiet week ids start again anywhere, and an old one would discard them.
		offset = 0
		for _, update := range updates {
			id, err := l.handle(ctx, update)
			if err != nil {
				return err
			}
			offset = id + 1
		}
	}
}

// poll confirms the updates before offset, and waits for more. Its errors are like the library's.
func (p *Platform) poll(ctx context.Context, offset int64, wait time.Duration) ([]json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+callTimeout)
	defer cancel()
	form := url.Values{
		"offset":          {strconv.FormatInt(offset, 10)},
		"timeout":         {strconv.Itoa(int(wait.Seconds()))},
		"allowed_updates": {`["message","callback_query"]`},
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.APIURL+"/bot"+p.Token+"/getUpdates", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var body struct {
		OK          bool
		Result      []json.RawMessage
		Description string
		Parameters  struct {
			RetryAfter int `json:"retry_after"`
		}
	}
	if err := json.NewDecoder(resp.Body).Decode(&body); err != nil {
		return nil, fmt.Errorf("getUpdates: %s: %w", resp.Status, err)
	}
	switch {
	case body.OK:
		return body.Result, nil
	case resp.StatusCode == http.StatusTooManyRequests:
		return nil, &bot.TooManyRequestsError{Message: body.Description, RetryAfter: body.Parameters.RetryAfter}
	case resp.StatusCode == http.StatusConflict:
		return nil, fmt.Errorf("%w, %s", bot.ErrorConflict, body.Description)
	case resp.StatusCode == http.StatusUnauthorized:
		return nil, bot.ErrorUnauthorized
	}
	return nil, fmt.Errorf("getUpdates: %s: %s", resp.Status, body.Description)
}
