//go:build agents

package mcp_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// codexSession is the real Codex in a terminal, with a turn under way.
type codexSession struct {
	*rig.Machine
	*model.Thread
	pane *rig.Pane
}

func startCodex(t *testing.T, release, settings string) codexSession {
	t.Parallel()
	m, llm := rig.NewMachine(t).Serve(), model.NewResponses(t)
	codex := m.Codex(release, llm.URL, fmt.Sprintf("[mcp_servers.beckon]\ncommand = %q\nargs = [\"mcp\"]\nrequired = true\n%s\n", rig.Binary(), settings))
	codex.StartServer()
	pane := codex.Open(m.Tmux())
	pane.Submit("Set up storage")
	return codexSession{m, llm.Thread("Set up storage"), pane}
}

const direct = `omit_tools_from = ["deferred", "code_mode"]`

func (s codexSession) ask() (call string) {
	return s.Call("mcp__beckon.ask_user_question", json.RawMessage(oneQuestion))
}

func (s codexSession) answerAndCheck(call string) {
	s.T.Helper()
	q := s.AwaitOpen(1)[0]
	if q.Agent.Kind != "codex" || q.Agent.Session != s.ID || q.Agent.Dir != s.Project {
		s.T.Errorf("thread %s is the agent %+v", s.ID, q.Agent)
	}
	s.Run("answer", q.ID, "SQLite")
	if got := s.AwaitOutput(call); !strings.Contains(got, sqlite) {
		s.T.Errorf("the model received %s", got)
	}
	s.AwaitState(q.ID, question.Delivered)
}

func eachCodex(t *testing.T, test func(t *testing.T, release string)) {
	t.Parallel()
	for _, release := range []string{"0.177.3", "0.155.1"} {
		t.Run(release, func(t *testing.T) { test(t, release) })
	}
}

func TestCodexAnswerAndEscape(t *testing.T) {
	eachCodex(t, func(t *testing.T, release string) {
		s := startCodex(t, release, direct)
		s.answerAndCheck(s.ask())

		s.ask()
		q := s.AwaitOpen(1)[0]
		s.pane.Keys("Escape")
		s.AwaitState(q.ID, question.Withdrawn)
	})
}

func TestAnAnswerThatCodexShortensIsNotCalledDelivered(t *testing.T) {
	s := startCodex(t, "0.177.3", direct)
	call := s.ask()
	q := s.AwaitOpen(1)[0]
	s.Run("answer", q.ID, "--text", strings.Repeat("a ", 15_000)+"keep the backup"+strings.Repeat(" z", 15_000))
	if strings.Contains(s.AwaitOutput(call), "keep the backup") {
		t.Fatal("Codex passes on a long answer whole")
	}
	s.AwaitState(q.ID, question.Unconfirmed)
}

func TestCodexTimesOut(t *testing.T) {
	eachCodex(t, func(t *testing.T, release string) {
		s := startCodex(t, release, direct+"\ntool_timeout_sec = 3")
		if got := s.AwaitOutput(s.ask()); !strings.Contains(got, "timed out") {
			t.Errorf("the model received %s", got)
		}
		rig.Eventually(t, func() error { // on a slow machine nobody sees it open
			if len(s.Questions(question.Withdrawn)) != 1 {
				return fmt.Errorf("not withdrawn: %+v", s.Questions())
			}
			return nil
		})
	})
}

func TestCodexCallsFromAScript(t *testing.T) {
	eachCodex(t, func(t *testing.T, release string) {
		s := startCodex(t, release, "")
		s.answerAndCheck(s.Use("mcp__beckon__ask_user_question", json.RawMessage(oneQuestion)))

		t.Log("the script yields, and the model ends its turn without the answer")
		call := s.Script("// @exec: {\"yield_time_ms\": 100}\nawait tools.mcp__beckon__ask_user_question(" + oneQuestion + ")")
		q := s.AwaitOpen(1)[0]
		s.AwaitOutput(call)
		s.Finish("I will go with Postgres.")
		s.AwaitState(q.ID, question.Withdrawn)
	})
}

func TestOldCodexWhoseRecordIsOutOfReach(t *testing.T) {
	s := startCodex(t, "0.155.1", direct+"\nenv = { CODEX_HOME = \"/nonexistent\" }")
	s.ask()
	q := s.AwaitOpen(1)[0]
	s.pane.Keys("Escape")
	s.pane.Await("interrupted")
	s.Run("answer", q.ID, "SQLite")
	s.AwaitState(q.ID, question.Unconfirmed)
}
