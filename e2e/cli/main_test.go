package cli_test

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestMain(m *testing.M) { rig.Main(m) }

func agent(session string) question.Agent {
	return question.Agent{Kind: "claude", Session: session, Dir: "/src/shop", Branch: "main"}
}

// raise opens one question as a source would, and leaves its answer on its way.
func raise(m *rig.Machine, ask question.Ask, prompt question.Prompt) question.Question {
	m.T.Helper()
	ask.Agent, ask.Key, ask.Source, ask.Prompts = cmp.Or(ask.Agent, agent("one")), rand.Text(), "test", []question.Prompt{prompt}
	raised, err := m.Client.Raise(m.T.Context(), ask)
	if err != nil {
		m.T.Fatal(err)
	}
	return raised[0]
}

func approval(m *rig.Machine, command string) question.Question {
	m.T.Helper()
	return raise(m, question.Ask{Kind: question.KindApproval}, question.Prompt{Header: "Bash", Question: "Run this command?", Detail: command})
}

func turn(m *rig.Machine, session string, prompt question.Prompt) question.Question {
	m.T.Helper()
	return raise(m, question.Ask{Kind: question.KindTurn, Agent: agent(session)}, prompt)
}

// wantAnswer checks the labels and the text of a question's answer.
func wantAnswer(m *rig.Machine, q question.Question, selected, custom string) {
	m.T.Helper()
	if a := m.AwaitState(q.ID, question.Answered).Answer; strings.Join(a.Selected, "|") != selected || a.Custom != custom {
		m.T.Errorf("the answer is %+v, want %q and %q", a, selected, custom)
	}
}

// wantInOrder checks that the output holds the texts, one after the other.
func wantInOrder(t testing.TB, output string, texts ...string) {
	t.Helper()
	rest := output
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Errorf("%q is missing, or out of order, in:\n%s", text, output)
			return
		}
	}
}

func wantNone(t testing.TB, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(output, text) {
			t.Errorf("%q should not be in:\n%s", text, output)
		}
	}
}

func awaitText(t testing.TB, text string, output func() string) {
	t.Helper()
	rig.Eventually(t, func() error {
		if got := output(); !strings.Contains(got, text) {
			return fmt.Errorf("%q is not in:\n%s", text, got)
		}
		return nil
	})
}
