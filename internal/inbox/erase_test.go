package inbox_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/question"
)

func count(t *testing.T, in *inboxtest.Inbox, q inbox.Query) int {
	t.Helper()
	n, err := in.Count(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestOnlyThoseWhoAskSeeTurns(t *testing.T) {
	in := inboxtest.New(t)
	id := in.MustRaise(inboxtest.Turn("1", "Done."))[0].ID
	without, _ := in.Changes(t.Context(), 0)
	with, _ := in.ChangesWithTurns(t.Context(), 0)
	if len(without) != 0 || len(with) != 1 || count(t, in, inbox.Query{}) != 0 || count(t, in, inbox.Query{Turns: true}) != 1 {
		t.Errorf("%d changes without turns and %d with", len(without), len(with))
	}
	if q := in.Expect(id, question.Open); !q.ExpiresAt.IsZero() {
		t.Errorf("it expires at %v", q.ExpiresAt)
	}
}

func TestATurnThatClosesUnansweredKeepsNoText(t *testing.T) {
	for how, end := range map[string]func(in *inboxtest.Inbox, id string){
		"a new turn": func(in *inboxtest.Inbox, _ string) { in.MustRaise(inboxtest.Turn("2", "Next.")) },
		"a skip":     func(in *inboxtest.Inbox, id string) { in.MustAnswer(id, question.Reply{Skip: true}) },
		"the keyboard": func(in *inboxtest.Inbox, id string) {
			in.MustReport(question.Report{ID: id, State: question.Elsewhere, Answer: &question.Answer{Custom: "private"}})
		},
	} {
		in, turn := inboxtest.New(t), inboxtest.Turn("1", "Something private.")
		turn.Agent.Title, turn.Memo = "private", []byte(`"private"`)
		id := in.MustRaise(turn)[0].ID
		end(in, id)
		r, _ := in.Get(t.Context(), id)
		if r.State != question.Withdrawn || !r.Erased || strings.Contains(fmt.Sprintf("%+v %s %+v", r, r.Memo, r.Answer), "private") {
			t.Errorf("after %s: %+v", how, r)
		}
		if n := count(t, in, inbox.Query{Turns: true, States: []question.State{question.Withdrawn}}); n != 0 {
			t.Errorf("after %s it is in the history", how)
		}
		if again := in.MustRaise(turn)[0]; again.ID != id {
			t.Errorf("after %s it can be raised again", how)
		}
	}
}

func TestANewTurnOvertakesAReplyUnlessThatIsMarked(t *testing.T) {
	in := inboxtest.New(t)
	first := in.MustRaise(inboxtest.Turn("1", "One."))[0].ID
	in.MustAnswer(first, question.Reply{Text: "go on"})
	second := in.MustRaise(inboxtest.Turn("2", "Two."))[0].ID
	if q := in.Expect(first, question.Undelivered); q.Answer.Custom != "go on" {
		t.Errorf("its reply is lost: %+v", q)
	}
	in.MustAnswer(second, question.Reply{Text: "and on"})
	if err := in.Mark(t.Context(), inbox.Local, second); err != nil {
		t.Fatal(err)
	}
	in.MustRaise(inboxtest.Turn("3", "Three."))
	in.Expect(second, question.Answered)
}

func TestOldTurnsLeaveNothingAndTheRevisionStillRises(t *testing.T) {
	in := inboxtest.New(t)
	first := in.MustRaise(inboxtest.Turn("first", "Done."))[0]
	for i := range 520 {
		in.MustRaise(inboxtest.Turn(fmt.Sprint(i), "Done."))
	}
	rev := in.Rev()
	in.Restart()
	stored := count(t, in, inbox.Query{Turns: true, ChangedSince: new(int64(0))})
	longAgo, _ := in.MissedTurns(t.Context(), first.Rev)
	lately, _ := in.MissedTurns(t.Context(), rev-100)
	if stored != 513 || in.Rev() != rev || !longAgo || lately {
		t.Errorf("%d are stored at revision %d (was %d); missed since the first: %v, and lately: %v", stored, in.Rev(), rev, longAgo, lately)
	}
}

func TestAForgottenQuestionIsInNoFile(t *testing.T) {
	in, ask := inboxtest.New(t), inboxtest.Ask("k", "Is hunter2 the password? "+strings.Repeat("hunter2 ", 5000), "And the colour?")
	ask.Memo = []byte(`"hunter2"`)
	asked := in.MustRaise(ask)
	in.MustAnswer(asked[0].ID, question.Reply{Text: "it is hunter2"})
	if err := in.Forget(t.Context(), asked[0].ID); question.ReasonOf(err) != question.Invalid {
		t.Fatalf("forgetting what still waits: %v", err)
	}
	in.MustAnswer(asked[1].ID, red)
	in.MustReport(question.Report{Ask: asked[0].Ask, State: question.Delivered})
	if err := in.Forget(t.Context(), asked[0].ID); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(in.Path + "*")
	for _, file := range files {
		if data, err := os.ReadFile(file); err != nil || bytes.Contains(data, []byte("hunter2")) {
			t.Errorf("%s still holds it: %v", file, err)
		}
	}
	if len(files) == 0 || count(t, in, inbox.Query{}) != 1 || in.MustGet(asked[1].ID).Answer == nil {
		t.Error("the history is not the other question alone")
	}
}
