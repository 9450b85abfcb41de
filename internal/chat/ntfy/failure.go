package ntfy

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/beckon/beckon/internal/chat"
)

const (
	// requestEvery is how soon the server takes another request. Its refusal names no time.
	requestEvery = 5 * time.Second
	// allowanceWait is how often to try while the day's messages are spent. When a day ends is the server's choice.
	allowanceWait = 10 * time.Minute
	// unknownRefusalWait is when to try again after a refusal whose cause is not known.
	unknownRefusalWait = time.Minute

	codeActionsInvalid = 40018
	codeAllowanceSpent = 42908

	fixAddress = "check ntfy.api_url in config.toml"
)

// failure classes a response whose status is not 200. It words the error itself, since the server's may quote the card.
func failure(resp *http.Response) *chat.Failure {
	var refusal struct{ Code int }
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<16)).Decode(&refusal) // with no code, it is not ntfy's
	switch status := resp.StatusCode; {
	case refusal.Code == codeAllowanceSpent:
		return &chat.Failure{
			Class: chat.TryAgain, After: allowanceWait, Err: errors.New("the server's daily allowance of messages is spent"),
			Fix: "cards follow when it is renewed, which ntfy.sh does at midnight UTC; for more, use a paid account's token or a server of your own",
		}
	case status == http.StatusTooManyRequests:
		return &chat.Failure{Class: chat.TryAgain, After: requestEvery, Err: fmt.Errorf("too many requests (code %d)", refusal.Code)}
	case refusal.Code == 0:
		return &chat.Failure{Class: chat.TryAgain, Err: fmt.Errorf("HTTP status %d, with no reply from ntfy itself", status), Fix: fixAddress}
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return &chat.Failure{
			Class: chat.Permanent, After: unknownRefusalWait, Err: ErrForbidden,
			Fix: "set ntfy.token to an access token that may write to ntfy.topic and read ntfy.reply_topic",
		}
	case status == http.StatusRequestEntityTooLarge, refusal.Code == codeActionsInvalid:
		return &chat.Failure{Class: chat.Rejected, Err: fmt.Errorf("the server refused the card (code %d)", refusal.Code)}
	}
	return &chat.Failure{Class: chat.Permanent, After: unknownRefusalWait, Err: fmt.Errorf("the server refused the call (code %d)", refusal.Code)}
}
