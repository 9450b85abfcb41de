package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

const (
	// pollTime and pollSlack together stay under the minute in which a silent break is to be noticed.
	pollTime, pollSlack = 40 * time.Second, 8 * time.Second
	// piecePause is the time between polls while the rest of a paste may be on its way.
	piecePause = 250 * time.Millisecond
	// fullBatch is the most updates that one poll returns.
	fullBatch = 100
	// lastPoll is how long a shutdown waits to confirm what was heard.
	lastPoll = 2 * time.Second
)

// Listen implements [chat.Platform]. The loop is ours because the library's
// confirms an update before it is handled, so that a crash could lose an answer.
func (p *Platform) Listen(ctx context.Context, r chat.Receiver) error {
	me, err := p.identify(ctx)
	if err != nil {
		return err
	}
	l := &listener{Platform: p, receiver: r, me: me, pastes: transport.Pastes{Receiver: r, Limit: maxText}}
	defer l.toasts.Wait()
	defer l.confirmAtShutdown(ctx)
	connected, caughtUp := sync.OnceFunc(r.Connected), sync.OnceFunc(r.CaughtUp)
	for wait := time.Duration(0); ; { // a poll waits only once the backlog has been read
		batch, err := p.poll(ctx, l.offset, wait)
		if errors.Is(err, bot.ErrorConflict) && !strings.Contains(err.Error(), "webhook") {
			r.Rival("another program is polling this bot")
			return &chat.Failure{Class: chat.TryAgain, Err: err, Fix: "stop the other program that uses this token, or give Beckon a bot of its own"}
		}
		if err != nil {
			return p.failure(err)
		}
		connected()
		holding, err := l.take(ctx, batch)
		switch {
		case err != nil:
			return err
		case holding:
			wait = 0
			_ = transport.Pause(ctx, piecePause) // the next poll fails if ctx has ended
		case len(batch) == fullBatch:
			wait = 0
		default:
			caughtUp()
			wait = pollTime
		}
	}
}

// take acts on a batch, and sets the offset that confirms it. While the start
// of a paste is held, nothing from there on is confirmed, and so comes again.
func (l *listener) take(ctx context.Context, batch []json.RawMessage) (holding bool, _ error) {
	updates, err := readUpdates(batch)
	if err != nil {
		return false, err
	}
	// An offset is sent once. After a quiet week ids start again anywhere, and an old one would discard them.
	l.offset = 0
	handled := l.unconfirmed
	l.unconfirmed = nil
	applyEdits(updates, handled)
	for _, u := range updates {
		if !slices.Contains(handled, u.ID) {
			if err := l.handle(ctx, u); err != nil {
				return false, err
			}
		}
		l.unconfirmed = append(l.unconfirmed, u.ID)
		l.advance()
	}
	wait, err := l.pastes.Release(ctx)
	l.advance()
	return wait > 0, err
}

// advance moves the offset past all that was handled, unless a paste is held.
func (l *listener) advance() {
	if n := len(l.unconfirmed); n > 0 && !l.pastes.Holding() {
		l.offset, l.unconfirmed = l.unconfirmed[n-1]+1, nil
	}
}

// confirmAtShutdown keeps the next listener from hearing the last batch again.
func (l *listener) confirmAtShutdown(ctx context.Context) {
	if l.offset == 0 || ctx.Err() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastPoll)
	defer cancel()
	_, _ = l.poll(ctx, l.offset, 0) // hearing it again does no harm
}

// poll confirms the updates before offset, and waits for more. Its errors are like the library's.
func (p *Platform) poll(ctx context.Context, offset int64, wait time.Duration) ([]json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+pollSlack)
	defer cancel()
	form := url.Values{
		"offset":          {strconv.FormatInt(offset, 10)},
		"timeout":         {strconv.Itoa(int(wait.Seconds()))},
		"allowed_updates": {`["message","edited_message","callback_query"]`},
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.APIURL+"/bot"+p.Token+"/getUpdates", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := p.network.Stream(req)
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
	case body.OK && body.Result != nil:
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
