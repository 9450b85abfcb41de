package inbox_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/question"
)

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func inBubble(t *testing.T, test func(*testing.T, *inboxtest.Inbox)) {
	synctest.Test(t, func(t *testing.T) { test(t, inboxtest.New(t)) })
}

func call(texts ...string) question.Ask {
	ask := inboxtest.Ask("call", texts...)
	ask.Source = ""
	return ask
}

// await connects a caller. Its result is empty until Await has returned one.
func await(t *testing.T, in *inboxtest.Inbox, p inbox.Principal, ask string) (result func() []question.Question, hangUp func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan []question.Question, 1)
	go func() {
		questions, _ := in.Await(ctx, p, ask)
		done <- questions
	}()
	synctest.Wait()
	return func() []question.Question {
		synctest.Wait()
		if len(done) == 0 {
			return nil
		}
		return <-done
	}, cancel
}

func TestABlockedCallerGetsItsAnswersTogether(t *testing.T) {
	inBubble(t, func(t *testing.T, in *inboxtest.Inbox) {
		questions := in.MustRaise(call("One?", "Two?", "Three?"))
		result, _ := await(t, in, inbox.Local, questions[0].Ask)
		in.MustAnswer(questions[0].ID, red)
		in.MustAnswer(questions[2].ID, question.Reply{Skip: true})
		if note := in.MustGet(questions[0].ID).Note; result() != nil || note.Text != "Waiting for 1 more answer" {
			t.Fatalf("with one question open, the note is %+v", note)
		}
		in.MustAnswer(questions[1].ID, blue)
		if got := result(); len(got) != 3 || got[1].Answer.Selected[0] != "Blue" || got[0].SentAt.IsZero() {
			t.Fatalf("result = %+v", got)
		}
		in.Expect(questions[0].ID, question.Answered)
		pass(10 * time.Second)
		in.Expect(questions[0].ID, question.Unconfirmed) // the caller never said that it had them
	})
}

func TestAnswersGivenByTheDeadlineAreDelivered(t *testing.T) {
	inBubble(t, func(t *testing.T, in *inboxtest.Inbox) {
		questions := in.MustRaise(call("One?", "Two?"))
		result, _ := await(t, in, inbox.Local, questions[0].Ask)
		in.MustAnswer(questions[0].ID, red)
		pass(inboxtest.AskTimeout - time.Second)
		in.Expect(questions[1].ID, question.Open)
		pass(time.Second)
		if got := result(); got[0].State != question.Answered || got[1].State != question.Expired || got[1].Answer != nil {
			t.Errorf("result = %+v", got)
		}
	})
}

func TestAnAgentsOwnPromptHasNoDeadline(t *testing.T) {
	inBubble(t, func(_ *testing.T, in *inboxtest.Inbox) {
		id := in.MustRaise(inboxtest.Ask("k", "Colour?"))[0].ID
		pass(2 * inboxtest.History)
		in.Expect(id, question.Open)
	})
}

func TestADeadlinePassesWhileTheDaemonIsDown(t *testing.T) {
	inBubble(t, func(_ *testing.T, in *inboxtest.Inbox) {
		ask := inboxtest.Ask("k", "Colour?")
		ask.Timeout = new(question.Duration(time.Minute))
		id := in.MustRaise(ask)[0].ID
		in.Stop()
		pass(time.Hour)
		in.Start()
		synctest.Wait()
		in.Expect(id, question.Expired)
	})
}

// A failed write stands in for a timer that slept through the deadline.
func TestALateAnswerIsRefusedEvenBeforeTheTimerActs(t *testing.T) {
	inBubble(t, func(t *testing.T, in *inboxtest.Inbox) {
		full := withFullDisk(in)
		ask := inboxtest.Ask("k", "Colour?")
		ask.Timeout = new(question.Duration(time.Second))
		id := in.MustRaise(ask)[0].ID
		full.Store(true)
		pass(2 * time.Second)
		full.Store(false)
		in.Expect(id, question.Open)
		_, err := in.Answer(t.Context(), id, red)
		wantRefusal(t, err, question.Closed)
		in.Expect(id, question.Expired)
	})
}

func TestACallerThatStaysAwayIsGone(t *testing.T) {
	for p, patience := range map[inbox.Principal]time.Duration{inbox.Local: 10 * time.Second, {Remote: true}: 2 * time.Minute} {
		inBubble(t, func(t *testing.T, in *inboxtest.Inbox) {
			questions, err := in.Raise(t.Context(), p, call("One?", "Two?"))
			must(t, err)
			in.MustAnswer(questions[0].ID, red)
			_, hangUp := await(t, in, p, questions[0].Ask)
			pass(time.Hour)
			hangUp()
			for _, startAgain := range []func(){in.Restart, func() { in.Woke() }, func() {}} {
				pass(patience - time.Second)
				in.Expect(questions[1].ID, question.Open)
				startAgain()
			}
			pass(time.Second)
			in.Expect(questions[0].ID, question.Undelivered)
			in.Expect(questions[1].ID, question.Withdrawn)
		})
	}
}

func TestWithNoEvidenceAnAnswerIsUnconfirmed(t *testing.T) {
	inBubble(t, func(t *testing.T, in *inboxtest.Inbox) {
		id := in.MustRaise(inboxtest.Ask("k", "Colour?"))[0].ID
		in.MustAnswer(id, blue)
		must(t, in.Mark(t.Context(), inbox.Local, id))
		pass(time.Hour) // the agent is busy, and has had no chance yet
		in.MustReport(question.Report{ID: id, Offered: true})
		pass(29 * time.Second)
		in.Restart()
		in.Expect(id, question.Answered)
		pass(time.Second)
		in.Expect(id, question.Unconfirmed)
		wantRefusal(t, in.Mark(t.Context(), inbox.Local, id), question.Closed)
	})
}

func TestHistoryIsPrunedByWholeAsks(t *testing.T) {
	inBubble(t, func(t *testing.T, in *inboxtest.Inbox) {
		questions := in.MustRaise(inboxtest.Ask("k", "One?", "Two?"))
		in.MustReport(question.Report{ID: questions[0].ID, State: question.Withdrawn})
		pass(2 * inboxtest.History)
		in.MustReport(question.Report{ID: questions[1].ID, State: question.Withdrawn})
		rev := in.Rev()
		pass(inboxtest.History - time.Second)
		in.Expect(questions[0].ID, question.Withdrawn)
		pass(2 * time.Hour)
		if n, err := in.Count(t.Context(), inbox.Query{}); n != 0 || err != nil {
			t.Fatalf("%d questions are left (%v)", n, err)
		}
		if in.Restart(); in.Rev() != rev {
			t.Errorf("the revision went from %d to %d", rev, in.Rev())
		}
	})
}

type countingStore struct {
	inbox.Store
	looks *atomic.Int64
}

func (s countingStore) NextDue(ctx context.Context) (time.Time, error) {
	s.looks.Add(1)
	return s.Store.NextDue(ctx)
}

func TestAnIdleInboxDoesNotWake(t *testing.T) {
	inBubble(t, func(t *testing.T, in *inboxtest.Inbox) {
		var looks atomic.Int64
		in.Wrap = func(s inbox.Store) inbox.Store { return countingStore{s, &looks} }
		in.Restart()
		await(t, in, inbox.Local, in.MustRaise(call("Waiting?"))[0].Ask)
		in.MustReport(question.Report{ID: in.MustRaise(inboxtest.Ask("k", "Settled?"))[0].ID, State: question.Withdrawn})
		synctest.Wait()
		before := looks.Load()
		if pass(inboxtest.AskTimeout - time.Second); looks.Load() != before {
			t.Errorf("it woke %d times with nothing due", looks.Load()-before)
		}
	})
}
