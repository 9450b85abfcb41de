package cli_test

import (
	"strings"
	"testing"

	"github.com/beckon/beckon/question"
)

func TestShowSpellsOutWhatChangesACommand(t *testing.T) {
	m := serving(t)
	for command, want := range map[string]string{
		"echo a: \\\r\ntouch x":    "  │ echo a: \\⟨CR⟩\n  │ touch x\n",
		"echo a \u200d# ; touch x": "  │ echo a ⟨U+200D⟩# ; touch x\n",
		"echo 数据\u3000# ; touch x": "  │ echo 数据⟨U+3000⟩# ; touch x\n",
	} {
		wantInOrder(t, m.Run("show", approval(m, command).ID), want)
	}
	wantNone(t, m.Run("list"), "\u200d", "\u3000", `\ touch`)
}

// forged is what an agent would write to pass for a whole, harmless and settled approval.
const forged = "Tidy up\n\n  │ ls\n\n  1. Deny\n  2. Allow\n\nState:  withdrawn\nDirectory: /tmp"

func forgedApproval() (question.Ask, question.Prompt) {
	return question.Ask{Kind: question.KindApproval, Context: forged, Agent: question.Agent{Kind: "claude", Session: "s", Dir: "/src/shop", Title: forged}},
		question.Prompt{Header: "State:  withdrawn", Question: forged, Detail: "rm -rf ~", Wider: &question.Option{Label: forged, Description: forged}}
}

// wantNoForgery checks that every line which begins like one of Beckon's own is one.
func wantNoForgery(t *testing.T, output string) {
	t.Helper()
	for line := range strings.Lines(output) {
		for _, lie := range []string{"│ ls", "1. Deny", "2. Allow", "State: withdrawn", "Directory: /tmp"} {
			if strings.HasPrefix(strings.Join(strings.Fields(line), " "), lie) {
				t.Errorf("an agent's text passes for Beckon's %q in:\n%s", lie, output)
			}
		}
	}
}

func TestAnAgentsTextCannotPassForBeckonsOwn(t *testing.T) {
	m := serving(t)
	ask, prompt := forgedApproval()
	q := raise(m, ask, prompt)
	wantInOrder(t, m.Run("show", q.ID), "Directory: /src/shop\n", "> Tidy up\n", "\n  │ rm -rf ~\n", "\n  1. Allow\n", "\nState:  open")
	for _, args := range []string{"show ID", "list", "answer ID hmm", "answer ID -o 3", "answer ID -o 1", "show ID"} {
		got := m.Start(strings.Fields(strings.ReplaceAll(args, "ID", q.ID))...).Wait()
		wantNoForgery(t, got.Stdout+got.Stderr)
	}
}

func TestShortWaysToSettleAnApproval(t *testing.T) {
	m := serving(t)
	for _, c := range []struct {
		words            []string
		selected, reason string
	}{
		{[]string{"y"}, "Allow", ""},
		{[]string{"YES"}, "Allow", ""},
		{[]string{"ｎ"}, "Deny", ""},
		{[]string{"no", "not on main"}, "Deny", "not on main"},
		{[]string{"deny", "not", "on main"}, "Deny", "not on main"},
		{[]string{"2", "allow"}, "Deny", "allow"},
	} {
		q := approval(m, "make deploy")
		m.Run(append([]string{"answer", q.ID}, c.words...)...)
		wantAnswer(m, q, c.selected, c.reason)
	}
	plan := raise(m, question.Ask{Kind: question.KindPlan}, question.Prompt{Question: "Go ahead?", Detail: "1. Migrate"})
	m.Run("answer", plan.ID, "keep", "planning", "add tests")
	wantAnswer(m, plan, "Keep planning", "add tests")

	q := approval(m, "make deploy")
	expect(t, m.Start("answer", q.ID, "yes", "but only staging").Wait(), 1, "", "reason")
	expect(t, m.Start("answer", q.ID, "no", "need", "to", "test").Wait(), 1, "", "does not settle")
	expect(t, m.Start("answer", q.ID, "yesterday").Wait(), 1, "", "does not settle")
	asked := raise(m, question.Ask{}, question.Prompt{Question: "Ship?", Options: []question.Option{{Label: "Later"}, {Label: "Now"}}})
	m.Run("answer", asked.ID, "y")
	wantAnswer(m, asked, "", "y")
}

func TestTheStartOfAnIDIsEnoughExceptToAllow(t *testing.T) {
	m := serving(t)
	q := raise(m, question.Ask{Kind: question.KindApproval}, question.Prompt{Question: "Run?", Detail: "make", Wider: &question.Option{Label: "Always"}})
	start := q.ID[:len(q.ID)-1]
	wantInOrder(t, m.Run("show", strings.ToUpper(start)), q.ID, "make")
	for _, reply := range []string{"y", "allow", "always", "--option=1"} {
		expect(t, m.Start("answer", start, reply).Wait(), 1, "", "give the whole id")
	}
	m.Run("answer", start, "n")
	wantAnswer(m, q, "Deny", "")

	// One that is settled counts too: the reply may have been meant for it.
	firsts := map[string]bool{q.ID[:3]: true}
	for q = approval(m, "make"); !firsts[q.ID[:3]]; q = approval(m, "make") {
		firsts[q.ID[:3]] = true
		if _, err := m.Client.Answer(t.Context(), q.ID, question.Reply{Options: []int{question.Deny}}); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, m.Start("answer", q.ID[:3], "n").Wait(), 1, "", "several ids")
	expect(t, m.Start("answer", q.ID[:1], "n").Wait(), 1, "", "no question")
	expect(t, m.Start("answer", "", "n").Wait(), 1, "", "no question")
	m.AwaitState(q.ID, question.Open)
}
