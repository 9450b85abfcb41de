//go:build agents

package codex_test

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestBeckonStartsLateAndIsKilled(t *testing.T) {
	t.Parallel()
	d := newDesk(rig.NewMachine(t), newest, "")
	d.codex.StartServer()
	s := d.begin(prompt)
	call := s.model.Ask(database, tests)
	command := s.model.Escalate("touch made.txt", "", "May I?")
	s.Await(runDialog)

	d.Serve()
	open := d.AwaitOpen(3)
	d.crash(func() {})
	d.Run("answer", open[2].ID, "Allow")
	d.AwaitState(open[2].ID, question.Delivered)
	s.model.AwaitOutput(command)

	keyboard := envelope(call, 0, database, "Postgres")
	d.crash(func() {
		s.Await("2 questions")
		s.Keys("S-Left")
		s.Await("1. Postgres")
		s.Keys("1")
		s.model.AwaitHeard(prompt, keyboard)
	})
	d.awaitKeyboard(open[0].ID, "Postgres")

	d.Run("answer", open[1].ID, "--queue", "Yes")
	d.crash(func() { d.finish(s, "Over to you.") })
	d.AwaitState(open[1].ID, question.Delivered)
	s.model.AwaitHeard(prompt, keyboard, envelope(call, 1, tests, "Yes"))
	if all := d.Questions(); len(all) != 3 || !d.exists("made.txt") {
		t.Errorf("%d questions were raised, want 3; the command ran: %t", len(all), d.exists("made.txt"))
	}
}

func TestUpgradeWithQuestionsInFlight(t *testing.T) {
	t.Parallel()
	d := newDesk(rig.NewMachine(t), newest, "")
	released := rig.Start(t, d.Command(rig.Released(t), "serve"))
	d.codex.StartServer()
	s := d.begin(prompt)
	call := s.model.Ask(database)
	s.model.Escalate("touch made.txt", "", "May I?")
	rig.Eventually(t, func() error { return d.Command(rig.Released(t), "status").Run() })
	open := d.AwaitOpen(2)
	released.Kill()

	d.Serve()
	for i, q := range []question.Question{open[1], open[0]} {
		d.Run("answer", q.ID, []string{"Allow", "SQLite"}[i])
		d.AwaitState(q.ID, question.Delivered)
	}
	s.model.AwaitHeard(prompt, envelope(call, 0, database, "SQLite"))
	if all := d.Questions(); len(all) != 2 || !d.exists("made.txt") {
		t.Errorf("%d questions were raised, want 2; the command ran: %t", len(all), d.exists("made.txt"))
	}
}

// A stopped server leaves Beckon with its mark stored and its message unread.
func TestBeckonIsKilledBetweenMarkAndSend(t *testing.T) {
	t.Parallel()
	d := newDesk(rig.NewMachine(t).Serve(), newest, "")
	server := d.codex.StartServer()
	s := d.begin(prompt)
	call := s.model.Ask(database, tests)
	command := s.model.Escalate("echo once >> log.txt", "", "May I?")
	open := d.AwaitOpen(3)
	cutShort := func(id, answer string) {
		signalGroup(t, server.Cmd.Process.Pid, syscall.SIGSTOP)
		d.Run("answer", id, answer)
		d.awaitMark(id)
		d.crash(func() { signalGroup(t, server.Cmd.Process.Pid, syscall.SIGCONT) })
	}

	// Codex hears only the first reply to a request, so this one may go again.
	cutShort(open[2].ID, "Allow")
	d.AwaitState(open[2].ID, question.Delivered)
	s.model.AwaitOutput(command)
	if log, _ := os.ReadFile(d.Project + "/log.txt"); string(log) != "once\n" {
		t.Errorf("the command wrote %q", log)
	}

	// Whether the server still reads a dead client's message is up to it.
	cutShort(open[0].ID, "SQLite")
	d.Run("answer", open[1].ID, "Yes")
	d.AwaitState(open[1].ID, question.Delivered)
	first, second := envelope(call, 0, database, "SQLite"), envelope(call, 1, tests, "Yes")
	var heard []string
	rig.Eventually(t, func() error {
		if heard = s.model.Heard(); !slices.Contains(heard, second) {
			return errors.New("the model lacks the second answer")
		}
		return nil
	})
	switch {
	case slices.Equal(heard, []string{prompt, first, second}):
		d.AwaitState(open[0].ID, question.Delivered)
	case slices.Equal(heard, []string{prompt, second}):
		d.awaitNote(open[0].ID, "sent")
	default:
		t.Errorf("the model heard %q", heard)
	}
}

// The terminal outlives its server, and brings the thread to the next one.
func TestAppServerIsKilled(t *testing.T) {
	t.Parallel()
	d := newDesk(rig.NewMachine(t).Serve(), newest, "")
	server := d.codex.StartServer()
	s := d.begin(prompt)
	call := s.model.Ask(database, tests)
	s.model.Escalate("touch old.txt", "", "May I?")
	open := d.AwaitOpen(3)

	// This answer is marked, and dies unread with the server.
	signalGroup(t, server.Cmd.Process.Pid, syscall.SIGSTOP)
	d.Run("answer", open[0].ID, "SQLite")
	d.awaitMark(open[0].ID)
	d.crash(func() { rig.KillGroup(t, server.Cmd.Process.Pid) })
	d.AwaitState(open[2].ID, question.Withdrawn)
	d.Run("answer", open[1].ID, "Yes")
	d.awaitNote(open[1].ID, "server_away")

	d.codex.StartServer()
	d.AwaitState(open[1].ID, question.Delivered)
	s.model.AwaitHeard(prompt, envelope(call, 1, tests, "Yes"))

	// The new server numbers its requests from 0 again.
	s.model.Escalate("touch new.txt", "", "May I?")
	q := d.AwaitOpen(1)[0]
	d.Run("answer", q.ID, "Allow")
	d.AwaitState(q.ID, question.Delivered)
	if d.exists("old.txt") || !d.exists("new.txt") {
		t.Errorf("old.txt exists: %t; new.txt exists: %t", d.exists("old.txt"), d.exists("new.txt"))
	}
	d.finish(s, "Done.")
	d.AwaitState(open[0].ID, question.Undelivered)
	again := d.AwaitOpen(1)[0]
	d.Run("answer", again.ID, "Postgres")
	d.AwaitState(again.ID, question.Delivered)
	s.model.AwaitHeard(prompt, envelope(call, 1, tests, "Yes"), envelope(call, 0, database, "Postgres"))
}

// Codex's own restart lets go of each thread, and then tells the model of the break.
func TestAppServerIsRestarted(t *testing.T) {
	t.Parallel()
	d := newDesk(rig.NewMachine(t).Serve(), newest, "")
	s := d.begin(prompt)
	call := s.model.Ask(database)
	q := d.AwaitOpen(1)[0]
	d.finish(s, "Over to you.")
	if result := rig.Start(t, d.codex.Command("app-server", "daemon", "restart")).Wait(); result.Status != 0 {
		t.Fatalf("%+v", result)
	}
	d.Run("answer", q.ID, "SQLite")
	d.AwaitState(q.ID, question.Delivered)
	s.model.AwaitHeard(prompt, envelope(call, 0, database, "SQLite"))
}

// The thread can unload only because Beckon does not stay subscribed to it.
func TestClosedTerminalWithdrawsItsQuestions(t *testing.T) {
	t.Parallel()
	d := newDesk(rig.NewMachine(t).Serve(), newest, "")
	d.codex.StartServer("-c", "thread_unload_delay_secs=1")
	s := d.begin(prompt)
	s.model.Ask(database)
	q := d.AwaitOpen(1)[0]
	d.finish(s, "Over to you.")
	s.Kill()
	d.AwaitState(q.ID, question.Withdrawn)
}

func signalGroup(t *testing.T, leader int, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(-leader, signal); err != nil {
		t.Fatal(err)
	}
}
