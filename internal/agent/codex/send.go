package codex

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/agent/codex/holder"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// maxRefusals is how often the app-server may refuse an answer before that is taken as its last word.
const maxRefusals = 4

// errandPause paces errands that fail, as they do while the database cannot be written.
const errandPause = 2 * time.Second

// errand is an answer on its way to a Codex that runs alone. That can take as
// long as a person leaves a draft, so it goes on beside the passes, one at a time.
type errand struct {
	id      string
	ref     codexui.Ref
	keys    bool          // it goes through the terminal
	waiting question.Note // what is in its way there
	cancel  context.CancelFunc
}

// sendAnswers sends the async answers that can go now, and says what the others wait for.
func (t *thread) sendAnswers(ctx context.Context) error {
	if e := t.errand; e != nil {
		// After a delivery the errand still puts the screen back as it was.
		if r := t.asks.record(e.ref); r.State != question.Answered && r.State != question.Delivered {
			e.cancel()
		}
	}
	for _, r := range t.answered() {
		if marked(r) {
			continue
		}
		var wait question.Note
		var err error
		switch {
		case t.host == nil || t.shared() && t.conn == nil:
			wait = serverAway
		case t.presence() != present || t.mayBeSpare(r):
		case t.shared():
			wait, err = t.sayAnswer(ctx, r)
		default:
			wait = t.dispatch(ctx, r)
		}
		if report := (question.Report{ID: r.ID, Note: wait}); err == nil && isNews(report, r) {
			err = t.report(ctx, report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mayBeSpare reports whether the keyboard has answered this question or its
// twin, while another answer is on its way that may show which.
func (t *thread) mayBeSpare(r inbox.Record) bool {
	s := t.ledger.slot(refOf(r))
	return s != nil && len(s.doubts) > 0 && slices.ContainsFunc(t.answered(), marked)
}

// message is the answer as this release's keyboard would send it.
func (t *thread) message(r inbox.Record) string {
	return codexui.FormFor(cmp.Or(t.version, t.meta.Version)).Compose(refOf(r), r.Question.Question, answerText(*r.Answer))
}

var errOvertaken = errors.New("the question no longer waits for this answer")

// mark takes a last look at the record, and then stores that the answer is being sent.
func (t *thread) mark(ctx context.Context, r inbox.Record) error {
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	if s := t.ledger.slot(refOf(r)); s == nil || !s.pending() {
		t.wake.raise()
		return errOvertaken
	}
	err := t.Inbox.Mark(ctx, inbox.Local, r.ID)
	if question.ReasonOf(err) == question.Closed {
		return errOvertaken
	}
	return err
}

// sayAnswer sends an answer through the app-server, or returns what it waits for.
func (t *thread) sayAnswer(ctx context.Context, r inbox.Record) (question.Note, error) {
	exhausted := t.refusals[r.ID] >= maxRefusals
	switch {
	case r.Answer.Queued && t.running() && t.ledger.ended.Before(answeredAt(r)):
		return heldForNextTurn, nil
	case exhausted && t.running():
		return afterTurn(steerRefused), nil
	}
	if err := t.mark(ctx, r); err != nil {
		return question.Note{}, ignore(err, errOvertaken)
	}
	err := t.say(ctx, answerPrefix+r.ID, t.message(r))
	refusal, refused := errors.AsType[*appserver.Refusal](err)
	switch {
	case !refused: // the record will tell
		delete(t.refusals, r.ID)
		return question.Note{}, err
	case exhausted:
		return question.Note{}, t.report(ctx, question.Report{ID: r.ID, State: question.Undelivered, Note: refusedBy(refusal.Message)})
	}
	t.refusals[r.ID]++
	return question.Note{}, errors.Join(err, t.Inbox.Unmark(ctx, inbox.Local, r.ID))
}

func (t *thread) say(ctx context.Context, clientID, text string) error {
	var turnID string
	if t.running() {
		turnID = t.ledger.turn.id
	}
	return t.conn.Say(ctx, t.id, turnID, clientID, text)
}

// dispatch starts an errand for an answer, or returns what it waits for.
func (t *thread) dispatch(ctx context.Context, r inbox.Record) question.Note {
	why, noKeys := t.noKeys[r.ID]
	if t.meta.SubAgent || t.host.Server {
		why.Note, noKeys = noScreen, true
	}
	// Codex's queue outlives the process, and leaves the question on screen to be
	// answered twice. So nothing goes in during a turn, or behind what will start one.
	busy := t.running() || slices.ContainsFunc(t.answered(), marked)
	switch {
	case noKeys && busy:
		return afterTurn(why.Note)
	case t.errand != nil:
		return t.errand.waiting
	case noKeys:
		host, message := t.host, t.message(r)
		t.start(ctx, r, false, func(ctx context.Context) error { return t.queue(ctx, host, r, message) })
	default:
		d := t.delivery(r)
		t.start(ctx, r, true, func(ctx context.Context) error { return t.press(ctx, r, d) })
	}
	return question.Note{}
}

func (t *thread) start(ctx context.Context, r inbox.Record, keys bool, work func(context.Context) error) {
	ctx, cancel := context.WithCancel(ctx)
	t.errand = &errand{id: r.ID, ref: refOf(r), keys: keys, cancel: cancel}
	t.errands.Go(func() {
		defer cancel()
		if err := ignore(work(ctx), errOvertaken); err != nil && ctx.Err() == nil {
			t.Log.Warn("cannot send an answer to Codex", "question", r.ID, "error", err)
			select {
			case <-time.After(errandPause):
			case <-ctx.Done():
			}
		}
		t.locked(func() { t.errand = nil })
		t.wake.raise()
	})
}

func (t *thread) locked(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f()
}

func (t *thread) delivery(r inbox.Record) terminal.Delivery {
	return terminal.Delivery{
		PID: t.host.ID.PID, Version: t.version, Question: refOf(r), Text: answerText(*r.Answer), Queue: r.Answer.Queued,
		Pending: func() (pending []codexui.Evidence) {
			t.locked(func() { pending = t.backlog.Evidence() })
			return pending
		},
		Mark: func(ctx context.Context) (err error) {
			t.locked(func() { err = t.mark(ctx, r) })
			return err
		},
		Unmark: func(ctx context.Context) error { return t.Inbox.Unmark(ctx, inbox.Local, r.ID) },
		Waiting: func(note question.Note) {
			t.locked(func() { t.errand.waiting = note })
			t.wake.raise()
		},
	}
}

// press types an answer in the terminal.
func (t *thread) press(ctx context.Context, r inbox.Record, d terminal.Delivery) error {
	err := t.Keyboard.Deliver(ctx, d)
	t.mu.Lock()
	defer t.mu.Unlock()
	if noKeys, ok := errors.AsType[*terminal.NoKeysError](err); ok {
		t.noKeys[r.ID] = *noKeys
		return nil
	}
	if err == nil {
		t.backlog.Submitted(d.Question)
	}
	return err
}

// noteTyped tells the backlog of a typed answer that was recorded before its
// errand returned, or it would not know which of two twins has left the screen.
func (t *thread) noteTyped() {
	if e := t.errand; e != nil && e.keys {
		if s := t.ledger.slot(e.ref); s != nil && len(s.heard) > 0 && s.heard[0].ours {
			t.backlog.Submitted(e.ref)
		}
	}
}

// queue sends an answer with `codex queue`.
func (t *thread) queue(ctx context.Context, host *host, r inbox.Record, message string) (err error) {
	t.locked(func() {
		if err = t.catchUp(ctx); err == nil && t.running() {
			err = errOvertaken
		}
		if err == nil {
			err = t.mark(ctx, r)
		}
	})
	if err != nil {
		return err
	}
	err = host.Queue(t.id, message)
	if err == nil {
		return nil
	}
	// A command that ran and failed may have queued the message first.
	report := question.Report{ID: r.ID, State: question.Unconfirmed, Note: queueFailed}
	if errors.Is(err, holder.ErrNotRun) {
		report.State = question.Undelivered
	}
	return errors.Join(err, t.report(context.WithoutCancel(ctx), report))
}

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
