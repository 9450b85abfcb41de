// Package outbox makes a chat platform's calls: within its rates, fairly among
// agents, and again after a failure, for as long as they are still needed.
package outbox

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/chat"
)

const (
	// lastCall lets a send that is under way at shutdown learn its message's id.
	lastCall = 2 * time.Second
	// stubbornTries is how often a job may hold up those behind it.
	stubbornTries = 3
)

// Job is one thing to bring about in a chat. It says what, never how things
// stood, so that however long it waits it does what is right by then.
type Job struct {
	Key   string   // a job that is waiting already is not added again
	Owner []string // the machine and the agent whose turn it takes; a job with none goes first
	Keep  bool     // if it fails for good, it is tried again once the chat works
	// Plan returns the call to make now, or nil if none is needed any more.
	Plan func(context.Context) (Step, error)
}

// Step is one call to the platform.
type Step func(context.Context) error

// ErrReplan is a Step's way of saying that its job needs another, at once.
var ErrReplan = errors.New("the call needs a new plan")

// Outbox runs jobs within a platform's rates. Each chat has a lane for sends and
// one for repaints, so neither a backlog nor an outage in one holds up another.
// A lane has a goroutine only while it has jobs.
type Outbox struct {
	rates func(chat.Call, string) []chat.Rate
	log   *slog.Logger
	pacer pacer
	busy  sync.WaitGroup

	mu       sync.Mutex
	ctx      context.Context // from start until stop
	lanes    map[laneID]*lane
	parked   map[laneID]map[string]Job
	troubles map[laneID]error
	mended   chan struct{} // closed when there is reason to try again early
}

type laneID struct {
	call chat.Call
	to   string
}

type lane struct {
	fairQueue
	waiting map[string]bool
}

// New returns an outbox that keeps to the rates, as [chat.Platform] gives them.
func New(rates func(chat.Call, string) []chat.Rate, log *slog.Logger) *Outbox {
	return &Outbox{
		rates: rates, log: log, pacer: pacer{buckets: map[string]*bucket{}}, mended: make(chan struct{}),
		lanes: map[laneID]*lane{}, parked: map[laneID]map[string]Job{}, troubles: map[laneID]error{},
	}
}

// Start lets jobs run until ctx ends. The function that it returns waits for them.
func (o *Outbox) Start(ctx context.Context) (wait func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ctx = ctx
	return func() {
		o.mu.Lock()
		o.ctx = nil
		o.mu.Unlock()
		o.busy.Wait()
	}
}

// Add queues a job for a chat. It does nothing unless the outbox is running.
func (o *Outbox) Add(call chat.Call, to string, j Job) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.push(laneID{call, to}, j)
}

func (o *Outbox) push(id laneID, j Job) {
	ctx := o.ctx
	if ctx == nil {
		return
	}
	l := o.lanes[id]
	if l == nil {
		l = &lane{waiting: map[string]bool{}}
		o.lanes[id] = l
		o.busy.Go(func() { o.work(ctx, id) })
	}
	if !l.waiting[j.Key] {
		l.waiting[j.Key] = true
		l.push(j, j.Owner...)
	}
}

// next takes a lane's next job, or closes the lane.
func (o *Outbox) next(id laneID) (Job, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := o.lanes[id]
	if !l.empty() {
		j := l.pop()
		delete(l.waiting, j.Key)
		return j, true
	}
	delete(o.lanes, id)
	if o.parked[id] == nil {
		delete(o.troubles, id)
	}
	return Job{}, false
}

func (o *Outbox) work(ctx context.Context, id laneID) {
	var retries Retries
	for ctx.Err() == nil {
		j, ok := o.next(id)
		if !ok {
			return
		}
		for failures := 0; ctx.Err() == nil; {
			mended := o.nextMending()
			called, err := o.attempt(ctx, id, j)
			if errors.Is(err, ErrReplan) || ctx.Err() != nil {
				continue
			}
			if !o.conclude(id, j, called, err) {
				if called {
					retries.Reset()
				}
				break
			}
			if asked := chat.FailureOf(err).After; asked > 0 {
				Sleep(ctx, asked, nil)
			} else if Sleep(ctx, retries.Next(), mended) {
				retries.Reset() // as after a wake, when the network may be a few seconds yet
			}
			if failures++; failures >= stubbornTries {
				j.Owner = []string{""} // no machine: it takes turns with them
				o.Add(id.call, id.to, j)
				break
			}
		}
	}
}

func (o *Outbox) attempt(ctx context.Context, id laneID, j Job) (called bool, err error) {
	call, err := j.Plan(ctx)
	if call == nil {
		return false, err
	}
	release, waited := o.pacer.reserve(ctx, o.rates(id.call, id.to))
	if release == nil {
		return false, ctx.Err()
	}
	defer func() { release(called) }()
	if waited {
		if call, err = j.Plan(ctx); call == nil {
			return false, err
		}
	}
	callCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastCall, cancel) })()
	return true, call(callCtx)
}

// conclude notes how an attempt went, and reports whether to make another.
func (o *Outbox) conclude(id laneID, j Job, called bool, err error) (again bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err == nil {
		if called {
			o.unpark(id)
			delete(o.parked, id)
			delete(o.troubles, id)
		}
		return false
	}
	if last := o.troubles[id]; last == nil || last.Error() != err.Error() {
		o.log.Warn("cannot write to a chat", "to", id.to, "error", err)
	}
	o.troubles[id] = err
	if class := chat.FailureOf(err).Class; class != chat.Permanent && class != chat.Rejected {
		return true
	}
	if j.Keep {
		if o.parked[id] == nil {
			o.parked[id] = map[string]Job{}
		}
		o.parked[id][j.Key] = j
		if after := chat.FailureOf(err).After; after > 0 {
			time.AfterFunc(after, func() { o.revive(id, j.Key) })
		}
	}
	return false
}

func (o *Outbox) revive(id laneID, key string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if j, parked := o.parked[id][key]; parked {
		delete(o.parked[id], key)
		o.push(id, j)
	}
}

func (o *Outbox) unpark(id laneID) {
	for _, key := range slices.Sorted(maps.Keys(o.parked[id])) {
		o.push(id, o.parked[id][key])
	}
	clear(o.parked[id])
}

// Forget drops a send that failed for good, now that it is not wanted. What
// went wrong stays on show until a send to that chat works.
func (o *Outbox) Forget(to, key string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.parked[laneID{chat.SendCall, to}], key)
}

// RetryNow ends every wait that the platform did not ask for.
func (o *Outbox) RetryNow() {
	o.mu.Lock()
	defer o.mu.Unlock()
	close(o.mended)
	o.mended = make(chan struct{})
	for id := range o.parked {
		o.unpark(id)
	}
}

func (o *Outbox) nextMending() <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.mended
}

// Trouble returns one chat that cannot be written to, and why.
func (o *Outbox) Trouble() (to string, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for id, why := range o.troubles {
		if err == nil || id.to < to {
			to, err = id.to, why
		}
	}
	return to, err
}
