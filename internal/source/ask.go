package source

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// retryWait paces attempts while the inbox cannot be written.
const retryWait = 5 * time.Second

// ErrSettled reports that an ask has no answers to hand over, and will have none.
var ErrSettled = errors.New("the ask has ended without an answer to send")

var errStopping = question.Refuse(wire.Stopping, "the daemon is stopping")

// A Judge looks at what an agent has shown of an ask, whose questions it is
// given as they stand. It is called at the start, at each wake, when the session
// ends, and last thing before the mark; never twice at once.
type Judge func(asked []question.Question) Outcome

// Ask is one prompt of an agent, followed until it is known how it ended.
type Ask struct {
	id, key string
	turn    bool
	session *Session
	judge   Judge

	ctx       context.Context // ends when the ask is no longer followed
	end       context.CancelFunc
	woken     Signal
	settled   atomic.Pointer[Outcome]
	overtaken atomic.Bool // its agent has begun another turn

	mu sync.Mutex // held from looking at the evidence to acting on it
}

// Held is an ask that was not settled when the daemon last stopped.
type Held struct {
	Key       string
	Memo      json.RawMessage
	Questions []question.Question
}

// Held returns the asks that agents of a kind should [Session.Resume].
func (s *Source) Held(ctx context.Context, kind string) ([]Held, error) {
	asks, err := s.Inbox.Held(ctx, kind)
	held := make([]Held, len(asks))
	for i, records := range asks {
		held[i] = Held{records[0].Key, records[0].Memo, inbox.Questions(records)}
	}
	return held, err
}

// Raise puts a prompt in the inbox and follows it. The memo comes back in [Held]
// after a restart. Raising a key again returns the first ask. The judge may be nil.
func (s *Session) Raise(ctx context.Context, ask question.Ask, memo any, judge Judge) (_ *Ask, err error) {
	if memo != nil {
		if ask.Memo, err = json.Marshal(memo); err != nil {
			return nil, err
		}
	}
	agent := s.Agent()
	opened := ask.Kind.Permits().Stop && len(ask.Prompts) > 0 && s.Ask(ask.Key) == nil
	if opened {
		s.Stopped(time.Now(), ask.Prompts[0].Failed)
	}
	ask.Agent, ask.Source, ask.PID = calledFrom(s.Describe(), ask.Agent.Dir), agent.Kind, agent.terminal()
	raised, err := s.source.Inbox.Raise(ctx, inbox.Local, ask)
	if err != nil {
		if question.ReasonOf(err) != "" {
			s.source.Log.Warn("a prompt stays in its terminal", "agent", agent.Kind, "reason", err)
		}
		return nil, err
	}
	if opened {
		s.wakeAll() // the inbox has withdrawn the turn before
	}
	a := s.Resume(Held{Key: ask.Key, Questions: raised}, judge)
	if opened && s.working() { // while it was being raised
		a.overtake()
	}
	return a, nil
}

// Resume follows an ask that is in the inbox already.
func (s *Session) Resume(held Held, judge Judge) *Ask {
	s.source.mu.Lock()
	defer s.source.mu.Unlock()
	if known := s.asks[held.Key]; known != nil {
		return known
	}
	first := held.Questions[0]
	a := &Ask{id: first.Ask, key: held.Key, turn: first.Kind.Permits().Stop, session: s, judge: judge, woken: NewSignal()}
	a.ctx, a.end = context.WithCancel(s.source.ctx)
	s.asks[a.key] = a
	s.source.spawn(a.follow)
	return a
}

func (s *Session) wakeAll() {
	s.source.mu.Lock()
	defer s.source.mu.Unlock()
	for _, a := range s.asks {
		a.Wake()
	}
}

// Ask returns the ask with this key, or nil if none is being followed.
func (s *Session) Ask(key string) *Ask {
	s.source.mu.Lock()
	defer s.source.mu.Unlock()
	return s.asks[key]
}

// Done is closed once the ask is settled, or the daemon stops.
func (a *Ask) Done() <-chan struct{} { return a.ctx.Done() }

// Settle ends the ask with an outcome that the agent has announced. The first one counts.
func (a *Ask) Settle(o Outcome) {
	a.settled.CompareAndSwap(nil, &o)
	a.Wake()
}

func (a *Ask) overtake() {
	a.overtaken.Store(true)
	a.Wake()
}

// Wake has the ask judged again. It never blocks.
func (a *Ask) Wake() { a.woken.Raise() }

// WakeOn wakes the ask at each change to a file, which need not exist yet.
func (a *Ask) WakeOn(path string) {
	stop, err := a.session.source.Files.Watch(path, a.Wake)
	if err != nil {
		a.session.source.Log.Warn("receipts will be late", "error", err)
	}
	context.AfterFunc(a.ctx, stop)
	a.Wake()
}

// WakeAtExit wakes the ask when a process has exited.
func (a *Ask) WakeAtExit(process proc.ID) {
	go func() {
		_ = process.Wait(a.ctx) // if it cannot be watched, the next wake finds it gone
		a.Wake()
	}()
}

// WakeWith wakes the ask whenever the channel that next returns is closed.
func (a *Ask) WakeWith(next func() <-chan struct{}) {
	go func() {
		for a.ctx.Err() == nil {
			changed := next()
			a.Wake()
			select {
			case <-changed:
			case <-a.ctx.Done():
			}
		}
	}()
}

// follow looks at the evidence whenever there may be more, until the ask is settled.
func (a *Ask) follow() {
	source := a.session.source
	defer context.AfterFunc(a.session.ctx, a.Wake)()
	defer func() {
		source.mu.Lock()
		defer source.mu.Unlock()
		delete(a.session.asks, a.key)
	}()
	for {
		a.mu.Lock()
		_, later, err := a.look()
		a.mu.Unlock()
		if err != nil && a.ctx.Err() == nil {
			source.Log.Error("cannot record what became of a question", "ask", a.id, "error", err)
			later = retryWait
		}
		var again <-chan time.Time
		if later > 0 {
			again = time.After(later)
		}
		select {
		case <-a.woken:
		case <-again:
		case <-a.ctx.Done():
			return
		}
	}
}

// look reports what the evidence shows. It returns the ask's questions unless
// it has ended, and how soon the judge wants another look. The caller holds the mutex.
func (a *Ask) look() (asked []question.Question, later time.Duration, err error) {
	in := a.session.source.Inbox
	records, err := in.Select(a.ctx, inbox.Query{Ask: a.id, Turns: true})
	if err != nil {
		return nil, 0, err
	}
	asked = inbox.Questions(records)
	if !slices.ContainsFunc(asked, func(q question.Question) bool { return !q.State.Final() }) {
		a.end()
		return nil, 0, nil
	}
	o := a.outcome(asked)
	if reports := o.Reports(asked); len(reports) > 0 {
		// The daemon's end is not the agent's: from then on a.ctx lets nothing be reported.
		if err := in.Report(a.ctx, inbox.Local, reports...); err != nil {
			return nil, 0, err
		}
	}
	if o.Settles() {
		a.end()
		return nil, 0, nil
	}
	return asked, o.later, nil
}

func (a *Ask) outcome(asked []question.Question) (o Outcome) {
	// The order matters: what an agent did before it ended is in the evidence read after.
	ended, overtaken := a.session.Ended(), a.overtaken.Load()
	if settled := a.settled.Load(); settled != nil {
		return *settled
	}
	if a.judge != nil {
		o = a.judge(asked)
	}
	switch name := asked[0].Agent.Product(); {
	case o.Settles() || o.later > 0:
	case ended:
		return Ended(AgentGone(name))
	case overtaken && !Marked(asked[0]): // or else the new turn may be the answer's own
		return Dropped(Overtaken(name))
	}
	return o
}

// Take waits until no question is open, judges once more, marks the answers as
// sent, and returns the questions for the caller to send. It returns
// [ErrSettled] if the ask ends first.
//
// Answers that were marked before are returned again, so Take is for an agent
// that drops a second answer, and for a hook that has come back for its first.
func (a *Ask) Take(ctx context.Context) ([]question.Question, error) {
	source := a.session.source
	_, err := source.Inbox.Await(ctx, inbox.Local, a.id)
	for err == nil {
		var asked []question.Question
		var later time.Duration
		if asked, later, err = a.mark(ctx); asked != nil {
			return asked, nil
		}
		if err == nil {
			select {
			case <-time.After(later):
			case <-a.ctx.Done():
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
	}
	switch {
	case source.ctx.Err() != nil:
		return nil, errStopping
	case a.ctx.Err() != nil || question.ReasonOf(err) != "":
		a.Wake() // it may have been skipped, or have expired
		return nil, ErrSettled
	}
	return nil, err
}

// mark returns the questions once their answers are marked, or how long to wait before trying again.
func (a *Ask) mark(ctx context.Context) ([]question.Question, time.Duration, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	asked, later, err := a.look()
	switch {
	case err != nil || later > 0:
		return nil, later, err
	case asked == nil:
		return nil, 0, ErrSettled
	case !Marked(asked[0]):
		if err := a.session.source.Inbox.Mark(ctx, inbox.Local, ids(asked)...); err != nil {
			return nil, 0, err
		}
	}
	go a.offered(asked)
	return asked, 0, nil
}

// offered starts the wait for evidence, beside the sending, which need not wait for this write.
func (a *Ask) offered(asked []question.Question) {
	a.mu.Lock()
	defer a.mu.Unlock()
	records, err := a.session.source.Inbox.Select(a.ctx, inbox.Query{Ask: a.id, Turns: true})
	if err == nil && len(records) > 0 && records[0].State == question.Answered && Marked(records[0].Question) {
		_ = a.session.source.Inbox.Report(a.ctx, inbox.Local, Offered(asked)) // without it the answer waits for the session's end
		a.Wake()                                                              // the judge may have a note of its own
	}
}

// Offered returns the report that an ask's answers have been handed over. An
// allowed call may show who allowed it only when it ends, which can take hours,
// so its evidence has no deadline.
func Offered(asked []question.Question) question.Report {
	first := asked[0]
	allowed := first.Kind == question.KindApproval && first.Answer != nil && !slices.Contains(first.Answer.Options, question.Deny)
	if allowed {
		return question.Report{Ask: first.Ask, Note: Sent}
	}
	return question.Report{Ask: first.Ask, Offered: true}
}

// Unmark takes the mark back after a definite refusal, so that the answers can be taken again.
func (a *Ask) Unmark(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	in := a.session.source.Inbox
	records, err := in.Select(ctx, inbox.Query{Ask: a.id, Turns: true})
	if err != nil {
		return err
	}
	defer a.Wake()
	return in.Unmark(ctx, inbox.Local, ids(inbox.Questions(records))...)
}

func ids(asked []question.Question) []string {
	list := make([]string, len(asked))
	for i, q := range asked {
		list[i] = q.ID
	}
	return list
}
