package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

const (
	// maxBody holds the largest ask even if JSON spells each of its bytes as six.
	maxBody = 8 << 20
	// bodyWait is how long a peer may take to send a request's body, or to take in one response or event.
	bodyWait = time.Minute
)

// call is one request.
type call struct {
	ctx       context.Context // ends when the peer hangs up, its token is revoked or the daemon stops
	principal inbox.Principal
	w         http.ResponseWriter
	r         *http.Request
}

// streamed is the result of a handler that has written its own response.
type streamed struct{}

func (s *Server) serve(rt route, who identity, w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(who.valid, cancel)()
	c := &call{ctx: ctx, principal: who.principal, w: w, r: r}

	var result any
	err := who.may(rt)
	if err == nil {
		result, err = rt.handle(c)
	}
	refusal, refused := errors.AsType[*question.Refusal](err)
	switch {
	case result == any(streamed{}):
	case err == nil && result == nil:
		c.respond(http.StatusOK, struct{}{})
	case err == nil:
		c.respond(http.StatusOK, result)
	case refused:
		c.fail(refusal)
	case ctx.Err() != nil:
		c.fail(question.Refuse(wire.Stopping, "the daemon ended the call"))
	default:
		s.Log.Error("a call failed", "route", rt.pattern, "error", err)
		c.fail(question.Refuse(wire.Failed, "%v", err))
	}
}

func (c *call) fail(refusal *question.Refusal) {
	status := http.StatusBadRequest
	switch refusal.Reason {
	case wire.Unauthorized:
		status = http.StatusUnauthorized
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	case question.Forbidden:
		status = http.StatusForbidden
	case question.NotFound:
		status = http.StatusNotFound
	case question.Closed:
		status = http.StatusConflict
	case question.OverLimit:
		status = http.StatusRequestEntityTooLarge
	case wire.Failed:
		status = http.StatusInternalServerError
	case wire.Stopping:
		status = http.StatusServiceUnavailable
	}
	c.respond(status, wire.Failure{Error: refusal})
}

func (c *call) respond(status int, body any) {
	c.limitWrite()
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	_ = json.NewEncoder(c.w).Encode(body) // a peer that has gone needs no telling
}

func (c *call) limitWrite() {
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(bodyWait))
}

func (c *call) body() ([]byte, error) {
	control := http.NewResponseController(c.w)
	_ = control.SetReadDeadline(time.Now().Add(bodyWait))
	data, err := io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, maxBody))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, question.Refuse(question.OverLimit, "the request is too large: the limits are 1 MiB per ask and 64 KiB per answer")
	}
	_ = control.SetReadDeadline(time.Time{})
	return data, err
}

// decode reads the request's JSON body.
func decode[T any](c *call) (body T, err error) {
	data, err := c.body()
	if err != nil {
		return body, err
	}
	err = jsonlimit.Unmarshal(data, &body, "memo")
	return body, err
}
