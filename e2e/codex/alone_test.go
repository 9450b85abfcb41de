//go:build agents

package codex_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// alone starts Beckon and a session without the app-server. Without keys, Beckon cannot find its pane.
func alone(t *testing.T, release string, keys bool) (*desk, session) {
	t.Parallel()
	m := rig.NewMachine(t)
	if !keys {
		m.Configure(fmt.Sprintf("[tmux]\nsockets = [%q]\n", m.Home+"/absent"))
	}
	d := newDesk(m.Serve(), release, "")
	if release == newest {
		return d, d.begin(prompt, "--no-daemon")
	}
	return d, d.begin(prompt)
}

func TestAloneTypedAnswerOutlastsACrash(t *testing.T) {
	d, s := alone(t, older, true)
	s.model.Ask(database, database, tests)
	open := d.AwaitOpen(3)
	if agent := d.awaitAgent(s.model.ID, "tmux"); agent.Version != older || agent.NotRelayed == "" {
		t.Errorf("status says %+v", agent)
	}

	// The record has nothing of a typed answer until the model's response ends.
	d.Run("answer", open[1].ID, "SQLite")
	d.awaitNote(open[1].ID, "sent")
	d.crash(func() {})
	d.Run("answer", open[2].ID, "No")
	d.awaitNote(open[2].ID, "sent")
	s.Await("1 question")
	s.model.Tick()
	d.AwaitState(open[1].ID, question.Delivered)
	d.AwaitState(open[2].ID, question.Delivered)
	s.model.AwaitHeard(prompt, quote(database, "SQLite"), quote(tests, "No"))

	d.AwaitState(open[0].ID, question.Open) // its twin's answer was not for it
	s.Kill()
	d.AwaitState(open[0].ID, question.Withdrawn)
}

func TestAloneTwoPanesInOneDirectory(t *testing.T) {
	d, a := alone(t, older, true)
	const other = "Set up the other one."
	b := d.begin(other)
	a.model.Ask(database, database)
	b.model.Ask(database, database)
	open := d.AwaitOpen(4)
	of := func(s session, index int) string {
		return open[slices.IndexFunc(open, func(q question.Question) bool { return q.Agent.Session == s.model.ID && q.Index == index })].ID
	}
	d.Start("answer", of(a, 0), "Postgres")
	d.Start("answer", of(b, 0), "SQLite")
	for _, s := range []session{a, b} {
		s.Await("to be submitted")
		s.model.Tick()
		d.AwaitState(of(s, 0), question.Delivered)
	}
	b.model.AwaitHeard(other, quote(database, "SQLite"))

	b.Kill()
	d.AwaitState(of(b, 1), question.Withdrawn)
	if result := d.Start("answer", of(b, 1), "SQLite").Wait(); result.Status != 3 {
		t.Errorf("answering a closed pane's question: %+v", result)
	}
	d.AwaitState(of(a, 1), question.Open)
	a.model.AwaitHeard(prompt, quote(database, "Postgres"))
}

func TestAloneWithoutKeysQueuesAfterTheTurn(t *testing.T) {
	t.Parallel()
	for _, release := range []string{newest, older} {
		t.Run(release, func(t *testing.T) {
			d, s := alone(t, release, false)
			call := s.model.Ask(naming)
			q := d.AwaitOpen(1)[0]
			d.awaitAgent(s.model.ID, "codex queue")
			const text = "--help\nand a second line"
			d.Run("answer", q.ID, "--text", text)
			if q = d.awaitNote(q.ID, "no_tmux"); !q.SentAt.IsZero() {
				t.Fatal("the answer was queued during the turn")
			}

			// Codex looks at its queue every few seconds, so the record has nothing yet.
			s.model.Finish("Over to you.")
			d.awaitNote(q.ID, "sent")
			d.crash(func() {})
			d.AwaitState(q.ID, question.Delivered)
			want := map[string]string{newest: envelope(call, 0, naming, text), older: quote(naming, text)}[release]
			s.model.AwaitHeard(prompt, want)

			// A second copy in the queue would come before this prompt, or right after its turn.
			d.finish(s, "A fine name.")
			s.Submit("Carry on.")
			s.model.AwaitHeard(prompt, want, "Carry on.")
		})
	}
}

func TestAloneNewThreadAndResume(t *testing.T) {
	d, s := alone(t, older, true)
	s.model.Ask(database)
	q := d.AwaitOpen(1)[0]
	d.finish(s, "Over to you.")
	s.Await("  done ") // until the terminal has seen the turn end, it refuses /new
	s.Submit("/new")
	d.AwaitState(q.ID, question.Withdrawn)
	d.awaitNote(q.ID, "new_thread")

	// A question that died with its process is not on the screen of the next.
	s.Submit("Something else.")
	s.model = d.llm.Thread("Something else.")
	d.awaitAgent(s.model.ID, "tmux")
	d.crash(func() {
		s.model.Ask(naming)
		s.Kill()
	})
	s.Pane = d.codex.Open(d.tmux, "resume", s.model.ID)
	d.awaitAgent(s.model.ID, "tmux")
	s.Submit("Go on.")
	s.model.AwaitHeard("Something else.", "Go on.")
	s.model.Ask(tests)
	d.AwaitOpen(1)
	if all := d.Questions(); len(all) != 2 || all[1].Question != tests.Title {
		t.Errorf("raised: %+v", all)
	}
}
