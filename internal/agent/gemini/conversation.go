package gemini

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/source/files"
	"github.com/beckon/beckon/question"
)

// conversation is one session, and its transcript.
type conversation struct {
	*source.Session
	path string

	mu         sync.Mutex
	transcript transcript
	// newsFrom is when the process started, or its latest turn. What the transcript says of earlier times is no news.
	newsFrom  time.Time
	unmatched map[string]dialog // by key, the dialogs of no known call, as a subagent's are
}

// memo is what an announcement needs after a restart.
type memo struct {
	Agent  source.Agent `json:"agent"`
	Call   string       `json:"call,omitempty"`   // the call that the dialog is for
	Within string       `json:"within,omitempty"` // or else a call that outlasts it
}

func newConversation(session *source.Session) *conversation {
	path := session.Agent().Transcript
	process, _ := proc.Find(session.Agent().Process.PID) // if it has gone, so has the session
	return &conversation{
		Session: session, path: path, newsFrom: process.Started,
		transcript: transcript{lines: files.Lines{Path: path}}, unmatched: map[string]dialog{},
	}
}

// read returns the transcript as it now stands.
func (c *conversation) read() transcript {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.transcript.catchUp()
	t := c.transcript
	if t.calls = slices.Clone(t.calls); t.since.Before(c.newsFrom) {
		t.phase = unknown
	}
	return t
}

// look keeps the state true where no hook does: at Esc, at an error, and while the daemon was down.
func (c *conversation) look(ctx context.Context) {
	switch t := c.read(); t.phase {
	case working:
		c.Working(t.since)
	case cancelled:
		c.Stopped(t.since, false)
	case failed:
		c.raiseTurn(ctx, t.last, question.FailedWith(readable(t.message)))
	}
}

func (c *conversation) turnBegan(e event) {
	c.mu.Lock()
	c.newsFrom = e.At
	c.mu.Unlock()
	c.endUnmatched(func(dialog) bool { return true })
	c.Working(e.At)
}

func (c *conversation) turnEnded(ctx context.Context, e event) {
	c.endUnmatched(func(dialog) bool { return true })
	switch t := c.read(); t.phase {
	case answered: // the hook has all that the model said in the turn, run together
		c.raiseTurn(ctx, t.last, question.Finished(t.message))
	case failed, cancelled:
		c.look(ctx)
	default:
		c.raiseTurn(ctx, e.At.Format(time.RFC3339Nano), question.Finished(e.Response))
	}
}

// raiseTurn goes by the transcript's entry, so that the hook, the file and a restart all raise one turn.
func (c *conversation) raiseTurn(ctx context.Context, entry string, prompt question.Prompt) {
	if c.Ended() {
		return
	}
	prompt.Options = nil
	turn := question.Ask{Kind: question.KindTurn, Key: entry, Prompts: []question.Prompt{prompt}, Announce: true}
	_, _ = c.Raise(ctx, turn, memo{Agent: c.Agent()}, nil) // the source logs a refusal, and no hook waits for it
}

// announce raises a dialog, under the first waiting call that fits it and has none yet.
func (c *conversation) announce(ctx context.Context, e event) error {
	c.Working(e.At)
	t, m := c.read(), memo{Agent: c.Agent()}
	var of call
	for _, each := range t.calls {
		if each.Status != scheduled {
			continue
		}
		if m.Within = each.ID; e.Dialog.isFor(each.Tool, argumentsOf(each.Args)) && c.Ask(each.ID) == nil {
			of, m.Call, m.Within = each, each.ID, ""
			break
		}
	}
	ask := e.Dialog.ask(of, e.PlansDir)
	ask.Key, ask.Context = cmp.Or(of.ID, "dialog@"+e.At.Format(time.RFC3339Nano)), t.message
	raised, err := c.Raise(ctx, ask, m, c.judge(m))
	if err != nil {
		return err
	}
	if raised.WakeOn(c.path); of.ID == "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.unmatched[ask.Key] = e.Dialog
	}
	return nil
}

func (c *conversation) judge(m memo) source.Judge {
	return func(asked []question.Question) source.Outcome {
		id, calls := cmp.Or(m.Call, m.Within), c.read().calls
		switch i := slices.IndexFunc(calls, func(each call) bool { return each.ID == id }); {
		case id == "" || i >= 0 && calls[i].Status == scheduled:
			return source.Outcome{}
		case i >= 0 && id == m.Call:
			return source.Elsewhere(calls[i].answers(asked)...)
		}
		return source.Elsewhere()
	}
}

func (c *conversation) endUnmatched(ended func(dialog) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, d := range c.unmatched {
		if ask := c.Ask(key); ask == nil {
			delete(c.unmatched, key)
		} else if ended(d) {
			ask.Settle(source.Elsewhere())
		}
	}
}

// resume follows an ask that the last daemon raised.
func (c *conversation) resume(held source.Held, m memo) {
	switch first, ask := held.Questions[0], c.Resume(held, c.judge(m)); {
	case m.Call != "" || m.Within != "":
		ask.WakeOn(c.path)
	case !first.Kind.Permits().Stop: // only the hooks would have told its end, and they were not heard
		ask.Settle(source.Elsewhere())
	case c.read().since.After(first.AskedAt):
		ask.Settle(source.Dropped(source.Overtaken(first.Agent.Product())))
	}
}
