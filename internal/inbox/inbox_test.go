package inbox_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/question"
)

var (
	red  = question.Reply{Options: []int{0}, By: "ann"}
	blue = question.Reply{Options: []int{1}, By: "bob"}
)

func wantRefusal(t *testing.T, err error, want question.Reason) {
	t.Helper()
	if question.ReasonOf(err) != want {
		t.Fatalf("error = %v, want a refusal %q", err, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRaisingAKeyAgainReturnsItsPresentState(t *testing.T) {
	in := inboxtest.New(t)
	ask := inboxtest.Ask("k", "Colour?")
	answered := in.MustAnswer(in.MustRaise(ask)[0].ID, blue)
	in.Restart()
	if diff := cmp.Diff([]question.Question{answered}, in.MustRaise(ask)); diff != "" {
		t.Error(diff)
	}
	ask.Agent.Session = "two"
	if other := in.MustRaise(ask)[0]; other.ID == answered.ID || other.State != question.Open {
		t.Errorf("another agent's ask with the same key and words = %+v, want one of its own", other)
	}
}

func TestOfRacingAnswersOneWins(t *testing.T) {
	in := inboxtest.New(t)
	id := in.MustRaise(inboxtest.Ask("k", "Colour?"))[0].ID
	errs := make([]error, 20)
	var racers sync.WaitGroup
	for i := range errs {
		racers.Go(func() {
			_, errs[i] = in.Answer(t.Context(), id, question.Reply{Text: fmt.Sprint("text ", i), Key: fmt.Sprint(i)})
		})
	}
	racers.Wait()
	winner := slices.Index(errs, nil)
	for i, err := range errs {
		_, again := in.Answer(t.Context(), id, question.Reply{Text: fmt.Sprint("text ", i), Key: fmt.Sprint(i)})
		if (again == nil) != (i == winner) {
			t.Errorf("the retry of reply %d got %v, and the winner is %d", i, again, winner)
		}
		if refusal, ok := errors.AsType[*question.Refusal](err); i != winner && (!ok || refusal.Question.Answer.Custom != fmt.Sprint("text ", winner)) {
			t.Errorf("loser %d was told %v, want that %d won", i, err, winner)
		}
	}
}

func TestHistory(t *testing.T) {
	in := inboxtest.New(t)
	id := in.MustRaise(inboxtest.Ask("k", "Colour?"))[0].ID
	in.MustAnswer(id, red)
	for i := range 100 {
		in.MustReport(question.Report{ID: id, Note: question.Note{Code: "flap", Text: fmt.Sprint(i)}})
	}
	in.MustReport(question.Report{ID: id, State: question.Delivered})
	var steps []string
	history := in.MustGet(id).History
	for _, e := range history {
		steps = append(steps, string(e.State)+" by "+e.By)
	}
	if diff := cmp.Diff([]string{"open by agent", "answered by ann", "answered by agent", "delivered by agent"}, slices.Compact(steps)); diff != "" || len(history) > 64 {
		t.Errorf("%d events\n%s", len(history), diff)
	}
}

func TestReports(t *testing.T) {
	reports := []question.State{question.Delivered, question.Unconfirmed, question.Undelivered, question.Elsewhere, question.Expired, question.Withdrawn}
	outcomes := map[string]string{ // of each of those reports, by how far the question had come
		"open":        "open open withdrawn elsewhere expired withdrawn",
		"answered":    "delivered unconfirmed undelivered elsewhere undelivered undelivered",
		"sent":        "delivered unconfirmed undelivered elsewhere unconfirmed unconfirmed",
		"unconfirmed": "delivered unconfirmed undelivered elsewhere unconfirmed unconfirmed",
		"delivered":   "delivered delivered delivered delivered delivered delivered",
	}
	in := inboxtest.New(t)
	for from, want := range outcomes {
		var got []string
		for _, reported := range reports {
			id := in.MustRaise(inboxtest.Ask(from+string(reported), "Colour?"))[0].ID
			if from != "open" {
				in.MustAnswer(id, red)
			}
			if from == "sent" {
				must(t, in.Mark(t.Context(), inbox.Local, id))
			}
			if state := question.State(from); question.Answered.CanBecome(state) {
				in.MustReport(question.Report{ID: id, State: state})
			}
			in.MustReport(question.Report{ID: id, State: reported})
			got = append(got, string(in.MustGet(id).State))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("from %s: %v, want %s", from, got, want)
		}
	}
}

func TestAMarkIsGivenOnce(t *testing.T) {
	in := inboxtest.New(t)
	id := in.MustRaise(inboxtest.Ask("k", "Colour?"))[0].ID
	wantRefusal(t, in.Mark(t.Context(), inbox.Local, id), question.Closed)
	in.MustAnswer(id, red)
	must(t, in.Mark(t.Context(), inbox.Local, id))
	in.Restart()
	wantRefusal(t, in.Mark(t.Context(), inbox.Local, id), question.Closed)
	must(t, in.Unmark(t.Context(), inbox.Local, id))
	must(t, in.Mark(t.Context(), inbox.Local, id))
}

func TestSkippingAnAsyncQuestionWithdrawsIt(t *testing.T) {
	in := inboxtest.New(t)
	ask := inboxtest.Ask("k", "One?", "Two?")
	ask.Async = true
	questions := in.MustRaise(ask)
	in.MustAnswer(questions[0].ID, question.Reply{Skip: true})
	in.Expect(questions[0].ID, question.Withdrawn)
	if q := in.MustAnswer(questions[1].ID, question.Reply{Text: "later", Queue: true}); q.Note.Code != "next_turn" {
		t.Errorf("note = %+v, want next_turn", q.Note)
	}
}

func TestASecretIsNeverStored(t *testing.T) {
	in := inboxtest.New(t)
	ask := inboxtest.Ask("k", "User?", "Password?")
	ask.Prompts[1].Secret = true
	id := in.MustRaise(ask)[0].ID
	_, err := in.Answer(t.Context(), id, red)
	wantRefusal(t, err, question.Invalid)
	in.MustReport(question.Report{ID: id, State: question.Elsewhere, Answer: &question.Answer{Custom: "hunter2"}})
	if q := in.Expect(id, question.Elsewhere); q.Answer != nil {
		t.Errorf("stored %+v", q.Answer)
	}
}

func TestAnAgentsOpenQuestionsAreLimited(t *testing.T) {
	in := inboxtest.New(t)
	var last []question.Question
	for i := range question.MaxOpenPerAgent / 25 {
		last = in.MustRaise(inboxtest.Ask(fmt.Sprint(i), slices.Repeat([]string{"Colour?"}, 25)...))
	}
	more := inboxtest.Ask("more", "One more?")
	_, err := in.Raise(t.Context(), inbox.Local, more)
	wantRefusal(t, err, question.OverLimit)
	in.MustAnswer(last[0].ID, red)
	in.MustRaise(more)

	must(t, in.Withdraw(t.Context(), inbox.Local, more.Agent, question.Note{}))
	in.Expect(last[0].ID, question.Undelivered)
	if held, err := in.Held(t.Context(), "test"); err != nil || len(held) != 0 {
		t.Errorf("after the agent was withdrawn, %d asks are held (%v)", len(held), err)
	}
}

// fullDisk fails every write of a question while it is full.
type fullDisk struct {
	inbox.Store
	full *atomic.Bool
}

func (d fullDisk) Save(ctx context.Context, records []inbox.Record) error {
	if d.full.Load() {
		return errors.New("database or disk is full")
	}
	return d.Store.Save(ctx, records)
}

func withFullDisk(in *inboxtest.Inbox) *atomic.Bool {
	full := new(atomic.Bool)
	in.Wrap = func(s inbox.Store) inbox.Store { return fullDisk{s, full} }
	in.Restart()
	return full
}

func TestAFailedWriteLeavesTheQuestionOpenAndTellsNobody(t *testing.T) {
	in := inboxtest.New(t)
	full := withFullDisk(in)
	id := in.MustRaise(inboxtest.Ask("k", "Colour?"))[0].ID
	changed := in.Changed()
	full.Store(true)
	if _, err := in.Answer(t.Context(), id, red); err == nil || !strings.Contains(err.Error(), "disk is full") {
		t.Fatalf("error = %v, want the cause", err)
	}
	select {
	case <-changed:
		t.Error("a reader was told of a change")
	default:
	}
	in.Expect(id, question.Open)
	full.Store(false)
	in.MustAnswer(id, blue)
}

func TestASlowReaderCatchesUpByRevision(t *testing.T) {
	in := inboxtest.New(t)
	want := map[string]question.State{}
	for i := range 10 {
		for j, q := range in.MustRaise(inboxtest.Ask(fmt.Sprint(i), slices.Repeat([]string{"Colour?"}, 30)...)) {
			if want[q.ID] = q.State; j == 0 {
				want[q.ID] = in.MustAnswer(q.ID, red).State
			}
		}
	}
	got := map[string]question.State{}
	for since := int64(0); since < in.Rev(); {
		records, err := in.Changes(t.Context(), since)
		must(t, err)
		for _, r := range records {
			got[r.ID], since = r.State, r.Rev
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
