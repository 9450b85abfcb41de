package codex

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// finish ends the turn, and returns its id in the inbox.
func (s *script) finish(message string) string {
	s.f.t.Helper()
	turn := fmt.Sprint("turn", s.turns)
	s.write(line("event_msg", object{"type": "task_complete", "turn_id": turn, "last_agent_message": message}))
	return s.raised("turn " + turn)[0]
}

func (s *script) prompt(text string) {
	s.event("task_started")
	s.user(text)
}

func (f *fixture) turns() []inbox.Record {
	all, err := f.Select(f.t.Context(), inbox.Query{Turns: true, ChangedSince: new(int64)})
	f.check(err)
	return slices.DeleteFunc(all, func(r inbox.Record) bool { return r.Kind != question.KindTurn })
}

func TestOnlyTheLastTurnOfALiveTerminalIsRaised(t *testing.T) {
	t.Parallel()
	f := newFixture(t, envelopeRelease)
	dead := f.thread("dead")
	dead.event("task_complete")
	dead.lock.Close()
	inATerminal := func(s *script) { s.holdAs("resume") }
	resumed := f.threadHeldBy("resumed", inATerminal)
	resumed.write(strings.Replace(line("event_msg", object{"type": "task_complete"}), fmt.Sprint(time.Now().UTC().Year()), "2001", 1))
	f.threadHeldBy("interrupted", inATerminal).event("turn_aborted")
	f.threadHeldBy("script", func(s *script) { s.holdAs("exec") }).event("task_complete")
	f.threadHeldBy("editor", func(s *script) { s.holdAs("app-server") }).event("task_complete")
	live := f.thread("live")
	for range 50 {
		live.event("task_complete")
		live.prompt("Again.")
	}
	f.start()
	id := live.finish("All done.")
	f.MustAnswer(id, question.Reply{Skip: true})
	f.stop()
	f.start()
	live.settle()
	if turns := f.turns(); len(turns) != 1 || len(f.queued()) > 0 {
		t.Errorf("raised %+v, and queued %q", turns, f.queued())
	}
}

func TestQueuedReplyIsTakenBack(t *testing.T) {
	t.Parallel()
	for code, end := range map[string]func(*script){
		"overtaken":  func(s *script) { s.prompt("No, this first.") },
		"new_thread": func(s *script) { s.f.newer("b") },
		"agent_gone": func(s *script) { s.f.check(os.Remove(s.lock.Name())) },
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, envelopeRelease).start()
			s := f.thread("a")
			id := s.finish("Shall I?")
			f.MustAnswer(id, question.Reply{Text: " Yes.\n"})
			f.awaitState(id, question.Answered, "sent")
			end(s)
			f.awaitState(id, question.Undelivered, code)
			if left, _ := os.ReadDir(f.home + "/queue"); len(left) > 0 || !slices.Equal(f.queued(), []string{" Yes.\n"}) {
				t.Errorf("%q were queued, and %v are left", f.queued(), left)
			}
		})
	}
}

func TestGoingBackToAnOlderThreadWithdrawsTheNewerTurn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, quoteRelease)
	older := f.thread("older")
	older.event("task_complete")
	f.check(os.Chtimes(older.lock.Name(), time.Time{}, time.Now().Add(-time.Hour)))
	newer := f.thread("newer")
	f.start()
	id := newer.finish("Done here.")
	older.prompt("Back to this.")
	f.awaitState(id, question.Withdrawn, "new_thread")
	older.finish("Done there.")
}

func TestReplyThatWasMarkedAndNeverSentIsAskedForAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, envelopeRelease).start()
	s := f.thread("a")
	id := s.finish("Shall I?")
	f.stop()
	f.MustAnswer(id, question.Reply{Text: "Yes."})
	f.check(f.Mark(t.Context(), inbox.Local, id))
	f.start()
	f.awaitState(id, question.Undelivered, "never_sent")
	f.awaitState(s.raised("turn turn1 " + id)[0], question.Open, "asked_again")
	if queued := f.queued(); len(queued) > 0 {
		t.Errorf("queued %q", queued)
	}
}

func TestOnlyAPersonsMessageIsInput(t *testing.T) {
	t.Parallel()
	f := newFixture(t, quoteRelease).start()
	s := f.thread("a")
	asked := s.ask(colour)[0]
	before := f.typed.Load()
	f.choose(asked, 0)
	f.submit()
	s.user("> Which colour?\n\nRed")
	turn := s.finish("Red it is.")
	f.MustAnswer(turn, question.Reply{Text: "Go on."})
	f.awaitState(turn, question.Answered, "sent")
	f.check(os.Remove(f.home + "/queue/" + answerPrefix + turn))
	s.event("task_started")
	s.write(itemLine(object{"type": "UserMessage", "client_id": answerPrefix + turn, "content": []object{{"text": "Go on."}}}))
	f.awaitState(turn, question.Delivered, "")
	if n := f.typed.Load() - before; n != 0 {
		t.Errorf("%d of Beckon's own messages counted as input", n)
	}
	s.user("Stop.")
	s.settle()
	if n := f.typed.Load() - before; n != 1 {
		t.Errorf("a typed prompt counted %d times", n)
	}
}
