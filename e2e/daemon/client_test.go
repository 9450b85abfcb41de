package daemon_test

import (
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// A caller is held back, as one that has lost its connection is, while its question is answered and then ends undelivered.
func TestACallerNeverGetsAnAnswerThatEndedUndelivered(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	ask := question.Ask{Agent: question.Agent{Kind: "script", Session: "s"}, Key: "k", Prompts: []question.Prompt{{Question: "Deploy?"}}}
	raised, err := m.Client.Raise(t.Context(), ask)
	check(t, err)
	m.Run("answer", raised[0].ID, "yes")
	check(t, m.Client.Report(t.Context(), question.Report{Ask: raised[0].Ask, State: question.Withdrawn}))
	m.AwaitState(raised[0].ID, question.Undelivered)

	got, err := m.Client.Ask(t.Context(), ask)
	if err != nil || got[0].Answer != nil {
		t.Errorf("the caller gets %+v, %v", got[0].Answer, err)
	}
}
