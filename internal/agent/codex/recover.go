package codex

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/question"
)

// arrivalTime is how long an idle Codex may take to record a message that it has been given.
const arrivalTime = 3 * time.Second

// finishPaste submits an answer that an earlier daemon pasted and marked before
// it died. Left in the field, it would hold up every later answer as a draft does.
func (t *thread) finishPaste(ctx context.Context) {
	for _, m := range t.unproved() {
		try := t.sender.attempt(m.ID)
		if t.sender.job != nil || try.sent || try.pasteChecked || m.stop || !t.onScreen() {
			continue
		}
		try.pasteChecked = true
		if why, _ := t.obsolete(m); why == (question.Note{}) {
			t.typeAnswer(ctx, m, true)
		}
	}
}

// unproved returns the messages that are marked, and have not shown in the record.
func (t *thread) unproved() (found []message) {
	for _, m := range t.outgoing(question.Answered, question.Unconfirmed) {
		if marked(m.Record) {
			found = append(found, m)
		}
	}
	return found
}

// recoverMessages takes back a queued message that has lost its purpose, and
// gives up on one that was marked and then never sent.
func (t *thread) recoverMessages(ctx context.Context) error {
	for _, m := range t.unproved() {
		switch why, _ := t.obsolete(m); {
		case t.sender.job != nil:
			return nil
		case why != question.Note{} && t.mayBeQueued(m):
			t.recall(ctx, m, why)
		case t.isLost(ctx, m):
			if err := t.asks.report(ctx, question.Report{ID: m.ID, State: question.Undelivered, Note: cmp.Or(why, neverSent)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// mayBeQueued reports whether a marked message could be taken out of the thread's queue.
func (t *thread) mayBeQueued(m message) bool {
	try := t.sender.known(m.ID)
	return m.memo.Program != "" && !try.recalled && (try.queued || !try.sent)
}

// recall takes a message out of the queue, where it would run after the person's
// own prompt, or whenever the thread is next resumed.
func (t *thread) recall(ctx context.Context, m message, why question.Note) {
	remove := func(ctx context.Context, queue *appserver.Queue) error {
		removed, err := queue.Remove(answerPrefix + m.ID)
		if !removed {
			return err
		}
		return t.asks.report(context.WithoutCancel(ctx), question.Report{ID: m.ID, State: question.Undelivered, Note: why})
	}
	t.start(ctx, &job{id: m.ID}, t.inQueue(m, remove), func(err error) {
		try := t.sender.attempt(m.ID)
		if err != nil {
			try.failures++
		}
		try.recalled = err == nil || try.failures >= maxFailures
	})
}

// isLost reports whether a message certainly never reached Codex: the thread is
// idle, and neither its record, its queue nor its terminal has the message.
func (t *thread) isLost(ctx context.Context, m message) bool {
	try, turn := t.sender.attempt(m.ID), t.history.turn.id
	if try.sent || t.running() || t.audienceOf(m.memo) != present {
		return false
	}
	idle := latest(m.SentAt, t.history.ended)
	switch {
	case t.shared():
		// The server may still be reading what a connection that has died sent it.
		return t.conn != nil && t.due(latest(idle, t.conn.Opened()).Add(arrivalTime))
	case try.searchedIn == turn:
		// Codex may have taken the message just before the search.
		return !try.missingAt.IsZero() && t.due(try.missingAt.Add(arrivalTime))
	case t.due(idle.Add(arrivalTime)): // by then a dead daemon's call has reached the queue
		t.search(ctx, m)
	}
	return false
}

// search looks for anything that could still become the message, in the queue and in the terminal.
func (t *thread) search(ctx context.Context, m message) {
	turn, pid, version, pending := t.history.turn.id, t.host.ID.PID, t.version, t.backlog.Evidence()
	typable := t.onScreen() && !m.stop
	var missing bool
	look := func(ctx context.Context, queue *appserver.Queue) (err error) {
		if missing, err = queue.Empty(); missing && typable {
			screen, err := t.Keyboard.Look(ctx, pid, version, pending)
			missing = screen.NoInput || errors.Is(err, terminal.ErrNoPane)
		}
		return err
	}
	t.start(ctx, &job{id: m.ID}, t.inQueue(m, look), func(error) {
		try := t.sender.attempt(m.ID)
		if try.searchedIn, try.missingAt = turn, (time.Time{}); missing {
			try.missingAt = time.Now()
		}
	})
}
