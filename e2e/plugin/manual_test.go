//go:build agents

package plugin_test

import (
	"os"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestTheManualsAgent(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/extending.md")
	if err != nil {
		t.Fatal(err)
	}
	_, code, _ := strings.Cut(string(manual), "```js\n")
	code, _, _ = strings.Cut(code, "```")
	m := rig.NewMachine(t).Serve()
	m.WriteFile(m.Project+"/toy.mjs", code)
	toy := rig.Start(t, m.Command(rig.Tool(t, "node", "node"), "toy.mjs"))

	approval := m.AwaitOpen(1)[0]
	m.Daemon.Kill()
	m.Serve()
	m.Run("answer", approval.ID, "Allow")
	m.AwaitState(approval.ID, question.Delivered)
	turn := awaitTurn(m, "I have deployed.")
	awaitAgents(m, question.AgentIdle)
	m.Run("answer", turn.ID, "Again")
	m.AwaitState(turn.ID, question.Delivered)
	m.Run("answer", m.AwaitOpen(1)[0].ID, "--option", "2", "--text", "Not on Friday")
	m.Run("answer", awaitTurn(m, "I did not deploy.").ID, "--skip")

	const want = "The model reads: Allow\nThe model reads: Again\nThe model reads: Not on Friday\n"
	if got := toy.Wait(); got.Status != 0 || got.Stdout != want {
		t.Errorf("the toy ended with %+v", got)
	}
	awaitAgents(m)
}
