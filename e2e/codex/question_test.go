//go:build agents

package codex_test

import (
	"testing"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// Beckon starts before Codex has a home, and a plain codex starts its own app-server.
func TestAnswersFromPageKeyboardAndCommandLine(t *testing.T) {
	t.Parallel()
	d := newDesk(rig.NewMachine(t).Serve(), newest, "")
	d.WriteFile(d.Project+"/.git/HEAD", "ref: refs/heads/storage\n")
	s := d.begin(prompt)
	s.model.Say("I have two designs for storage.")
	call := s.model.Ask(database, tests, naming)
	open := d.AwaitOpen(3)
	q := open[0]
	if q.Context != "I have two designs for storage." || !q.OnScreen || q.Blocking ||
		q.Agent.Kind != "codex" || q.Agent.Session != s.model.ID || q.Agent.Dir != d.Project || q.Agent.Branch != "storage" {
		t.Errorf("the question is %+v", q)
	}
	if agent := d.awaitAgent(s.model.ID, "app-server"); agent.Version != newest || agent.Unverified || agent.NotRelayed != "" {
		t.Errorf("status says %+v", agent)
	}

	s.Await("3 questions")
	page := browser.Start(t).Inbox(d.Machine)
	page.Press(open[0].ID, "SQLite")
	page.AwaitState(open[0].ID, question.Delivered)
	heard := []string{prompt, envelope(call, 0, database, "SQLite")}
	s.model.AwaitHeard(heard...)
	s.Await("2 questions")

	s.Keys("S-Left")
	s.Await("1. Yes")
	s.Keys("2")
	d.awaitKeyboard(open[1].ID, "No")
	heard = append(heard, envelope(call, 1, tests, "No"))
	s.model.AwaitHeard(heard...)

	d.finish(s, "That is all for now.")
	d.Run("answer", open[2].ID, `灯塔 <b>"one"</b>`)
	d.AwaitState(open[2].ID, question.Delivered)
	s.model.AwaitHeard(append(heard, envelope(call, 2, naming, `灯塔 <b>"one"</b>`))...)
}

func TestQueueSkipAndNewPrompt(t *testing.T) {
	d, s := shared(t, newest, "")
	call := s.model.Ask(database, tests, naming)
	open := d.AwaitOpen(3)
	d.Run("answer", open[0].ID, "--queue", "Postgres")
	d.Run("answer", open[1].ID, "--skip")
	s.model.Ask(tests) // by the time this is raised, a steer would have gone
	later := d.AwaitOpen(2)[1]
	if q := d.AwaitState(open[0].ID, question.Answered); !q.SentAt.IsZero() || q.Note.Code != "next_turn" {
		t.Fatalf("the queued answer is not held: %+v", q)
	}

	s.model.Finish("Done.")
	d.AwaitState(open[0].ID, question.Delivered)
	s.model.AwaitHeard(prompt, envelope(call, 0, database, "Postgres"))

	d.finish(s, "Postgres it is.")
	s.Submit("Forget all that.")
	for _, q := range []question.Question{open[2], later} {
		d.AwaitState(q.ID, question.Withdrawn)
		d.awaitNote(q.ID, "overtaken")
	}
	s.model.AwaitHeard(prompt, envelope(call, 0, database, "Postgres"), "Forget all that.")
}

func TestTwoAgentsAskTheSameWords(t *testing.T) {
	d, a := shared(t, newest, "")
	b := d.begin("Set up the other one.")
	callA, callB := a.model.Ask(database), b.model.Ask(database)
	answers := map[string]string{a.model.ID: "Postgres", b.model.ID: "SQLite"}
	open := d.AwaitOpen(2)
	for _, q := range open {
		d.Start("answer", q.ID, answers[q.Agent.Session])
	}
	for _, q := range open {
		d.AwaitState(q.ID, question.Delivered)
	}
	// The first client of a server would have given its name to these threads.
	mustContain(t, "the rollout", d.rollout(b)[:1000], `"originator":"codex-tui"`)

	a.model.AwaitHeard(prompt, envelope(callA, 0, database, "Postgres"))
	b.model.AwaitHeard("Set up the other one.", envelope(callB, 0, database, "SQLite"))
}

// This release takes a steer in only between responses, and leaves the question on screen.
func TestOlderReleaseOnTheAppServer(t *testing.T) {
	d, s := shared(t, older, "")
	s.model.Ask(database)
	q := d.AwaitOpen(1)[0]
	d.Run("answer", q.ID, "SQLite")
	if q = d.awaitNote(q.ID, "sent"); q.State != question.Answered {
		t.Fatalf("the answer is %s before Codex has taken it in", q.State)
	}
	s.model.Tick()
	d.AwaitState(q.ID, question.Delivered)
	s.model.AwaitHeard(prompt, quote(database, "SQLite"))

	s.model.Escalate("touch made.txt", "", "May I?")
	approval := d.AwaitOpen(1)[0]
	d.Run("answer", approval.ID, "Deny")
	d.AwaitState(approval.ID, question.Delivered)

	d.finish(s, "SQLite it is.")
	s.Keys("S-Left")
	s.Await("1. Postgres")
	s.Keys("1")
	mustContain(t, "the note", d.awaitNote(q.ID, "second_answer").Note.Text, "Postgres")
}
