package inbox_test

import (
	"context"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/question"
)

func TestAReplyThatWasInTimeIsHeardBeforeAnythingExpires(t *testing.T) {
	inBubble(t, func(t *testing.T, in *inboxtest.Inbox) {
		ask := inboxtest.Ask("k", "In time?", "Late?", "Never?")
		ask.Timeout = new(question.Duration(time.Hour))
		asked := in.MustRaise(ask)
		in.Stop()
		pass(8 * time.Hour)
		in.CatchUp = func(ctx context.Context) {
			time.Sleep(5 * time.Second)
			if _, err := in.AnswerAt(ctx, asked[0].ID, red, asked[0].ExpiresAt.Add(-time.Second)); err != nil {
				t.Error(err)
			}
			if _, err := in.AnswerAt(ctx, asked[1].ID, red, asked[0].ExpiresAt.Add(time.Second)); question.ReasonOf(err) != question.Closed {
				t.Errorf("a late reply: %v", err)
			}
			<-ctx.Done() // a chat that stays away
		}
		in.Start()
		pass(21 * time.Second)
		in.Expect(asked[0].ID, question.Answered)
		in.Expect(asked[1].ID, question.Expired)
		in.Expect(asked[2].ID, question.Expired)
	})
}

func TestAnAnswerDoesNotWaitForEverOnAWatcherThatDied(t *testing.T) {
	inBubble(t, func(t *testing.T, in *inboxtest.Inbox) {
		asked, err := in.Raise(t.Context(), inbox.Principal{Outside: true}, inboxtest.Ask("k", "Colour?"))
		if err != nil {
			t.Fatal(err)
		}
		id := asked[0].ID
		pass(time.Hour)
		done := in.Watch("test")
		in.MustAnswer(id, red)
		pass(time.Hour)
		in.Expect(id, question.Answered)
		done()
		pass(29 * time.Second)
		in.Restart()
		pass(29 * time.Second)
		in.Expect(id, question.Answered)
		pass(2 * time.Second)
		if q := in.Expect(id, question.Unconfirmed); q.Note.Code != "watcher_gone" {
			t.Errorf("note = %+v", q.Note)
		}
	})
}

func TestANameEnrolledAgainReachesNothingOfTheOldMachine(t *testing.T) {
	inBubble(t, func(t *testing.T, in *inboxtest.Inbox) {
		old, err := in.Raise(t.Context(), inbox.Principal{Machine: "ci"}, call("Password?"))
		if err != nil {
			t.Fatal(err)
		}
		in.MustAnswer(old[0].ID, question.Reply{Text: "hunter2"})
		pass(time.Second)
		heir := inbox.Principal{Machine: "ci", EnrolledAt: time.Now()}
		if _, err := in.Await(t.Context(), heir, old[0].Ask); question.ReasonOf(err) != question.NotFound {
			t.Errorf("waiting for the old ask: %v", err)
		}
		if again, err := in.Raise(t.Context(), heir, call("Password?")); err != nil || again[0].Answer != nil {
			t.Errorf("raising the old key: %+v, %v", again, err)
		}
	})
}

func TestAnAnswerThatLostToTheKeyboardIsToldSo(t *testing.T) {
	in := inboxtest.New(t)
	id := in.MustRaise(inboxtest.Ask("k", "Colour?"))[0].ID
	in.MustAnswer(id, red)
	in.MustReport(question.Report{ID: id, State: question.Elsewhere})
	if note := in.MustGet(id).Note; note.Code != "keyboard_first" {
		t.Errorf("note = %+v", note)
	}
}
