package plugin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/backoff"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

const (
	// restartWait is how long a receipt waits for a daemon that is away, once the input has ended.
	restartWait = 30 * time.Second
	// longestPause stays well under the ten seconds that a restarted daemon waits for its callers.
	longestPause = 2 * time.Second
	// hookWait is how long news of an agent can hold up its prompt.
	hookWait = 2 * time.Second
)

// Ended is the Error of the Reply to an ask that the plugin has ended before its answer came.
const Ended = "the ask has ended"

// prompt is one ask or turn, from its line to its receipt.
type prompt struct {
	relay *Relay
	agent *agent
	news  news
	ask   question.Ask
	delay time.Duration
	after <-chan struct{} // the end of the turn that it replaces, or nil
	done  chan struct{}

	waiting context.Context // ends once there is an ending
	stop    context.CancelFunc

	mu     sync.Mutex
	handed bool
	ending *Ending
}

func (r *Relay) newPrompt(a *agent, ask question.Ask, delay time.Duration) *prompt {
	p := &prompt{relay: r, agent: a, news: news{Agent: a.Agent}, ask: ask, delay: delay, done: make(chan struct{})}
	p.waiting, p.stop = context.WithCancel(r.ctx)
	return p
}

func (p *prompt) agentGone() question.Note { return source.AgentGone(p.ask.Agent.Product()) }

// end takes the first ending that it is given.
func (p *prompt) end(ending Ending) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ending == nil {
		if ending.Outcome == "ended" && !p.handed {
			ending.Outcome = "dropped"
		}
		p.ending = &ending
	}
	p.stop()
}

// overtake ends a turn, unless the new one may be its answer's own.
func (p *prompt) overtake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ending == nil && !p.handed {
		p.ending = &Ending{Outcome: "dropped"}
		p.stop()
	}
}

// hand reports whether the answers may go to the plugin, and if so counts them as gone.
func (p *prompt) hand() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handed = p.ending == nil
	return p.handed
}

// follow gives the plugin one reply, and the daemon the ending if there is one.
func (p *prompt) follow() {
	defer close(p.done)
	defer p.stop()
	r := p.relay
	asked, err := p.raise()
	if err == nil {
		asked, err = p.await(asked)
	}
	switch {
	case err != nil:
		if p.waiting.Err() != nil {
			err = errors.New(Ended)
		}
		_ = r.send(Reply{Type: "closed", Key: p.ask.Key, Error: err.Error()}) // the plugin may be gone
	case r.send(answerOf(p.ask.Key, asked)) != nil:
		p.end(Ending{Outcome: "dropped", Note: p.agentGone()})
	default:
		p.awaitEnding(asked)
	}

	p.mu.Lock()
	ending := p.ending
	p.mu.Unlock()
	if ending == nil || len(asked) == 0 {
		return
	}
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	defer context.AfterFunc(r.input, func() { time.AfterFunc(restartWait, cancel) })()
	_ = r.persist(ctx, "/v1/reports", wire.Reports{Reports: ending.reports(asked)}) // or the daemon finds its caller gone
}

// raise opens the ask. One that is on the agent's screen too waits for a daemon that is away, though not past its deadline.
func (p *prompt) raise() ([]question.Question, error) {
	r := p.relay
	select {
	case <-time.After(p.delay):
	case <-p.waiting.Done():
	}
	if p.after != nil {
		<-p.after
	}
	var raised wire.Questions
	err, unsure, began := p.waiting.Err(), false, time.Now()
	for pauses := newPauses(); err == nil; {
		ask := p.ask
		if ask.Agent = source.Located(ask.Agent); r.briefly(p.news, &ask.Agent.Place) == nil {
			ask.PID = p.news.Agent.Process.PID
		}
		// This outlives an ending, since only an ask whose id is known can be ended.
		err = r.daemon.Brief(r.ctx, http.MethodPost, "/v1/asks", ask, &raised)
		if err == nil && len(raised.Questions) == 0 {
			err = errors.New("the server does not answer like Beckon: it returned no questions")
		}
		unsure = unsure || errors.Is(err, wire.ErrInterrupted)
		if !away(err) || !ask.OnScreen && !ask.Announce && !unsure || p.overdue(began) || !pauses.Wait(p.waiting) {
			break
		}
		err = nil
	}
	if err == nil && p.usedBefore(raised.Questions) {
		return nil, question.Refuse(question.Invalid, "the key %.40q was used before: give each prompt of a session its own", p.ask.Key)
	}
	return raised.Questions, err
}

func (p *prompt) overdue(began time.Time) bool {
	timeout := p.ask.Timeout
	return timeout != nil && *timeout > 0 && time.Since(began) > time.Duration(*timeout)
}

// usedBefore reports whether raising the key gave back another prompt, or one whose answer has been handed over.
func (p *prompt) usedBefore(raised []question.Question) bool {
	return !slices.EqualFunc(raised, p.ask.Prompts, func(q question.Question, sent question.Prompt) bool {
		return q.SentAt.IsZero() && (q.Erased || q.Question == sent.Question && q.Detail == sent.Detail)
	})
}

// await returns the questions with answers that may be handed over. With an error it returns them as they were raised.
func (p *prompt) await(raised []question.Question) ([]question.Question, error) {
	first := raised[0]
	for pauses := newPauses(); ; {
		// The last attempt begins after the deadline, so a process that was suspended still gets its answer.
		last := !first.ExpiresAt.IsZero() && time.Since(first.ExpiresAt) > longestPause
		result, err := p.result(first)
		switch {
		case err == nil && slices.ContainsFunc(result.Questions, cannotBeHanded), question.ReasonOf(err) == question.NotFound:
			return raised, errors.New("the question was withdrawn")
		case err == nil && len(result.Questions) == len(raised) && p.hand():
			return result.Questions, nil
		case last && err != nil && question.ReasonOf(err) == "":
			return raised, fmt.Errorf("the deadline passed with no word of an answer: %w", err)
		case question.ReasonOf(err) != "":
			return raised, err
		case !pauses.Wait(p.waiting):
			return raised, p.waiting.Err()
		}
	}
}

// result makes one request for the answers. If they have a deadline, a daemon that has stalled cannot hold it for ever.
func (p *prompt) result(first question.Question) (result wire.Questions, err error) {
	ctx := p.waiting
	if !first.ExpiresAt.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, max(time.Until(first.ExpiresAt), 0)+restartWait)
		defer cancel()
	}
	err = p.relay.daemon.Call(ctx, http.MethodGet, "/v1/asks/"+first.Ask+"/result", nil, &result)
	return result, err
}

// cannotBeHanded reports whether people have been told that this question gets no answer from Beckon, or has had it.
func cannotBeHanded(q question.Question) bool {
	return q.State.Final() && (q.State != question.Expired || q.Kind.Permits().Stop)
}

// awaitEnding waits for the plugin to say what became of the answers, while its input lasts.
func (p *prompt) awaitEnding(asked []question.Question) {
	r := p.relay
	ctx, cancel := context.WithCancel(p.waiting)
	defer cancel()
	defer context.AfterFunc(r.input, cancel)()
	if r.persist(ctx, "/v1/reports", wire.Reports{Reports: []question.Report{source.Offered(asked)}}) == nil {
		// While this call lasts, the daemon knows that its caller has not gone.
		_ = untilTaken(ctx, func() error { return r.daemon.Call(ctx, http.MethodGet, "/v1/asks/"+asked[0].Ask+"/end", nil, nil) })
	}
	<-ctx.Done()
}

func (r *Relay) persist(ctx context.Context, path string, in any) error {
	return untilTaken(ctx, func() error { return r.daemon.Brief(ctx, http.MethodPost, path, in, nil) })
}

// untilTaken repeats a call for as long as the daemon is away and ctx lasts.
func untilTaken(ctx context.Context, call func() error) error {
	for pauses := newPauses(); ; {
		if err := call(); !away(err) || !pauses.Wait(ctx) {
			return err
		}
	}
}

// briefly makes one attempt to pass news on.
func (r *Relay) briefly(n news, out any) error {
	ctx, cancel := context.WithTimeout(r.ctx, hookWait)
	defer cancel()
	return r.daemon.Call(ctx, http.MethodPost, hookPath, n, out)
}

func newPauses() *backoff.Pauses {
	return &backoff.Pauses{First: 10 * time.Millisecond, Longest: longestPause}
}

func away(err error) bool {
	return errors.Is(err, wire.ErrUnreachable) || errors.Is(err, wire.ErrInterrupted)
}
