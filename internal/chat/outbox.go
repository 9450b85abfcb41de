package chat

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// lastCall lets a send that is under way at shutdown learn its message's id.
	lastCall = 2 * time.Second
	// stubbornTries is how often a job may hold up those behind it.
	stubbornTries = 3

	firstRetry = 500 * time.Millisecond
	lastRetry  = time.Minute
)

// job is one thing to bring about in a chat. It says what, never how things
// stood, so that however long it waits it does what is right by then.
type job struct {
	key   string   // a job that is waiting already is not added again
	owner []string // the machine and the agent whose turn it takes; a job with none goes first
	keep  bool     // if it fails for good, it is tried again once the chat works
	// plan returns the call to make now, or nil if none is needed any more.
	plan func(context.Context) (func(context.Context) error, error)
}

// errReplan is a call's way of saying that another call may work at once.
var errReplan = errors.New("the call needs a new plan")

// outbox runs jobs within a platform's rates. Each chat has a lane for sends and
// one for repaints, so neither a backlog nor an outage in one holds up another.
// A lane has a goroutine only while it has jobs.
type outbox struct {
	rates func(Call, string) []Rate
	log   *slog.Logger
	pacer pacer
	busy  sync.WaitGroup

	mu       sync.Mutex
	ctx      context.Context // from start until stop
	lanes    map[laneID]*lane
	parked   map[laneID]map[string]job
	troubles map[laneID]error
	mended   chan struct{} // closed when there is reason to try again early
}

type laneID struct {
	call Call
	to   string
}

type lane struct {
	rota
	waiting map[string]bool
}

func newOutbox(rates func(Call, string) []Rate, log *slog.Logger) *outbox {
	return &outbox{
		rates: rates, log: log, pacer: pacer{buckets: map[string]*bucket{}}, mended: make(chan struct{}),
		lanes: map[laneID]*lane{}, parked: map[laneID]map[string]job{}, troubles: map[laneID]error{},
	}
}

// start lets jobs run until ctx ends. The function that it returns waits for them.
func (o *outbox) start(ctx context.Context) (wait func()) {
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

func (o *outbox) add(call Call, to string, j job) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.push(laneID{call, to}, j)
}

func (o *outbox) push(id laneID, j job) {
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
	if !l.waiting[j.key] {
		l.waiting[j.key] = true
		l.push(j, j.owner...)
	}
}

// next takes a lane's next job, or closes the lane.
func (o *outbox) next(id laneID) (job, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := o.lanes[id]
	if !l.empty() {
		j := l.pop()
		delete(l.waiting, j.key)
		return j, true
	}
	delete(o.lanes, id)
	if o.parked[id] == nil {
		delete(o.troubles, id)
	}
	return job{}, false
}

func (o *outbox) work(ctx context.Context, id laneID) {
	failures := 0
	for ctx.Err() == nil {
		j, ok := o.next(id)
		if !ok {
			return
		}
		for try := 1; ctx.Err() == nil; try++ {
			mended := o.nextMending()
			called, err := o.attempt(ctx, id, j)
			if errors.Is(err, errReplan) || ctx.Err() != nil {
				continue
			}
			if !o.conclude(id, j, called, err) {
				if called {
					failures = 0
				}
				break
			}
			if asked := failureOf(err).After; asked > 0 {
				sleep(ctx, asked, nil)
			} else {
				sleep(ctx, backoff(failures), mended)
			}
			if failures++; try >= stubbornTries {
				j.owner = []string{""} // no machine: it takes turns with them
				o.add(id.call, id.to, j)
				break
			}
		}
	}
}

func (o *outbox) attempt(ctx context.Context, id laneID, j job) (called bool, err error) {
	call, err := j.plan(ctx)
	if call == nil {
		return false, err
	}
	release, waited := o.pacer.reserve(ctx, o.rates(id.call, id.to))
	if release == nil {
		return false, ctx.Err()
	}
	defer func() { release(called) }()
	if waited {
		if call, err = j.plan(ctx); call == nil {
			return false, err
		}
	}
	callCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastCall, cancel) })()
	return true, call(callCtx)
}

// conclude notes how an attempt went, and reports whether to make another.
func (o *outbox) conclude(id laneID, j job, called bool, err error) (again bool) {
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
	if class := failureOf(err).Class; class == TryAgain || class == MaybeSent {
		return true
	}
	if j.keep {
		if o.parked[id] == nil {
			o.parked[id] = map[string]job{}
		}
		o.parked[id][j.key] = j
		if after := failureOf(err).After; after > 0 {
			time.AfterFunc(after, func() { o.revive(id, j.key) })
		}
	}
	return false
}

func (o *outbox) revive(id laneID, key string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if j, parked := o.parked[id][key]; parked {
		delete(o.parked[id], key)
		o.push(id, j)
	}
}

func (o *outbox) unpark(id laneID) {
	for _, key := range slices.Sorted(maps.Keys(o.parked[id])) {
		o.push(id, o.parked[id][key])
	}
	clear(o.parked[id])
}

// forget drops a send that failed for good, now that it is not wanted. What
// went wrong stays on show until a send to that chat works.
func (o *outbox) forget(to, key string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.parked[laneID{SendCall, to}], key)
}

// retryNow ends every wait that the platform did not ask for.
func (o *outbox) retryNow() {
	o.mu.Lock()
	defer o.mu.Unlock()
	close(o.mended)
	o.mended = make(chan struct{})
	for id := range o.parked {
		o.unpark(id)
	}
}

func (o *outbox) nextMending() <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.mended
}

// trouble returns one chat that cannot be written to, and why.
func (o *outbox) trouble() (to string, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for id, why := range o.troubles {
		if err == nil || id.to < to {
			to, err = id.to, why
		}
	}
	return to, err
}

func failureOf(err error) Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return *f
	}
	return Failure{Class: MaybeSent, Err: err}
}

func backoff(failures int) time.Duration { return min(firstRetry<<min(failures, 10), lastRetry) }

// sleep waits for d, unless ctx ends or early is ready first.
func sleep(ctx context.Context, d time.Duration, early <-chan struct{}) {
	select {
	case <-time.After(d):
	case <-early:
	case <-ctx.Done():
	}
}
