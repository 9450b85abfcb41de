package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"

	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// Follow yields every question that changes after the given revision, as it
// then stands, until ctx ends. A slow reader may miss a state that has already
// been replaced, but never the latest. Once connected, it rides out restarts.
// It stops after yielding an error.
func (c *Client) Follow(ctx context.Context, since int64) iter.Seq2[question.Question, error] {
	return func(yield func(question.Question, error) bool) {
		f := follower{since: since, yield: yield}
		connected := false
		for pause := new(backoff); ; {
			stream, err := c.conn.Open(ctx, http.MethodGet, "/v1/events?since="+strconv.FormatInt(f.since, 10), nil)
			if err == nil {
				connected, pause = true, new(backoff)
				err = f.read(stream)
				stream.Close()
			}
			if err == nil {
				return
			}
			if !connected || !daemonAway(err) || !pause.wait(ctx) {
				yield(question.Question{}, errors.Join(err, ctx.Err()))
				return
			}
		}
	}
}

type follower struct {
	since int64
	yield func(question.Question, error) bool
}

// read returns nil only when the consumer has had enough.
func (f *follower) read(stream io.Reader) error {
	lines := bufio.NewReader(stream)
	var event string
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return fmt.Errorf("%w: %w", wire.ErrInterrupted, err)
		}
		field, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(": "))
		switch {
		case string(field) == "event":
			event = string(value)
		case string(field) != "data":
		case event == wire.EventReset:
			f.since = 0
		case event == wire.EventQuestion:
			var q question.Question
			if err := json.Unmarshal(value, &q); err != nil {
				return fmt.Errorf("reading an event: %w", err)
			}
			if f.since = q.Rev; !f.yield(q, nil) {
				return nil
			}
		}
	}
}
