package claude

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// retryWait paces attempts while the inbox cannot be written.
const retryWait = 5 * time.Second

// memo is what a request needs to carry on after a restart.
type memo struct {
	Session    identity   `json:"session"`
	Hook       proc.ID    `json:"hook"`
	Subagent   bool       `json:"subagent,omitempty"`
	Call       call       `json:"call"`            // as the request gave it, with no id
	Calls      []string   `json:"calls,omitempty"` // the ids that it may have
	Transcript transcript `json:"transcript"`
}

// request is one permission request, from its ask until it is known how that ended.
type request struct {
	memo    // the Source's mutex guards Calls, and turn guards Transcript
	source  *Source
	session *session
	ask     string
	path    string // of the transcript
	woken   chan struct{}
	heard   outcomes // from hook events; the Source's mutex guards it

	turn     sync.Mutex // held from looking at the evidence to acting on it
	written  outcomes   // from the transcript
	overAt   time.Time  // when to stop waiting for the transcript
	finished bool
}

// newRequest registers a request. The caller holds the mutex.
func (s *Source) newRequest(m memo) *request {
	r := &request{
		memo: m, source: s, session: s.join(m.Session), path: filepath.Clean(m.Transcript.Path),
		woken: make(chan struct{}, 1), heard: outcomes{}, written: outcomes{},
	}
	s.requests[m.Hook] = r
	return r
}

func (r *request) wake() {
	select {
	case r.woken <- struct{}{}:
	default:
	}
}

// hear takes in a hook event. The caller holds the Source's mutex.
func (r *request) hear(c call) {
	r.heard[c.ID] = r.heard[c.ID].or(c.Outcome)
	r.wake()
}

// follow looks at the evidence whenever there may be more, until the ask is settled.
func (r *request) follow(ctx context.Context) {
	s := r.source
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.transcripts.forget(r)
	defer context.AfterFunc(r.session.ctx, r.wake)()
	go func() {
		_ = r.Hook.Wait(ctx) // if it cannot be watched, the transcript still tells
		r.wake()
	}()
	for ctx.Err() == nil {
		var awayChanged <-chan struct{}
		if r.Subagent {
			awayChanged = s.opts.Inbox.Changed()
		}
		if err := s.transcripts.watch(r); err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.opts.Log.Warn("cannot watch Claude Code's transcript, so receipts will be late", "error", err)
		}
		r.turn.Lock()
		_, err := r.settle(ctx)
		finished := r.finished
		r.turn.Unlock()
		if finished {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.requests, r.Hook)
			return
		}
		if err != nil && ctx.Err() == nil {
			s.opts.Log.Error("cannot record what became of a question of Claude Code", "ask", r.ask, "error", err)
			time.AfterFunc(retryWait, r.wake)
		}
		select {
		case <-r.woken:
		case <-awayChanged:
		case <-ctx.Done():
		}
	}
}

// settle ends the ask if the evidence allows, and otherwise returns its questions. The caller holds turn.
func (r *request) settle(ctx context.Context) ([]question.Question, error) {
	if r.finished {
		return nil, nil
	}
	in := r.source.opts.Inbox
	records, err := in.Select(ctx, inbox.Query{Ask: r.ask})
	if err != nil {
		return nil, err
	}
	asked := inbox.Questions(records)
	if slices.ContainsFunc(asked, func(q question.Question) bool { return !q.State.Final() }) {
		reports := r.judge(asked)
		if len(reports) == 0 {
			return asked, nil
		}
		if r.source.ctx.Err() != nil { // the daemon's end is not the session's, and the hook must come back
			return nil, question.Refuse(wire.Stopping, "the daemon is stopping")
		}
		if err := in.Report(ctx, inbox.Local, reports...); err != nil {
			return nil, err
		}
	}
	r.finished = true
	r.wake()
	return nil, nil
}

// judge returns the reports that end the ask, or none if it goes on.
func (r *request) judge(asked []question.Question) []question.Report {
	// The order matters: what a process did before it ended is in the transcript read after.
	hookGone, claudeGone := r.Hook.Gone(), r.Session.Process.Gone()
	over := claudeGone || r.session.ctx.Err() != nil
	kept := r.Transcript.read(r.written.note)
	written, all := r.evidence()
	if reports := written.reports(asked); reports != nil {
		return reports
	}
	end := func(note question.Note) []question.Report {
		return []question.Report{{Ask: r.ask, State: question.Withdrawn, Note: note}}
	}
	switch {
	case all.Ended || over && sent(asked):
		// Hook events do not say who decided, so the transcript gets its time.
		if nothingToAdd := claudeGone || !kept && all.Verdict != ""; !nothingToAdd && !r.waitedForTranscript() {
			return nil
		}
		if !all.Ended && all.Verdict == "" {
			return end(sessionOver)
		}
		all.Ended = true
		return all.reports(asked)
	case over:
		return end(sessionOver)
	case sent(asked):
		return nil
	case hookGone:
		return end(stoppedWaiting)
	case r.Subagent && asked[0].State == question.Open && !r.source.opts.Inbox.Away(""):
		return end(handedBack)
	}
	return nil
}

// evidence returns the outcome by the transcript alone, and with hook events too.
func (r *request) evidence() (written, all outcome) {
	r.source.mu.Lock()
	defer r.source.mu.Unlock()
	var byTranscript, byBoth []outcome
	for _, id := range r.Calls {
		byTranscript, byBoth = append(byTranscript, r.written[id]), append(byBoth, r.written[id].or(r.heard[id]))
	}
	return common(byTranscript), common(byBoth)
}

// waitedForTranscript reports whether flushWait has passed since it was first called.
func (r *request) waitedForTranscript() bool {
	if r.overAt.IsZero() {
		r.overAt = time.Now().Add(flushWait)
		time.AfterFunc(flushWait, r.wake)
	}
	return !time.Now().Before(r.overAt)
}

// await gives the hook its answers, or nothing once the ask has ended without them.
//
// A hook that comes back after a restart gets them even if they were marked:
// it would not be asking had it received them, and it prints only once.
func (r *request) await(ctx context.Context) (reply, error) {
	in := r.source.opts.Inbox
	if _, err := in.Await(ctx, inbox.Local, r.ask); err != nil {
		return reply{}, err
	}
	r.turn.Lock()
	defer r.turn.Unlock()
	asked, err := r.settle(ctx)
	if err != nil || asked == nil || slices.ContainsFunc(asked, func(q question.Question) bool { return q.State.Final() }) {
		return reply{}, err
	}
	if !sent(asked) {
		if !r.overAt.IsZero() { // the call has ended without these answers
			return reply{}, nil
		}
		ids := make([]string, len(asked))
		for i, q := range asked {
			ids[i] = q.ID
		}
		if err := in.Mark(ctx, inbox.Local, ids...); err != nil {
			return reply{}, err
		}
	}
	// An allowed call shows who allowed it only when it ends, which can take hours.
	report := question.Report{Ask: r.ask, Offered: true}
	if asked[0].Kind == question.KindApproval && !denies(asked[0]) {
		report = question.Report{Ask: r.ask, Note: awaitingEnd}
	}
	return reply{Answered: asked}, in.Report(ctx, inbox.Local, report)
}
