package codex

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/question"
)

const quoteRelease, envelopeRelease = "0.155.1", "0.177.3"

func TestOnlyWhatALiveHolderAskedIsRaised(t *testing.T) {
	t.Parallel()
	f := newFixture(t, quoteRelease)
	dead := f.thread("dead")
	dead.write(askLine("call_dead", colour))
	dead.lock.Close()

	// A sandboxed command can do this much, and must not pass for Codex.
	sandboxed := f.thread("sandboxed")
	sandboxed.lock.Close()
	sandboxed.hold(os.O_RDONLY)
	sandboxed.write(askLine("call_sandboxed", colour))

	live := f.thread("live")
	live.write(strings.Replace(askLine("call_earlier", colour), fmt.Sprint(time.Now().UTC().Year()), "2001", 1))
	live.write("not JSON\n" + askLine("call_too_many", slices.Repeat([]codexui.Question{colour}, question.MaxQuestions+1)...))
	f.start()
	live.ask(colour)
	if all := f.all(); len(all) != 1 {
		t.Errorf("raised: %+v", all)
	}
	if agents := f.relay.Health().Agents; slices.ContainsFunc(agents, func(a health.Agent) bool { return a.Session != "live" }) {
		t.Errorf("watched: %+v", agents)
	}

	// Taking a lock that was left behind makes no file event.
	dead.hold(os.O_RDWR)
	dead.user("Go on.")
	dead.ask(colour)
}

func TestMarkedAnswerIsNeverSentAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, quoteRelease).start()
	s := f.thread("a")
	ids := s.ask(colour, codexui.Question{Title: "Which size?", Options: []string{"Large"}})
	f.choose(ids[0], 1)
	first := f.nextTyping()
	f.check(first.Mark(first.ctx))
	f.stop() // before the key
	f.start()
	resumed := f.nextTyping()
	if !resumed.Resume {
		t.Fatal("a marked answer was typed again")
	}
	resumed.done <- &terminal.NoKeysError{}

	f.choose(ids[1], 0)
	if next := f.submit(); next.Text != "Large" {
		t.Fatalf("typed %q again", next.Text)
	}
	confirmBy := func() time.Time {
		r, err := f.Get(t.Context(), ids[0])
		f.check(err)
		return r.ConfirmBy
	}
	f.awaitState(ids[0], question.Answered, "sent")
	if !confirmBy().IsZero() {
		t.Error("the wait for evidence began before Codex could take the answer in")
	}
	s.event("token_count")
	f.await("the wait for evidence", func() bool { return !confirmBy().IsZero() })

	// The lock goes with the evidence for only one of them.
	s.user("> Which size?\n\nLarge")
	f.check(os.Remove(s.lock.Name()))
	f.awaitState(ids[0], question.Unconfirmed, "no_evidence")
	f.awaitState(ids[1], question.Delivered, "")
}

func TestAnswerThatWasNotSubmittedGoesAfterARestart(t *testing.T) {
	t.Parallel()
	f := newFixture(t, quoteRelease).start()
	s := f.thread("a")
	id := s.ask(colour)[0]
	f.choose(id, 1)
	first := f.nextTyping()
	f.check(errors.Join(first.Mark(first.ctx), first.Unmark(first.ctx)))
	first.Waiting(question.Note{Code: "draft"})
	f.awaitState(id, question.Answered, "draft")
	f.stop()
	f.start().submit()
	s.user("> Which colour?\n\nBlue")
	f.awaitState(id, question.Delivered, "")
}

func TestKeyboardWins(t *testing.T) {
	t.Parallel()
	f := newFixture(t, quoteRelease).start()
	s := f.thread("a")

	// Just before the key.
	id := s.ask(colour)[0]
	f.choose(id, 0)
	late := f.nextTyping()
	s.user("> Which colour?\n\nBlue")
	if late.Mark(late.ctx) == nil {
		t.Error("an answer was marked after the record showed the keyboard's")
	}
	if q := f.awaitState(id, question.Elsewhere, "keyboard_first"); !cmp.Equal(q.Answer.Selected, []string{"Blue"}) {
		t.Errorf("the answer is %+v", q.Answer)
	}
	<-late.ctx.Done()

	// Just after it.
	id = s.ask(codexui.Question{Title: "Which shade?", Options: colour.Options})[0]
	f.choose(id, 0)
	f.submit()
	s.user("> Which shade?\n\nTeal")
	s.user("> Which shade?\n\nRed")
	if q := f.awaitState(id, question.Elsewhere, "second_answer"); q.Answer.Custom != "Teal" || !strings.HasSuffix(q.Note.Text, ": Red") {
		t.Errorf("the answer is %+v, and the note %q", q.Answer, q.Note.Text)
	}
}

func TestQuoteThatFitsTwins(t *testing.T) {
	t.Parallel()
	f := newFixture(t, quoteRelease).start()
	s := f.thread("a")
	ids := s.ask(colour, colour)
	s.user("> Which colour?\n\nBlue")
	f.awaitState(ids[0], question.Open, "twin_answered")
	f.awaitState(ids[1], question.Open, "twin_answered")

	f.choose(ids[1], 1)
	f.submit()
	f.choose(ids[0], 0) // one answer too many
	s.settle()
	select {
	case spare := <-f.keys:
		t.Fatalf("typed a third answer to two questions: %q", spare.Text)
	default:
	}
	f.stop()
	s.user("> Which colour?\n\nBlue")
	f.start()
	f.awaitState(ids[1], question.Delivered, "")
	f.awaitState(ids[0], question.Elsewhere, "keyboard_first")
}

func TestQueueTakesOneAnswerAtATimeBetweenTurns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "0.155.9").start() // unverified, so it has the form of 0.155.1
	s := f.thread("a")
	ids := s.ask(colour, codexui.Question{Title: "Which size?", Options: []string{"Large"}})
	want := []string{"> Which size?\n\nLarge", "> Which colour?\n\nRed"}
	for _, id := range []string{ids[1], ids[0]} {
		f.choose(id, 0)
		f.refuseKeys()
		f.awaitState(id, question.Answered, "no_tmux")
	}
	if agent := f.relay.Health().Agents[0]; agent.Version != "0.155.9" || !agent.Unverified {
		t.Errorf("status says %+v", agent)
	}
	for i, id := range []string{ids[1], ids[0]} {
		s.settle()
		if diff := cmp.Diff(want[:i], f.queued()); diff != "" {
			t.Fatalf("queued during a turn (-want +got):\n%s", diff)
		}
		s.event("task_complete")
		f.awaitState(id, question.Answered, "sent")
		s.settle()
		if diff := cmp.Diff(want[:i+1], f.queued()); diff != "" {
			t.Fatalf("queued after the turn (-want +got):\n%s", diff)
		}
		f.check(os.Remove(f.home + "/queue/" + answerPrefix + id))
		s.event("task_started")
		s.user(want[i])
		f.awaitState(id, question.Delivered, "")
	}
}

func TestTheReceiptTellsOfAPasteLeftBehind(t *testing.T) {
	t.Parallel()
	f := newFixture(t, quoteRelease).start()
	s := f.thread("a")
	id := s.ask(colour)[0]
	f.choose(id, 0)
	typing := f.nextTyping()
	s.event("task_complete")
	typing.done <- &terminal.NoKeysError{Note: question.Note{Code: "off_screen"}, Pasted: true}
	f.awaitState(id, question.Answered, "sent")
	s.event("task_started")
	s.user("> Which colour?\n\nRed")
	f.awaitState(id, question.Delivered, "paste_left")
}

func TestNothingIsQueuedAfterAnInterruptedTurn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, envelopeRelease).start()
	s := f.thread("a")
	id := s.ask(colour)[0]
	s.event("turn_aborted")
	f.choose(id, 0)
	f.refuseKeys()
	f.awaitState(id, question.Answered, "queue_paused")
}

func TestQueueThatRefusesEndsTheAnswer(t *testing.T) {
	t.Parallel()
	f := newFixture(t, quoteRelease).start()
	f.check(os.Mkdir(f.home+"/queued", 0o700))
	s := f.thread("a")
	id := s.ask(colour)[0]
	s.event("task_complete")
	f.choose(id, 0)
	f.refuseKeys()
	f.awaitState(id, question.Undelivered, "queue_failed")
}

func TestAnswerThatWasMarkedAndNeverSentIsAskedAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, envelopeRelease).start()
	s := f.thread("a")
	id := s.ask(codexui.Question{Title: "Which size?"}, colour)[1]
	f.stop()
	f.choose(id, 0)
	f.check(f.Mark(t.Context(), inbox.Local, id))
	f.start().refuseKeys()
	s.settle()
	f.Expect(id, question.Answered) // a running turn may yet take it in

	s.event("task_complete")
	f.awaitState(id, question.Undelivered, "never_sent")
	again := s.raised(`again ` + id + ` 1 "call_1"`)[0]
	f.stop()
	f.start().choose(again, 1)
	typed := f.submit()
	s.user(codexui.Envelope.Compose(typed.Question, colour.Title, typed.Text))
	if q := f.awaitState(again, question.Delivered, ""); q.Question != colour.Title || typed.Question != (codexui.Ref{ItemID: "call_1", Index: 1}) {
		t.Errorf("%q was answered as %+v", q.Question, typed.Question)
	}
	f.awaitState(id, question.Undelivered, "never_sent")
}

// The released daemon's memos name only the holder.
func TestQuestionOfTheReleasedDaemonIsCarriedOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, quoteRelease)
	s := f.thread("a")
	s.write(askLine("call_old", colour))
	self, err := proc.Find(os.Getpid())
	f.check(err)
	id := f.MustRaise(question.Ask{
		Agent: question.Agent{Kind: Name, Session: "a"}, Key: "call_old", Source: Name, Async: true,
		Prompts: []question.Prompt{{Question: colour.Title}}, Memo: fmt.Appendf(nil, `{"holder":{"pid":%d,"birth":%q}}`, self.ID.PID, self.ID.Birth),
	})[0].ID
	f.start().MustAnswer(id, question.Reply{Text: "Teal"})
	f.submit()
	s.user("> Which colour?\n\nTeal")
	f.awaitState(id, question.Delivered, "")
}

func TestWhatEndsAQuestion(t *testing.T) {
	t.Parallel()
	for code, end := range map[string]func(*script){
		"overtaken":  func(s *script) { s.user("> A quotation that fits no question\n\nis a prompt.") },
		"new_thread": func(s *script) { s.f.newer("b") },
		"rewound":    func(s *script) { s.f.check(os.WriteFile(s.path, []byte(line("session_meta", object{})), 0o600)) },
		"agent_gone": func(s *script) {
			s.f.stop()
			s.lock.Close()
			s.f.start()
		},
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, envelopeRelease).start()
			s := f.thread("a")
			ids := s.ask(colour, colour)
			f.choose(ids[1], 0)
			f.nextTyping()
			tool := f.MustRaise(question.Ask{
				Agent: question.Agent{Kind: Name, Session: "a"}, Key: "mcp", Prompts: []question.Prompt{{Question: "Through the tool?"}},
			})
			s.event("task_complete")
			end(s)
			f.awaitState(ids[0], question.Withdrawn, code)
			f.awaitState(ids[1], question.Undelivered, code)
			f.Expect(tool[0].ID, question.Open)
		})
	}
}

// newer opens a thread whose lock is plainly younger, however coarse the file system's clock.
func (f *fixture) newer(id string) {
	f.stop()
	s := f.thread(id)
	f.check(os.Chtimes(s.lock.Name(), time.Time{}, time.Now()))
	f.start()
}

func TestEachAnswerGoesToItsOwnQuestion(t *testing.T) {
	t.Parallel()
	f := newFixture(t, envelopeRelease).start()
	s := f.thread("a")
	var ids []string
	for range 25 {
		ids = append(ids, s.ask(colour, colour, colour, colour)...)
	}
	for _, id := range ids {
		go func() {
			if _, err := f.Answer(t.Context(), id, question.Reply{Text: id}); err != nil {
				t.Error(err)
			}
		}()
	}
	for range ids {
		typed := f.submit()
		if r, _ := f.Get(t.Context(), typed.Text); refOf(r) != typed.Question {
			t.Fatalf("the answer to %v was typed for %v", refOf(r), typed.Question)
		}
		s.user(codexui.Envelope.Compose(typed.Question, colour.Title, typed.Text))
	}
	for _, id := range ids {
		f.awaitState(id, question.Delivered, "")
	}
}

// BenchmarkLineToInbox times a record from its write to the commit of its question.
func BenchmarkLineToInbox(b *testing.B) {
	f := newFixture(b, envelopeRelease).start()
	s := f.thread("a")
	s.ask(colour)
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		id := s.ask(colour)[0]
		times = append(times, time.Since(start))
		f.check(f.Report(b.Context(), inbox.Local, question.Report{ID: id, State: question.Withdrawn}))
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}
