// Package inbox is the state machine between sources, which raise questions,
// and channels, which answer them. It is the only writer of a question's state.
//
// Every change is committed before anyone is told of it. Nothing is pushed to
// readers: they wait on [Inbox.Changed] and fetch [Inbox.Changes], so a slow
// one holds up nobody.
package inbox

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/beckon/beckon/question"
)

// Options configures an Inbox.
type Options struct {
	Store      Store
	Machine    string        // this machine's name
	AskTimeout time.Duration // the default deadline of a waiting caller's questions; zero is never
	History    time.Duration // how long settled questions are kept
	// CatchUp, unless it is nil, returns once the channels have passed on what
	// people sent while the daemon did not run, or when its context ends.
	CatchUp func(context.Context)
	Log     *slog.Logger
}

// Principal is who calls as a source. It reaches only what it raised.
type Principal struct {
	Machine    string    // the enrolled machine whose token it holds; empty for this machine's user
	EnrolledAt time.Time // what came before belongs to another machine of that name
	Remote     bool      // it calls over TCP, where an outage lasts longer
	Outside    bool      // it is another process, which may die without a word
}

func (p Principal) raised(r Record) bool {
	return r.Holder == p.Machine && r.Copy == nil && !r.AskedAt.Before(p.EnrolledAt)
}

// Local is this machine's user, in process.
var Local = Principal{}

// Inbox holds every question. It is safe for concurrent use.
type Inbox struct {
	opts      Options
	store     Store
	rev       atomic.Int64 // the last revision committed
	erasures  atomic.Int64
	scrubOwed atomic.Bool // something was forgotten, and its traces are still on disk
	signals   signals
	recent    recent
	open      briefs
	alarm     chan struct{} // tells Run to look at the clock again

	mu       sync.Mutex // held from reading a record to committing its change
	issued   int64      // the last revision handed out; a failed write may leave a gap
	alarmAt  time.Time  // when Run will next look at the clock; zero is never
	awakeAt  time.Time  // when the daemon last started or woke
	callers  map[string]*caller
	grown    map[string]int  // by enrolled machine, the weight that has settled since its history was last trimmed
	sources  map[string]bool // those that have had an unsettled question since the start
	watchers map[string]int  // how many streams follow for each source outside the daemon

	proposalsMu sync.Mutex
	proposals   map[string]map[string]Proposal // by machine, then question
}

// Open loads an inbox. Deadlines pass only while [Inbox.Run] runs.
func Open(ctx context.Context, opts Options) (*Inbox, error) {
	in := &Inbox{
		opts: opts, store: opts.Store, alarm: make(chan struct{}, 1),
		open:    briefs{byID: map[string]Brief{}, byAgent: map[agentID]int{}},
		awakeAt: time.Now(), callers: map[string]*caller{}, watchers: map[string]int{}, sources: map[string]bool{}, grown: map[string]int{}, proposals: map[string]map[string]Proposal{},
	}
	var err error
	if in.issued, err = in.store.LastRev(ctx); err != nil {
		return nil, err
	}
	in.rev.Store(in.issued)
	in.recent.after = in.issued
	return in, in.resume(ctx)
}

// resume takes up the callers and the proposals that waited when the daemon stopped.
func (in *Inbox) resume(ctx context.Context) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	for r, err := range in.All(ctx, Query{States: Unsettled, Turns: true}) {
		if err != nil {
			return err
		}
		if in.sources[r.Source] = true; in.callers[r.Ask] == nil {
			in.trackCaller([]*Record{&r})
		}
		in.trackProposal(r)
		in.open.track(r)
	}
	return nil
}

// Configure replaces the default deadline of new asks, and how long settled questions are kept.
func (in *Inbox) Configure(askTimeout, history time.Duration) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.opts.AskTimeout, in.opts.History = askTimeout, history
	in.ring()
}

// Rev returns the last revision committed. Read it before a snapshot, and
// follow the changes since then.
func (in *Inbox) Rev() int64 { return in.rev.Load() }

// Changed returns a channel that is closed at the next change to any question.
// Call it before reading, so that no change falls in between.
func (in *Inbox) Changed() <-chan struct{} { return in.signals.next(anyChange) }

// changesPage bounds what one slow reader keeps in memory.
const changesPage = 128

// Changes returns the next questions that changed after a revision, as they
// now stand and in order of revision. A reader has caught up when it gets none.
// It leaves out turns.
func (in *Inbox) Changes(ctx context.Context, since int64) ([]Record, error) {
	return in.changes(ctx, since, false)
}

// ChangesWithTurns is Changes for a reader that knows turns.
func (in *Inbox) ChangesWithTurns(ctx context.Context, since int64) ([]Record, error) {
	return in.changes(ctx, since, true)
}

func (in *Inbox) changes(ctx context.Context, since int64, turns bool) ([]Record, error) {
	if changes, ok := in.recent.between(since, in.Rev(), turns); ok {
		return changes, nil
	}
	return in.store.Select(ctx, Query{ChangedSince: &since, Turns: turns, Limit: changesPage, MaxBytes: PageBytes})
}

// All yields the questions that fit a query, oldest first, with one page of them in memory at a time.
func (in *Inbox) All(ctx context.Context, q Query) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for q.Limit, q.MaxBytes = 4096, PageBytes; ; {
			page, err := in.store.Select(ctx, q)
			if err != nil {
				yield(Record{}, err)
				return
			}
			for _, r := range page {
				if q.After = r.Seq; !yield(r, nil) {
					return
				}
			}
			if !q.Full(page) {
				return
			}
		}
	}
}

// Select returns the questions that fit the query.
func (in *Inbox) Select(ctx context.Context, q Query) ([]Record, error) {
	return in.store.Select(ctx, q)
}

// Count returns how many questions fit the query.
func (in *Inbox) Count(ctx context.Context, q Query) (int, error) { return in.store.Count(ctx, q) }

// Get returns one question, or a NotFound refusal.
func (in *Inbox) Get(ctx context.Context, id string) (Record, error) {
	if r, ok := in.recent.waiting(func(r Record) bool { return r.ID == id }); ok {
		return r, nil
	}
	if id != "" {
		found, err := in.store.Select(ctx, Query{ID: id})
		if err != nil {
			return Record{}, err
		}
		if len(found) == 1 {
			return found[0], nil
		}
	}
	return Record{}, errNoQuestion(id)
}

func errNoQuestion(id string) error {
	return question.Refuse(question.NotFound, "there is no question %.40q", id)
}

// change runs edit alone, and commits what it touched.
func (in *Inbox) change(ctx context.Context, edit func(*batch) error) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	// Once begun it runs to the end: a commit that is cancelled may still have happened.
	b := &batch{ctx: context.WithoutCancel(ctx), in: in, now: time.Now().UTC(), asks: map[askID][]*Record{}}
	if err := edit(b); err != nil {
		return err
	}
	return in.commit(b)
}

func (in *Inbox) commit(b *batch) error {
	if len(b.touched) == 0 {
		return nil
	}
	records := make([]Record, len(b.touched))
	for i, t := range b.touched {
		in.issued++
		t.Rev, t.UpdatedAt = in.issued, b.now
		if t.Seq == 0 {
			t.Seq = t.Rev
		}
		t.remember(t.by)
		if t.Erased || t.closedUnanswered() {
			t.erase()
		}
		records[i] = *t.Record
	}
	if err := in.store.Save(b.ctx, records); err != nil {
		return fmt.Errorf("nothing was changed, because Beckon could not write its database: %w", err)
	}
	for _, r := range records {
		if in.recent.add(r); r.Erased {
			in.erasures.Add(1)
		}
		if r.Forgotten() {
			in.scrubOwed.Store(true)
		}
	}
	in.rev.Store(in.issued)
	for _, r := range records {
		in.setAlarmFor(r)
		in.trackProposal(r)
		in.open.track(r)
		in.weigh(r)
		in.sources[r.Source] = true
		in.signals.fire(askChange(r.Ask))
	}
	for _, records := range b.asks {
		in.trackCaller(records)
	}
	in.signals.fire(anyChange)
	return nil
}
