package cli_test

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"github.com/beckon/beckon/question"
)

func TestStoppedAgentsAreListedAndTold(t *testing.T) {
	m := serving(t)
	expect(t, m.Start("agents", "--json").Wait(), 0, "[]\n", "")
	expect(t, m.Start("status", "--short").Wait(), 0, "", "")
	message := question.Finished("I added the migration.\n\nShould I drop 0042?")
	message.Rule = &question.Rule{Commands: "/"}
	finished, failed := turn(m, "finished", message), turn(m, "failed", question.FailedWith("Overloaded"))
	announced := raise(m, question.Ask{Kind: question.KindApproval, Announce: true}, question.Prompt{Question: "Run this command?", Detail: "make"})
	idle := finished.Agent.ID()

	wantNone(t, m.Run("list")+m.Run("list", "--all", "--json"), finished.ID, failed.ID)
	wantInOrder(t, m.Run("list", "--turns"), finished.ID, "claude#"+idle, "Finished: Should I drop 0042?",
		failed.ID, "claude#"+failed.Agent.ID(), "Failed: Overloaded", announced.ID, "(terminal) make")
	wantInOrder(t, m.Run("agents"), idle, "idle", "shop:main", "drop 0042", failed.Agent.ID(), "failed", announced.Agent.ID(), "waiting")
	wantInOrder(t, m.Run("show", finished.ID), "> I added the migration.", "> Should I drop 0042?\n\nGive it", "beckon tell "+idle)
	wantInOrder(t, m.Run("show", announced.ID), "│ make", "beckon jump "+announced.ID)
	wantNone(t, m.Run("show", announced.ID), "1. Allow")
	expect(t, m.Start("status", "--short").Wait(), 0, "1 waiting, 1 failed, 1 idle\n", "")
	offered := m.Run("__complete", "tell", "")
	wantInOrder(t, offered, idle+"\tidle claude shop:main\n", failed.Agent.ID())
	wantNone(t, offered, announced.Agent.ID())

	expect(t, m.Start("answer", announced.ID, "y").Wait(), 1, "", "own terminal")
	expect(t, m.Start("tell", announced.Agent.ID(), "go on").Wait(), 3, "", "beckon show "+announced.ID)
	expect(t, m.Start("tell", "nobody", "go on").Wait(), 1, "", "no agent")
	expect(t, m.Start("tell", idle).Wait(), 2, "", "text")
	expect(t, m.Start("tell", idle, " ").Wait(), 1, "", "blank")
	expect(t, m.Start("tell", idle, "/clear").Wait(), 1, "", "own commands")
	m.Run("tell", "#"+strings.ToUpper(idle), "--help", "should say so")
	wantAnswer(m, finished, "", "--help should say so")
	m.Run("tell", failed.Agent.ID(), "--", "1")
	wantAnswer(m, failed, "", "1")
	expect(t, m.Start("status", "--short").Wait(), 0, "1 waiting\n", "")
	m.Daemon.Kill()
	if got := m.Start("status", "--short").Wait(); got.Status != 0 || got.Stdout+got.Stderr != "" {
		t.Errorf("with no daemon: %+v", got)
	}
}

func TestWatchPrintsWhatChangesAcrossARestart(t *testing.T) {
	m := serving(t)
	before := approval(m, "make before")
	text, lines := m.Start("watch"), m.Start("watch", "--json")
	// Nothing says that they have connected, but for a change that they print.
	awaitText(t, "Finished: ping", func() string {
		if turn(m, "ping", question.Finished("ping")); lines.Stdout.String() == "" {
			return ""
		}
		return text.Stdout.String()
	})
	m.Daemon.Kill()
	m.Serve()
	after := approval(m, "make after")
	m.Run("answer", after.ID, "deny", "not now")
	awaitText(t, "make after → Deny not now (by cli)", text.Stdout.String)
	awaitText(t, `"custom":"not now"`, lines.Stdout.String)
	if err := lines.Cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	got := lines.Wait()
	for line := range strings.Lines(got.Stdout) {
		var q question.Question
		if err := json.Unmarshal([]byte(line), &q); err != nil || q.ID == "" || q.ID == before.ID || got.Status != 0 {
			t.Errorf("status %d after the line %q: %v", got.Status, line, err)
		}
	}
}
