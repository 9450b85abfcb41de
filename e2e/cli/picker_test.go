//go:build agents

package cli_test

import (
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
