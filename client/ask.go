package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// Ask puts questions to a person and waits until none is open. It returns them
// with their answers, and tells the daemon that those were delivered; a
// question that expired, was withdrawn or ended undelivered has no answer. If
// ctx ends first, the ask is withdrawn. An ask with no key gets a random one, and one with no
// session is an agent of its own.
func (c *Client) Ask(ctx context.Context, ask question.Ask) ([]question.Question, error) {
	questions, err := c.Await(ctx, ask)
	if err != nil {
		return nil, err
	}
	// The caller has its answers either way. Without this receipt they end unconfirmed, which is true.
	_ = c.Report(ctx, question.Report{Ask: questions[0].Ask, State: question.Delivered})
	return questions, nil
}

// farewell is how long after its context ends a call may take to withdraw its ask.
const farewell = 2 * time.Second

var cancelled = question.Note{Code: "cancelled", Text: "The agent cancelled the question", Chinese: "智能体已取消此问题"}

// Await is Ask for a caller that passes the answers on. It must then
// [Client.Report] whether they arrived, or they end unconfirmed.
func (c *Client) Await(ctx context.Context, ask question.Ask) ([]question.Question, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ask.Key = cmp.Or(ask.Key, rand.Text())
	ask.Agent.Kind = cmp.Or(ask.Agent.Kind, "script")
	ask.Agent.Session = cmp.Or(ask.Agent.Session, rand.Text())

	// Raising outlives ctx for a moment, since only an ask whose id is known can be withdrawn.
	lingering, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(farewell, stop) })()
	for {
		raised, err := c.Raise(lingering, ask)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		questions, err := c.wait(ctx, raised)
		if ctx.Err() != nil {
			withdrawal := wire.Reports{Reports: []question.Report{{Ask: raised[0].Ask, State: question.Undelivered, Note: cancelled}}}
			_ = c.conn.Call(lingering, http.MethodPost, "/v1/reports", withdrawal, nil) // or the daemon finds us gone
			return nil, ctx.Err()
		}
		// A daemon that has lost the ask was restored from a backup.
		if question.ReasonOf(err) != question.NotFound {
			return withoutUndelivered(questions), err
		}
	}
}

// withoutUndelivered drops the answers whose person has been told that they did not arrive.
func withoutUndelivered(questions []question.Question) []question.Question {
	for i, q := range questions {
		if q.State == question.Undelivered {
			questions[i].Answer = nil
		}
	}
	return questions
}

// ErrExpiredUnseen is returned, wrapped, when an ask's deadline passes while the daemon is away.
var ErrExpiredUnseen = errors.New("the deadline passed with no word of an answer")

// lateness is how long past an ask's deadline its caller waits for a daemon that is away.
const lateness = 3 * time.Second

func (c *Client) wait(ctx context.Context, raised []question.Question) ([]question.Question, error) {
	first := raised[0]
	var giveUp time.Time
	extended := false
	if !first.ExpiresAt.IsZero() {
		giveUp = time.Now().Add(first.ExpiresAt.Sub(first.AskedAt)).Add(lateness) // the daemon's clock may differ
	}
	for pause := pauses(); ; {
		// The last attempt begins after that time, so a caller that was suspended still gets its answer.
		last := !giveUp.IsZero() && time.Now().After(giveUp)
		questions, err := c.result(ctx, first.Ask, giveUp)
		if err == nil || refused(err) {
			return questions, err
		}
		if last && (extended || !c.catchingUp(ctx, first.ID)) {
			return nil, fmt.Errorf("%w: %w", ErrExpiredUnseen, err)
		}
		if last {
			giveUp, extended = time.Now().Add(catchUpWait), true
		}
		if !pause.Wait(ctx) {
			return nil, ctx.Err()
		}
	}
}

// catchUpWait is more than a daemon that has just woken gives its chats to pass on what was sent in time.
const catchUpWait = 30 * time.Second

// catchingUp reports whether the daemon is there, and so has a reason to be late.
func (c *Client) catchingUp(ctx context.Context, id string) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return c.conn.Call(ctx, http.MethodGet, "/v1/questions/"+id, nil, nil) == nil
}

var errSilent = errors.New("the daemon has gone silent")

// result makes one request for an ask's answers. Unless giveUp is zero, a daemon that has stalled cannot hold it for ever.
func (c *Client) result(ctx context.Context, ask string, giveUp time.Time) ([]question.Question, error) {
	if !giveUp.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, max(time.Until(giveUp), lateness), errSilent)
		defer cancel()
	}
	var result wire.Questions
	err := c.conn.Call(ctx, http.MethodGet, "/v1/asks/"+ask+"/result", nil, &result)
	return result.Questions, err
}

// Raise opens an ask's questions and returns at once. It is for an ask with a
// Source, which then follows the questions and reports on them itself.
func (c *Client) Raise(ctx context.Context, ask question.Ask) ([]question.Question, error) {
	if _, err := ask.Questions(); err != nil {
		return nil, err
	}
	var raised wire.Questions
	err := c.call(ctx, http.MethodPost, "/v1/asks", ask, &raised)
	if err == nil && len(raised.Questions) == 0 {
		return nil, errors.New("the server does not answer like Beckon: it returned no questions")
	}
	return raised.Questions, err
}

// Held is an ask that a source has still to see to its end.
type Held struct {
	Key       string              `json:"key"`
	Memo      json.RawMessage     `json:"memo,omitempty"`
	Questions []question.Question `json:"questions"`
}

// Held returns a source's asks that have a question in no final state, oldest
// first and with their memos, so that it can carry on after a restart.
func (c *Client) Held(ctx context.Context, source string) ([]Held, error) {
	var list struct{ Asks []Held }
	err := c.call(ctx, http.MethodGet, "/v1/asks?source="+url.QueryEscape(source), nil, &list)
	return list.Asks, err
}

// Report tells the daemon what became of questions, all in one commit. It
// waits for a daemon that is restarting.
func (c *Client) Report(ctx context.Context, reports ...question.Report) error {
	return c.persist(ctx, http.MethodPost, "/v1/reports", wire.Reports{Reports: reports}, nil)
}
