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
	"net/url"
	"slices"
	"strconv"

	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// Follow yields every question that changes after the given revision, as it
// then stands, until ctx ends. A slow reader may miss a state that has already
// been replaced, but never the latest. Once connected, it rides out restarts.
// It leaves out turns, and stops after yielding an error.
func (c *Client) Follow(ctx context.Context, since int64) iter.Seq2[question.Question, error] {
	return c.Watch(ctx, Watching{Since: since})
}

// Watching says what [Client.Watch] follows.
type Watching struct {
	Since int64 // the revision after which to begin; see [Client.Rev]
	Turns bool  // adds the turns
	// Source names the watcher that follows, which counts as alive while it does.
	Source string
}

// Rev returns the daemon's latest revision, from which to follow what comes next.
func (c *Client) Rev(ctx context.Context) (int64, error) {
	var page wire.Questions
	err := c.call(ctx, http.MethodGet, "/v1/questions?state=answered&limit=1", nil, &page)
	return page.Rev, err
}

// Watch is Follow with more to say.
func (c *Client) Watch(ctx context.Context, w Watching) iter.Seq2[question.Question, error] {
	return func(yield func(question.Question, error) bool) {
		f := follower{since: w.Since, yield: yield, turns: map[string]question.Question{}}
		query := url.Values{"turns": {strconv.FormatBool(w.Turns)}, "source": {w.Source}}
		connected := false
		for pause := pauses(); ; {
			query.Set("since", strconv.FormatInt(f.since, 10))
			stream, err := c.conn.Open(ctx, http.MethodGet, "/v1/events?"+query.Encode(), nil)
			if err == nil {
				connected, pause = true, pauses()
				err = f.read(stream)
				stream.Close()
			}
			if err == nil {
				return
			}
			if !connected || !daemonAway(err) || !pause.Wait(ctx) {
				yield(question.Question{}, errors.Join(err, ctx.Err()))
				return
			}
		}
	}
}

type follower struct {
	since int64
	yield func(question.Question, error) bool
	turns map[string]question.Question // what would be left of each open turn if it closed
}

// pass yields a question, and reports whether the consumer wants more.
func (f *follower) pass(q question.Question) bool {
	if delete(f.turns, q.ID); q.Kind.Permits().Stop && q.State == question.Open {
		f.turns[q.ID] = question.Question{
			ID: q.ID, Rev: q.Rev, Ask: q.Ask, Count: 1, Kind: q.Kind, Agent: q.Agent, AskedAt: q.AskedAt, State: question.Withdrawn, Erased: true,
		}
	}
	return f.yield(q, nil)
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
			if f.since = q.Rev; !f.pass(q) {
				return nil
			}
		case event == wire.EventTurns:
			var open wire.OpenTurns
			if err := json.Unmarshal(value, &open); err != nil {
				return fmt.Errorf("reading an event: %w", err)
			}
			for id, closed := range f.turns {
				if !slices.Contains(open.IDs, id) && !f.pass(closed) {
					return nil
				}
			}
		}
	}
}
