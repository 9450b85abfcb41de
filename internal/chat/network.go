package chat

import (
	"errors"
	"net"
	"net/http"
	"time"
)

var errUnavailable = errors.New("503 Service Unavailable")

// NetworkClass classes an error that is not the platform's own verdict. A call is
// known to have had no effect only if it got no connection, or was turned away with a 503.
func NetworkClass(err error) Class {
	op, ok := errors.AsType[*net.OpError](err)
	if ok && (op.Op == "dial" || op.Op == "proxyconnect") || errors.Is(err, errUnavailable) {
		return TryAgain
	}
	return MaybeSent
}

// HTTPClient is for a platform's library. It makes a 503 an error that
// [NetworkClass] knows, where the library would fail to read the body.
type HTTPClient struct{ Timeout time.Duration }

// Do sends a request.
func (c HTTPClient) Do(req *http.Request) (*http.Response, error) {
	resp, err := (&http.Client{Timeout: c.Timeout}).Do(req)
	if err == nil && resp.StatusCode == http.StatusServiceUnavailable {
		resp.Body.Close()
		return nil, errUnavailable
	}
	return resp, err
}
