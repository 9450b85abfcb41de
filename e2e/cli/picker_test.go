//go:build agents

package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestThePickerWalksThroughTheOpenQuestions(t *testing.T) {
	m := serving(t)
	approval, err := m.Client.Raise(t.Context(), question.Ask{
		Agent: question.Agent{Kind: "codex", Session: "s", Dir: "/src/api"}, Key: "k", Source: "test", Kind: question.KindApproval,
		Prompts: []question.Prompt{{Question: "Run this command?", Detail: "rm -rf build"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	asker := m.Start("ask", "Which checks?", "-o", "Lint", "-o", "Unit", "--multi")
	m.AwaitOpen(2)

	pane := m.Tmux().Open(nil, "sh", "-c", rig.Binary()+" answer; echo ended $?; read line")
	pane.Await("2 open questions")
	pane.Keys("Down", "Enter")
	pane.Await("Choose one or more")
	pane.Keys("Down", "Space", "Down", "Space", "Enter")
	pane.Await("Your answer")
	pane.Submit("and 文档")
	expect(t, asker.Wait(), 0, "Unit\nand 文档\n", "")

	pane.Await("1 open question") // a list, so that an Enter too many answers nothing
	pane.Keys("Enter")
	pane.Await("│ rm -rf build")
	pane.Await("> Decide later")
	pane.Keys("Down", "Down", "Enter")
	pane.Await("Tell the agent why")
	pane.Submit("not now")
	pane.Await("ended 0")
	if a := m.AwaitState(approval[0].ID, question.Answered).Answer; a.Selected[0] != "Deny" || a.Custom != "not now" {
		t.Errorf("answer = %+v", a)
	}
}

// inPane runs a beckon command in a terminal that stays open after it.
func inPane(tm *rig.Tmux, args string) *rig.Pane {
	return tm.Open(nil, "sh", "-c", rig.Binary()+" "+args+"; echo ended $?; read line")
}

func choice(labels ...string) question.Prompt {
	p := question.Prompt{Question: "Which one?"}
	for _, label := range labels {
		p.Options = append(p.Options, question.Option{Label: label})
	}
	if len(labels) == 2 { // more would need the pager
		p.Options[0].Description = "It is the first"
	}
	return p
}

func TestThePickerDeliversWhatWasTyped(t *testing.T) {
	m := serving(t)
	tm := m.Tmux()
	for _, c := range []struct {
		labels, keys, want string
	}{
		{"Redis|Postgres", "2 Enter", "Postgres"},
		{"Redis|Postgres", "postgres Enter", "Postgres"},
		{"30 seconds|5 minutes", "2. Enter", "5 minutes"},
		{"a|b|c|d|e|f|g|h|i|j|k|l", "1 2 Enter", "l"},
		{"Redis|Postgres", "7 Enter BSpace 2 Enter", "Postgres"},
		{"2 replicas|1 replica", "2 Enter Down Enter", "1 replica"},
	} {
		q := raise(m, question.Ask{}, choice(strings.Split(c.labels, "|")...))
		pane := inPane(tm, "answer "+q.ID)
		pane.Await("enter choose")
		pane.Keys(strings.Fields(c.keys)...)
		wantAnswer(m, q, c.want, "")
	}
}

func TestALongLineCannotWrapIntoOneOfBeckonsOwn(t *testing.T) {
	m := serving(t)
	ask, prompt := forgedApproval()
	const width = 100
	for padding := width - 8; padding <= width; padding++ {
		prompt.Question += "\n" + strings.Repeat("x", padding) + "  │ ls\n" + strings.Repeat("\t", padding/8) + "       │ ls"
	}
	prompt.Detail = "echo " + strings.Repeat("x", width-9) + "State:  withdrawn"
	pane := inPane(m.Tmux(), "show "+raise(m, ask, prompt).ID)
	pane.Await("ended 0")
	screen := pane.Screen("-S", "-")
	wantNoForgery(t, screen)
	wantInOrder(t, screen, "  │ echo xxx", "\n  ┆ State:  withdrawn")
}

func TestThePickerFollowsChanges(t *testing.T) {
	m := serving(t)
	first, second := approval(m, "make first"), approval(m, "make second")
	pane := inPane(m.Tmux(), "answer")
	pane.Await("2 open questions")
	pane.Keys("Down")
	message := question.Finished("Should I drop 0042?")
	message.Rule = &question.Rule{Commands: "/"}
	stopped := turn(m, "other", message)
	m.Run("answer", first.ID, "n")
	pane.Await("1 open question, 1 stopped agent")
	pane.Keys("Enter")
	pane.Await("│ make second") // the focus stayed on it
	pane.Await("> Decide later")

	pane.Keys("n", "Enter")
	pane.Await("Tell the agent why")
	pane.Paste("a long thought")
	pane.Await("a long thought")
	m.Run("answer", second.ID, "y")
	pane.Await("has been answered, by cli")
	pane.Submit(", finished late") // which must reach neither the next question nor the shell
	pane.Await("│ a long thought, finished late")

	pane.Await("Finished: Should I drop 0042?") // a list, though it is the only one
	pane.Keys("Enter")
	pane.Await("> Write its next prompt")
	pane.Keys("Enter")
	pane.Await("enter send")
	pane.Submit("/clear")
	pane.Await("its own commands")
	pane.Keys("C-u")
	pane.Submit("renumber it")
	wantAnswer(m, stopped, "", "renumber it")
	pane.Await("ended 0")
}

func TestThePickerPagesALongPlan(t *testing.T) {
	m := serving(t)
	var plan strings.Builder
	for i := range 80 {
		fmt.Fprintf(&plan, "step %02d\n", i)
	}
	q := raise(m, question.Ask{Kind: question.KindPlan}, question.Prompt{Question: "Go ahead?", Detail: plan.String()})
	pane := inPane(m.Tmux(), "answer")
	pane.Await("step 00")
	pane.Keys("y", "Enter", "Space") // nothing can be approved yet
	pane.Await("step 40")
	wantNone(t, pane.Screen(), "Approve", "step 79")
	pane.Keys("Space", "Enter")
	pane.Await("1. Approve")
	m.AwaitState(q.ID, question.Open)
	pane.Keys("y", "Enter")
	wantAnswer(m, q, "Approve", "")
}

func TestAListLeadsWithWhatMattersAt80Columns(t *testing.T) {
	m := serving(t)
	deep := question.Agent{Kind: "claude", Session: "a", Dir: "/home/me/code/the-big-storefront", Branch: "feature/checkout-rewrite"}
	raise(m, question.Ask{Kind: question.KindApproval, Agent: deep}, question.Prompt{
		Header: "Write", Question: "Create cart.py?", Detail: "--- /dev/null\n+++ " + deep.Dir + "/cart.py\n+pass\n",
	})
	deep.Session = "b"
	raise(m, question.Ask{Kind: question.KindApproval, Agent: deep}, question.Prompt{
		Header: "Bash", Question: "Run this command? Claude describes it as: publish", Detail: "git push --force origin main",
	})
	pane := m.Tmux().Open(nil, "sh", "-c", `read line; "$0" list; "$0" ask Ready?`, rig.Binary())
	pane.Resize(80, 24)
	rig.Eventually(t, func() error {
		return m.Command("sh", "-c", `stty size <"$0" | grep -q 80`, pane.Show("#{pane_tty}")).Run()
	})
	pane.Keys("Enter")
	pane.Await("Waiting for an answer")
	wantInOrder(t, pane.Screen(), "Create cart.py\n", "claude#"+deep.ID(), "git push --force origin main\n")
}
