//go:build agents

package claude_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/question"
)

const (
	checksQuestion = `{"question":"Which checks?","header":"Checks","multiSelect":true,"options":[
		{"label":"Lint","description":"Style"},{"label":"Unit, fast","description":"Quick"},{"label":"E2E","description":"Slow"}]}`
	nameQuestion = `{"question":"Which name?","header":"Name","multiSelect":false,
		"options":[{"label":"Red","description":"Warm"},{"label":"Blue","description":"Cool"}]}`
	twoQuestions   = `{"questions":[` + databaseQuestion + `,` + checksQuestion + `]}`
	threeQuestions = `{"questions":[` + databaseQuestion + `,` + checksQuestion + `,` + nameQuestion + `]}`
)

func TestQuestionsAnsweredInBeckon(t *testing.T) {
	d := newDesk(t).open("default", "--name", "Storage work")

	d.step("a batch is delivered whole", func() {
		step := ask(threeQuestions)
		step.Text = "I have two designs for storage."
		d.play(step)
		qs := d.AwaitOpen(3)
		agent := qs[0].Agent
		if q := qs[1]; q.Context != step.Text || q.Index != 1 || q.Count != 3 || !q.MultiSelect || !q.OnScreen ||
			agent.Kind != "claude" || agent.Dir != d.Project || agent.Title != "Storage work" {
			t.Errorf("the second question is %+v", q)
		}
		d.Run("answer", qs[0].ID, "SQLite")
		wantNote(t, d.AwaitState(qs[0].ID, question.Answered), "rest_of_ask")
		d.Run("answer", qs[1].ID, "1,2")
		if results := d.llm.Results(); len(results) > 0 {
			t.Fatalf("with one question open, the model has received %+v", results)
		}
		d.Run("answer", qs[2].ID, "紫色, please")
		d.wantResult(`"Which database?"="SQLite"`, `"Which checks?"="Lint, `, `Unit, fast`, `"Which name?"="紫色, please"`)
		for _, q := range qs {
			d.AwaitState(q.ID, question.Delivered)
		}
	})
	d.step("free text is no choice", func() {
		q := d.raise(ask(oneQuestion))
		if q.Context != "" {
			t.Errorf("the context %q is from an earlier turn", q.Context)
		}
		d.Run("answer", q.ID, "DuckDB, please")
		if got := d.wantResult(`="DuckDB, please"`); strings.Contains(got.Text, "Postgres") {
			t.Errorf("the model received %q", got.Text)
		}
		d.AwaitState(q.ID, question.Delivered)
	})
	d.step("text beside a choice is a note", func() {
		q := d.raise(ask(oneQuestion))
		d.Run("answer", q.ID, "--option", "1", "--text", "version 17\nno older")
		d.wantResult(`="Postgres"`, "version 17\nno older")
		d.AwaitState(q.ID, question.Delivered)
	})
	d.step("a skip", func() {
		q := d.raise(ask(oneQuestion))
		d.Run("answer", q.ID, "--skip")
		d.wantResult("did not answer")
		d.AwaitState(q.ID, question.Delivered)
	})
	when := func(text, label string) model.HostStep {
		return ask(fmt.Sprintf(`{"questions":[{"question":%q,"header":"Day","multiSelect":false,
			"options":[{"label":%q,"description":"Some day"},{"label":"Friday","description":"Soon"}]}]}`, text, label))
	}
	d.step("a label that Claude Code would take for no answer", func() {
		for _, label := range []string{"", "(notes only)"} {
			q := d.raise(when("When?", label))
			d.Run("answer", q.ID, "--option", "1")
			d.wantResult(`"When?"="Option 1: Some day"`)
			d.AwaitState(q.ID, question.Delivered)
		}
	})
	d.step("an answer that Claude Code keeps from its model is not delivered", func() {
		for _, c := range [][2]string{{"__proto__", "Friday"}, {"When?", "(notes only)"}} {
			q := d.raise(when(c[0], "Monday"))
			d.Run("answer", q.ID, c[1])
			d.wantResult("did not answer")
			wantNote(t, d.AwaitState(q.ID, question.Undelivered), "not_passed_on")
		}
	})
	d.step("an answer that Claude Code would cut is refused, or else said to be cut", func() {
		q := d.raise(when("When?", "Monday"))
		if refused := d.Start("answer", q.ID, strings.Repeat("word ", 13_000)).Wait(); refused.Status != 1 || !strings.Contains(refused.Stderr, "45000 characters") {
			t.Fatalf("it ended with %.300v", refused)
		}
		d.Run("answer", q.ID, strings.Repeat("word ", 7_600)+strings.Repeat("😀", 6_500)) // it counts each of these as two
		d.wantResult("Output too large")
		wantNote(t, d.AwaitState(q.ID, question.Unconfirmed), "changed")
	})
	d.wantCards(11)
}

func TestQuestionsAnsweredAtTheKeyboard(t *testing.T) {
	d := newDesk(t).open("default")

	d.step("the card gets the keyboard's answers, and the hook ends", func() {
		d.play(ask(twoQuestions))
		qs := d.AwaitOpen(2)
		d.Run("answer", qs[0].ID, "SQLite")
		d.accept("❯ 1. Postgres")
		d.read("Lint")
		d.press("Space", "[ ] Lint")
		d.press("Down", "❯ 1.")
		d.press("Space", "[ ] Unit, fast")
		d.press("Down", "❯ 2.")
		d.press("Down", "❯ 3.")
		d.pane.Paste(`say "hi", twice`)
		d.pane.Await(`say "hi", twice`)
		d.press("Down", "❯ 4.")
		d.press("Enter", "Which checks?\n")
		d.accept("Submit answers")
		d.wantResult(`="Postgres"`)

		first := d.AwaitState(qs[0].ID, question.Elsewhere)
		wantAnswer(t, first, question.Answer{Options: []int{0}, Selected: []string{"Postgres"}, By: "terminal"})
		wantNote(t, first, "overtaken")
		wantAnswer(t, d.AwaitState(qs[1].ID, question.Elsewhere),
			question.Answer{Options: []int{0, 1}, Selected: []string{"Lint", "Unit, fast"}, Custom: `say "hi", twice`, By: "terminal"})
		d.awaitNoHook()
	})
	d.step("of a key and a tap at the same moment, the card names the winner", func() {
		for range 2 {
			q := d.raise(ask(oneQuestion))
			d.read("Postgres")
			d.pane.Keys("Enter")
			_, err := d.Client.Answer(t.Context(), q.ID, question.Reply{Options: []int{1}})
			if err != nil && question.ReasonOf(err) != question.Closed {
				t.Fatal(err)
			}
			state, label := question.Elsewhere, "Postgres"
			if strings.Contains(d.wantResult("Which database?").Text, "SQLite") {
				state, label = question.Delivered, "SQLite"
			}
			if got := d.AwaitState(q.ID, state).Answer.Selected; len(got) != 1 || got[0] != label {
				t.Errorf("the card says %q, but the model received %s", got, label)
			}
		}
	})
	d.step("Escape withdraws", func() {
		q := d.raise(ask(oneQuestion))
		d.press("Escape", "esc to cancel")
		wantNote(t, d.AwaitState(q.ID, question.Withdrawn), "cancelled")
		if late := d.Start("answer", q.ID, "SQLite").Wait(); late.Status != 3 {
			t.Errorf("a late answer ended with %+v, want status 3", late)
		}
	})
}

func TestClaudeCodesOwnTimeLimit(t *testing.T) {
	d := newDesk(t)
	d.Env = append(d.Env, "CLAUDE_AFK_TIMEOUT_MS=3000")
	d.open("default").play(ask(oneQuestion))
	d.wantResult()
	d.wantCards(1)
	q := d.AwaitState(d.Questions()[0].ID, question.Expired)
	if late := d.Start("answer", q.ID, "SQLite").Wait(); q.Answer != nil || late.Status != 3 {
		t.Errorf("it expired with the answer %+v, and a late one ended with %+v", q.Answer, late)
	}
	d.awaitNoHook()
}

func TestEveryPermissionMode(t *testing.T) {
	for _, mode := range []string{"acceptEdits", "auto", "plan", "bypassPermissions"} { // the other tests run in the default mode
		t.Run(mode, func(t *testing.T) {
			d := newDesk(t)
			if mode == "bypassPermissions" {
				d.Env = append(d.Env, "IS_SANDBOX=1") // or root, as in a container, is refused this mode
			}
			q := d.open(mode).raise(ask(oneQuestion))
			d.Run("answer", q.ID, "SQLite")
			d.wantResult(`="SQLite"`)
			d.AwaitState(q.ID, question.Delivered)
			d.wantCards(1)
		})
	}
	t.Run("dontAsk", func(t *testing.T) {
		d := newDesk(t).open("dontAsk")
		d.play(ask(oneQuestion), bash("touch made"))
		for range 2 {
			if got := d.wantResult(); !got.IsError {
				t.Errorf("the model received %+v, want a refusal", got)
			}
		}
		d.wantCards(0)
	})
}

func TestTwoSessionsGetTheirOwnAnswers(t *testing.T) {
	d := newDesk(t)
	a := d.open("default").raise(ask(oneQuestion))
	paneA := d.pane
	d.open("default").play(ask(oneQuestion))
	b := d.AwaitOpen(2)[1]

	d.Run("answer", b.ID, "for the second")
	d.pane.Await(`"Which database?"="for the second"`)
	d.AwaitState(b.ID, question.Delivered)

	d.play(ask(oneQuestion))
	b = d.AwaitOpen(2)[1]
	d.tmux.Run("kill-pane", "-t", d.pane.ID)
	d.AwaitState(b.ID, question.Withdrawn)
	if late := d.Start("answer", b.ID, "for the closed one").Wait(); late.Status != 3 {
		t.Errorf("an answer for a closed terminal ended with %+v, want status 3", late)
	}

	d.Run("answer", a.ID, "for the first")
	paneA.Await(`"Which database?"="for the first"`)
	d.AwaitState(a.ID, question.Delivered)
	if results := d.llm.Results(); len(results) != 2 {
		t.Errorf("the model received %+v, want two results", results)
	}
}
