package codex

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/agent/codex/holder"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// failurePause paces jobs that fail, as they do while the database cannot be written.
const failurePause = time.Second

// sender is the state of the messages on their way. None of it has to outlast a restart.
type sender struct {
	job      *job
	jobs     sync.WaitGroup
	attempts map[string]*attempt // by question
}

// job is work on one message for a Codex that runs alone. It can take as long as
// a person leaves a draft, so it goes on beside the passes, one job at a time.
type job struct {
	id     string
	cancel context.CancelFunc

	typing  bool // it goes through the terminal, and has the rest
	ref     codexui.Ref
	pending atomic.Pointer[[]codexui.Evidence]
	waiting question.Note // what is in its way
}

// attempt is what this daemon knows of its tries to send one answer.
type attempt struct {
	failures int
	noKeys   *terminal.NoKeysError // why the terminal could not carry it
	sent     bool                  // Codex took it, or was given the key
	queued   bool                  // it did so by way of the thread's queue

	// Of a marked answer that is not known to have been sent; see recover.go.
	pasteChecked, recalled bool
	searchedIn             string    // the turn after which the queue and the terminal were last searched
	missingAt              time.Time // when that search found nothing
}

func (s *sender) attempt(id string) *attempt {
	if s.attempts[id] == nil {
		s.attempts[id] = new(attempt)
	}
	return s.attempts[id]
}

// known is attempt for a caller that only reads.
func (s *sender) known(id string) attempt {
	if try := s.attempts[id]; try != nil {
		return *try
	}
	return attempt{}
}

func (s *sender) stopTyping() {
	if s.job != nil && s.job.typing {
		s.job.cancel()
	}
}

// start runs work beside the passes, and then done on the thread's goroutine.
func (t *thread) start(ctx context.Context, j *job, work func(context.Context) error, done func(error)) {
	working, cancel := context.WithCancel(ctx)
	j.cancel, t.sender.job = cancel, j
	t.sender.jobs.Go(func() {
		defer cancel()
		err := work(working)
		if _, noKeys := errors.AsType[*terminal.NoKeysError](err); ignore(err, errOvertaken) != nil && !noKeys && working.Err() == nil {
			t.Log.Warn("cannot pass an answer to Codex", "question", j.id, "error", err)
			select {
			case <-time.After(failurePause):
			case <-working.Done():
			}
		}
		_ = t.call(ctx, func() error { // unless the daemon is stopping
			t.sender.job = nil
			done(err)
			return nil
		})
	})
}

// sendAlone starts a job for an answer, or says what it waits for.
func (t *thread) sendAlone(ctx context.Context, m message) (question.Report, error) {
	try := t.sender.attempt(m.ID)
	why, keys := noScreen, t.onScreen() && !m.stop
	if try.noKeys != nil {
		why, keys = try.noKeys.Note, false
	}
	switch {
	case !keys && (t.running() || t.inFlight()):
		// Codex's queue outlives the process, and leaves the question on screen to be
		// answered twice. So nothing goes in during a turn, or behind what will start one.
		return question.Report{Note: afterTurn(why)}, nil
	case !keys && t.history.turn.Aborted:
		return question.Report{Note: queuePaused}, nil
	case t.sender.job != nil:
		return question.Report{Note: t.sender.job.waiting}, nil
	case keys:
		t.typeAnswer(ctx, m, false)
		return question.Report{}, nil
	case try.failures >= maxFailures:
		return question.Report{State: question.Undelivered, Note: queueFailed}, nil
	}
	out, err := t.compose(ctx, m)
	if err == nil {
		t.enqueue(ctx, m, out)
	}
	return question.Report{}, err
}

// typeAnswer types an answer in the terminal or, with resume, submits what an earlier daemon pasted.
func (t *thread) typeAnswer(ctx context.Context, m message, resume bool) {
	j := &job{id: m.ID, typing: true, ref: refOf(m.Record)}
	j.pending.Store(new(t.backlog.Evidence()))
	d := terminal.Delivery{
		PID: t.host.ID.PID, Version: t.version, Question: j.ref, Text: answerText(*m.Answer), Queue: m.Answer.Queued, Resume: resume,
		Pending: func() []codexui.Evidence { return *j.pending.Load() },
		Mark:    func(ctx context.Context) error { return t.call(ctx, func() error { return t.mark(ctx, m) }) },
		Unmark:  func(ctx context.Context) error { return t.Inbox.Unmark(ctx, inbox.Local, m.ID) },
		Waiting: func(note question.Note) {
			_ = t.call(ctx, func() error { // unless the daemon is stopping
				j.waiting = note
				return nil
			})
		},
	}
	t.start(ctx, j, func(ctx context.Context) error { return t.Keyboard.Deliver(ctx, d) }, func(err error) {
		try := t.sender.attempt(m.ID)
		try.noKeys, _ = errors.AsType[*terminal.NoKeysError](err)
		if try.sent = err == nil; try.sent {
			t.backlog.Submitted(j.ref)
		}
	})
}

// noteSubmitted tells the backlog of a typed answer that was recorded before its
// job ended, or it would not know which of two twins has left the screen.
func (t *thread) noteSubmitted() {
	if j := t.sender.job; j != nil && j.typing {
		if q := t.history.question(j.ref); q != nil && len(q.answers) > 0 && q.answers[0].ours {
			t.backlog.Submitted(j.ref)
		}
	}
}

// enqueue puts a message in the thread's queue, from which the terminal starts a turn.
func (t *thread) enqueue(ctx context.Context, m message, out appserver.Message) {
	add := func(ctx context.Context, queue *appserver.Queue) error {
		err := t.call(ctx, func() error {
			if err := t.catchUp(ctx); err != nil {
				return err
			}
			if t.running() {
				return errOvertaken
			}
			return t.mark(ctx, m)
		})
		if err != nil {
			return err
		}
		err = queue.Add(out)
		if _, refused := errors.AsType[*appserver.Refusal](err); refused {
			err = errors.Join(err, t.Inbox.Unmark(context.WithoutCancel(ctx), inbox.Local, m.ID))
		}
		return err
	}
	t.start(ctx, &job{id: m.ID}, t.inQueue(m, add), func(err error) {
		try := t.sender.attempt(m.ID)
		try.sent, try.queued, try.pasteChecked = err == nil, err == nil, true
		if ignore(err, errOvertaken) != nil {
			try.failures++
		}
	})
}

// inQueue returns a job's work, which has the thread's queue open.
func (t *thread) inQueue(m message, work func(context.Context, *appserver.Queue) error) func(context.Context) error {
	program := m.memo.Program
	if t.host != nil {
		program = t.host.Program()
	}
	return func(ctx context.Context) error {
		// The daemon's end does not cut a call short, which would leave its message in doubt.
		limit, cancel := context.WithTimeout(context.WithoutCancel(ctx), holder.CommandTimeout)
		defer cancel()
		queue, err := appserver.OpenQueue(holder.Command(limit, t.Home, program, "app-server"), t.id)
		if err != nil {
			return err
		}
		defer queue.Close()
		return work(ctx, queue)
	}
}
