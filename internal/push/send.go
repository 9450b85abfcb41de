package push

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/SherClockHolmes/webpush-go"
)

const (
	sendTimeout = 15 * time.Second
	// keptFor is how long a push service holds a push for a device that is off.
	keptFor = 12 * time.Hour
	// contact is whom a push service sees as the sender. It says nothing of the person, and Apple refuses localhost.
	contact = "https://github.com/beckon/beckon"
)

var (
	errEnded   = errors.New("the subscription has ended")
	errRefused = errors.New("the push service refused it") // and would again
)

func newClient(transport http.RoundTripper) *http.Client {
	// A redirect could lead to an address that no subscription may have.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, Timeout: sendTimeout, CheckRedirect: stay}
}

// send encrypts a message for one browser and hands it to its push service.
func (p *Pusher) send(ctx context.Context, to Subscription, keys keyPair, m message) error {
	payload, err := json.Marshal(m)
	if err != nil {
		return err
	}
	response, err := webpush.SendNotificationWithContext(ctx, payload, &to.Subscription, &webpush.Options{
		HTTPClient: p.client, Subscriber: contact, VAPIDPublicKey: keys.Public, VAPIDPrivateKey: keys.Private,
		TTL: int(keptFor.Seconds()), Urgency: webpush.UrgencyHigh,
	})
	if failure, ok := errors.AsType[*url.Error](err); ok {
		p.client.CloseIdleConnections()
		return fmt.Errorf("the push service was not reached: %w", failure.Err) // the address is a secret
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errRefused, err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusNotFound || status == http.StatusGone:
		return errEnded
	case status == http.StatusTooManyRequests || status/100 == 5:
		return fmt.Errorf("the push service answered HTTP %d", status)
	default:
		return fmt.Errorf("%w with HTTP %d", errRefused, status)
	}
}
