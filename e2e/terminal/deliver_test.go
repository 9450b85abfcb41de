//go:build agents

package terminal_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestAnswersOutOfOrderWithinTheTurn(t *testing.T) {
	eachRelease(t, func(t *testing.T, d *desk) {
		qs := d.ask(database, name, region)
		const chinese = "就叫“灯塔”吧，1 号 /new $HOME"
		d.Run("answer", qs[1].ID, "--text", chinese)
		d.hear(qs[1], chinese)
		d.Run("answer", qs[0].ID, "2")
		d.hear(qs[0], "SQLite")

		d.pane.Await("? 1 question")
		if size := d.pane.Show("#{pane_width}x#{pane_height}"); size != "100x34" {
			t.Errorf("the pane is now %s", size)
		}

		d.Run("answer", qs[2].ID, "--option", "1", "--queue")
		d.pane.AwaitGone("? 1 question")
		d.pane.Await("↳ > Which **region**")
		d.tick()
		d.thread.AwaitHeard(d.heard...) // not in this turn
		d.thread.Finish("Done.")
		d.hear(qs[2], "`eu-west`")
	})
}

func TestAPersonsDraftIsNeverTouched(t *testing.T) {
	eachRelease(t, func(t *testing.T, d *desk) {
		qs := d.ask(name, database)
		d.pane.Keys("S-Left")
		d.pane.Await("Type your answer")
		d.pane.Paste("lighthouse")
		d.pane.Await("lighthouse")
		d.pane.Keys("M-Down") // out of sight
		d.pane.Await("? 2 questions")

		pastes := d.countPastes()
		d.Run("answer", qs[0].ID, "lighthouse") // the same words are still theirs
		d.awaitNote(qs[0], "draft")
		d.pane.Await("? 2 questions")
		d.pane.Keys("S-Left")
		d.pane.Await("  lighthouse\n")
		if n := pastes(); n != 0 {
			t.Errorf("%d pastes went into a draft", n)
		}
		d.pane.Keys("C-u")
		d.hear(qs[0], "lighthouse")

		d.pane.Await("? 1 question")
		d.pane.Paste("half a thought")
		d.pane.Await("› half a thought\n")
		d.Run("answer", qs[1].ID, "Postgres")
		if d.release == newest { // the end of the turn would join the two
			d.awaitNote(qs[1], "draft")
			d.pane.Await("› half a thought\n")
			d.pane.Keys("C-u")
		}
		d.hear(qs[1], "Postgres")
		if d.release != newest {
			d.pane.Await("› half a thought\n")
		}
	})
}

func TestAnAnswerWaitsForThePersonAndSurvivesACrash(t *testing.T) {
	t.Parallel()
	d := newOffice(t, "0.155.1").serve().open("Set up the service.")
	qs := d.ask(database, name)

	d.tmux.Run("copy-mode", "-t", d.pane.ID)
	d.Run("answer", qs[0].ID, "SQLite")
	d.awaitNote(qs[0], "copy_mode")
	d.Daemon.Kill()
	d.Serve()
	d.pane.Keys("-X", "cancel")
	d.hear(qs[0], "SQLite")

	// A terminal of their own, in which they keep moving the cursor.
	person := d.tmux.Open([]string{"TMUX="}, "tmux", "-S", d.tmux.Socket, "attach", "-t", d.pane.ID)
	person.Await("? 1 question")
	stop := keepPressing(t, d, person, "End")
	d.Run("answer", qs[1].ID, "lighthouse")
	d.awaitNote(qs[1], "person_typing")
	stop()
	d.hear(qs[1], "lighthouse")
}

func TestBeckonsOwnPasteIsNotThePersonsReturn(t *testing.T) {
	t.Parallel()
	o := newOffice(t, newest)
	o.Configure("[notify]\nidle = \"5s\"\n")
	d := o.serve().open("Set up the service.")
	q := d.ask(name)[0]
	d.tmux.Open([]string{"TMUX="}, "tmux", "-S", d.tmux.Socket, "attach", "-t", d.pane.ID).Await("to answer")
	isIdle := func() error {
		var status struct{ Presence string }
		err := json.Unmarshal([]byte(d.Run("status", "--json")), &status)
		if err == nil && status.Presence != "idle" {
			return fmt.Errorf("the person is %q, want idle", status.Presence)
		}
		return err
	}
	rig.Eventually(t, isIdle)

	pastes := d.countPastes()
	d.answer(q, "lighthouse")
	d.hear(q, "lighthouse")
	if err := isIdle(); err != nil || pastes() == 0 {
		t.Errorf("after %d pastes: %v", pastes(), err)
	}
}

func TestBeckonIsKilledBetweenMarkAndKey(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "0.155.1")
	o.serveUntilEnter()
	d := o.open("Set up the service.")
	asked := d.ask(name, database)
	d.Start("answer", asked[0].ID, "lighthouse")
	d.Daemon.Wait()
	d.pane.Await("  lighthouse\n")

	// The paste proves that the key never went, and would be in the way of the next answer.
	d.Serve()
	d.hear(asked[0], "lighthouse")
	d.Run("answer", asked[1].ID, "SQLite")
	d.hear(asked[1], "SQLite")
}

func TestMarkedPasteThatThePersonDeletedIsAskedAgain(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "0.155.1")
	o.serveUntilEnter()
	d := o.open("Set up the service.")
	q := d.ask(name)[0]
	d.Start("answer", q.ID, "lighthouse")
	d.Daemon.Wait()
	d.pane.Await("  lighthouse\n")
	d.pane.Keys("C-u")
	d.pane.Await("Type your answer")

	d.Serve()
	d.thread.Finish("Over to you.")
	d.AwaitState(q.ID, question.Undelivered)
	q.Question = d.AwaitOpen(1)[0]
	d.Run("answer", q.ID, "harbour")
	d.hear(q, "harbour")
}

// serveUntilEnter starts a Beckon whose tmux kills it in place of pressing Enter.
func (o *office) serveUntilEnter() {
	o.T.Helper()
	bin := o.Home + "/deadly"
	o.WriteFile(bin+"/tmux", `#!/bin/sh
PATH=${PATH#*:}
{
	script=$(cat)
	case $script in
	send-keys*'"\105\156\164\145\162"') kill -9 $PPID ;;
	*) printf '%s\n' "$script" ;;
	esac
} | tmux "$@"
`)
	if err := os.Chmod(bin+"/tmux", 0o700); err != nil {
		o.T.Fatal(err)
	}
	env := o.Env
	o.Env = slices.Clone(env)
	path := slices.IndexFunc(env, func(variable string) bool { return strings.HasPrefix(variable, "PATH=") })
	o.Env[path] = strings.Replace(env[path], "=", "="+bin+":", 1)
	o.Serve()
	o.Env = env
}

// keepPressing has tmux itself repeat a key, so that a slow test leaves no pause.
func keepPressing(t *testing.T, d *desk, in *rig.Pane, key string) (stop func()) {
	t.Helper()
	d.tmux.Run("set", "-g", "@again", "send-keys -t "+in.ID+" "+key+" ; run -b -d 0.2 -C '#{@again}'", ";", "run", "-C", "#{@again}")
	return func() { d.tmux.Run("set", "-g", "@again", "") }
}

func TestIdenticalQuestionsGetTheirOwnAnswers(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "0.155.1").serve()
	a, b := o.open("Work on A."), o.open("Work on B.")
	first, second, other := a.ask(database)[0], a.ask(database)[0], b.ask(database)[0]

	o.Run("answer", second.ID, "for the second")
	o.Run("answer", other.ID, "for B")
	a.hear(second, "for the second")
	b.hear(other, "for B")
	o.AwaitState(first.ID, question.Open)
	o.Run("answer", first.ID, "for the first")
	a.hear(first, "for the first")
}

func TestAnAnswerThatCouldActAsKeysIsNotTyped(t *testing.T) {
	t.Parallel()
	d := newOffice(t, "0.155.1").serve().open("Set up the service.")
	q := d.ask(name, database)[0]
	pastes := d.countPastes()

	const answer = "one\x1b[201~\r1\ntwo"
	d.Run("answer", q.ID, "--text", answer)
	d.awaitNote(q, "not_one_row")
	d.thread.Finish("Done.")
	d.hear(q, answer)
	if screen := d.pane.Screen(); pastes() != 0 || strings.Contains(screen, "enter submit") {
		t.Errorf("%d pastes were sent, and the screen is:\n%s", pastes(), screen)
	}
}
