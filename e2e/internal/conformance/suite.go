package conformance

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// testCase runs for an agent that reaches the level with the kind.
type testCase struct {
	name  string
	kind  question.Kind
	level Level
	run   func(*scene)
}

// cases share one conversation, in this order, because starting an agent is slow.
func cases() []testCase {
	return []testCase{
		{"we win", question.KindQuestion, Answered, weWin},
		{"the keyboard wins", question.KindQuestion, Announced, keyboardWins},
		{"both at once", question.KindQuestion, Answered, bothAtOnce},
		{"we allow", question.KindApproval, Answered, weAllow},
		{"the keyboard allows", question.KindApproval, Announced, keyboardAllows},
		{"deny with a reason", question.KindApproval, Answered, denyWithReason},
		{"Beckon is killed before the mark", question.KindQuestion, Answered, killedBeforeMark},
		{"Beckon is killed after the mark", question.KindQuestion, Answered, killedAfterMark},
		{"Beckon is down", question.KindQuestion, Announced, beckonDown},

		{"a finished turn", question.KindTurn, Announced, finishedTurn},
		{"a failed turn", question.KindTurn, Answered, failedTurn},
		{"a draft survives", question.KindTurn, Answered, draftSurvives},
		{"the keyboard's prompt wins", question.KindTurn, Announced, promptWins},
		{"Beckon is killed around a turn's mark", question.KindTurn, Answered, killedAroundTurn},
		{"another conversation", question.KindTurn, Answered, anotherConversation},

		{"Beckon is killed at random", question.KindQuestion, Announced, randomKills},
		{"two agents ask the same", question.KindQuestion, Answered, twoAgents},
		{"the agent is killed", question.KindQuestion, Announced, agentKilled},
	}
}

// Run runs the suite. It stops at the first case that fails, since the next would start from its wreck.
func Run(t *testing.T, agent Agent) {
	t.Run("the docs", agent.checkDocs)
	for name := range agent.Cannot {
		if !slices.ContainsFunc(cases(), func(c testCase) bool { return c.name == name }) {
			t.Errorf("there is no case %q", name)
		}
	}
	s := &scene{agent: agent, test: &current{TB: t, whole: t}}
	s.Machine = rig.NewMachine(s.test).Serve()
	s.program = agent.Start(s.Machine)
	s.Conversation = s.program.Open()
	for _, c := range cases() {
		passed := t.Run(c.name, func(t *testing.T) {
			switch level := agent.level(c.kind); {
			case level != Answered && level != c.level:
				t.Skipf("its %ss are %s", c.kind, level)
			case agent.Cannot[c.name] != "":
				t.Skip(agent.Cannot[c.name])
			}
			s.test.TB = t
			defer func() { s.test.TB = s.test.whole }()
			s.AwaitIdle()
			c.run(s)
		})
		if !passed {
			return
		}
	}
	for _, text := range s.unheard {
		s.wantHeard(text, 0)
	}
	for _, text := range s.heard {
		s.wantHeard(text, 1)
	}
}

func (a Agent) level(kind question.Kind) Level {
	return map[question.Kind]Level{question.KindQuestion: a.Questions, question.KindApproval: a.Approvals, question.KindTurn: a.Turns}[kind]
}

// current lets the rig fail the case that is running, while what it starts lasts for the whole suite.
type current struct {
	testing.TB
	whole *testing.T
}

func (c *current) Cleanup(f func())         { c.whole.Cleanup(f) }
func (c *current) Context() context.Context { return c.whole.Context() }
func (c *current) TempDir() string          { return c.whole.TempDir() }

// scene is one agent and one Beckon.
type scene struct {
	*rig.Machine
	Conversation
	agent   Agent
	program Program
	test    *current

	words int
	// What the model must have had once, and never. A late copy shows at the end of the suite.
	heard, unheard []string
}

// word returns a word that no other holds.
func (s *scene) word(stem string) string {
	s.words++
	return fmt.Sprintf("%s%dx", stem, s.words)
}

// ask has the agent put a question, and returns its card.
func (s *scene) ask() question.Question {
	s.T.Helper()
	text := "Which " + s.word("colour") + "?"
	s.Ask(text, s.word("Red"), s.word("Blue"))
	return s.card(question.KindQuestion, text)
}

// run has the agent ask to make a file, and returns the card and whether the file exists.
func (s *scene) run() (question.Question, func() bool) {
	s.T.Helper()
	name := s.word("file")
	s.Conversation.Run("touch " + name)
	return s.card(question.KindApproval, "touch "+name), func() bool {
		_, err := os.Stat(filepath.Join(s.Project, name))
		return err == nil
	}
}

// finish has the agent end a turn, and returns its card.
func (s *scene) finish() question.Question {
	s.T.Helper()
	message := "Shall I go on with " + s.word("part") + "?"
	s.Finish(message)
	return s.card(question.KindTurn, message)
}

// card waits for the one open card of a kind that holds the text, and checks that it offers what the agent declares.
func (s *scene) card(kind question.Kind, text string) question.Question {
	s.T.Helper()
	q := s.cards(kind, text, 1)[0]
	if answerable := len(q.Can) > 0; answerable != (s.agent.level(kind) == Answered) || q.Agent.Dir != s.Project {
		s.T.Fatalf("a %s is declared %s in %s, and its card is %+v", kind, s.agent.level(kind), s.Project, q)
	}
	return q
}

func (s *scene) cards(kind question.Kind, text string, n int) (found []question.Question) {
	s.T.Helper()
	rig.Eventually(s.T, func() error {
		open := s.open()
		found = slices.DeleteFunc(slices.Clone(open), func(q question.Question) bool {
			return q.Kind != kind || !strings.Contains(q.Question+q.Detail, text)
		})
		if len(found) != n {
			return fmt.Errorf("want %d open of kind %s with %q among %+v", n, kind, text, open)
		}
		return nil
	})
	return found
}

// open returns the open questions, turns too.
func (s *scene) open() (questions []question.Question) {
	s.T.Helper()
	for q, err := range s.Client.Find(s.T.Context(), client.Filter{States: []question.State{question.Open}, Turns: true}) {
		if err != nil {
			s.T.Fatal(err)
		}
		questions = append(questions, q)
	}
	return questions
}

func (s *scene) try(q question.Question, reply question.Reply) error {
	reply.SawAll, reply.By = true, "test"
	_, err := s.Client.Answer(s.T.Context(), q.ID, reply)
	return err
}

func (s *scene) answer(q question.Question, reply question.Reply) {
	s.T.Helper()
	if err := s.try(q, reply); err != nil {
		s.T.Fatal(err)
	}
}

func option(i int) question.Reply { return question.Reply{Options: []int{i}} }

// awaitHeard waits until the model has had a text, which it must not have again.
func (s *scene) awaitHeard(text string) {
	s.T.Helper()
	s.await("the model to hear "+text, func() bool { return s.program.Heard(text) > 0 })
	s.wantHeard(text, 1)
	s.heard = append(s.heard, text)
}

func (s *scene) neverHeard(text string) {
	s.T.Helper()
	s.wantHeard(text, 0)
	s.unheard = append(s.unheard, text)
}

func (s *scene) wantHeard(text string, want int) {
	s.T.Helper()
	if got := s.program.Heard(text); got != want {
		s.T.Errorf("the model heard %q %d times, want %d", text, got, want)
	}
}

func (s *scene) await(what string, done func() bool) {
	s.T.Helper()
	rig.Eventually(s.T, func() error {
		if !done() {
			return fmt.Errorf("still waiting for %s", what)
		}
		return nil
	})
}

// settled waits until nobody has to act on a question. An erased turn comes back as withdrawn.
func (s *scene) settled(q question.Question) question.Question {
	s.T.Helper()
	rig.Eventually(s.T, func() error {
		now, err := s.Client.Get(s.T.Context(), q.ID)
		switch {
		case question.ReasonOf(err) == question.NotFound && q.Kind == question.KindTurn:
			q.State = question.Withdrawn
			return nil
		case err == nil && now.State.Waiting():
			return fmt.Errorf("%q is still %s (%s)", q.Question, now.State, now.Note.Text)
		case err == nil:
			q = now
		}
		return err
	})
	return q
}

// killAfterMark kills Beckon as soon as it has marked the answer, and starts it again.
func (s *scene) killAfterMark(q question.Question) {
	s.T.Helper()
	for giveUp := time.Now().Add(rig.Patience); q.SentAt.IsZero(); {
		var err error
		if q, err = s.Client.Get(s.T.Context(), q.ID); err != nil || time.Now().After(giveUp) {
			s.T.Fatalf("the answer was not marked: %+v, %v", q, err)
		}
	}
	s.restart()
}

func (s *scene) restart() {
	s.T.Helper()
	s.Daemon.Kill()
	s.Serve()
}

// listed returns the agent's row in the list of agents, which is empty if it has none.
func (s *scene) listed(agent question.Agent) question.AgentStatus {
	s.T.Helper()
	rows, err := s.Client.Agents(s.T.Context())
	if err != nil {
		s.T.Fatal(err)
	}
	if i := slices.IndexFunc(rows, func(row question.AgentStatus) bool { return row.Session == agent.Session }); i >= 0 {
		return rows[i]
	}
	return question.AgentStatus{}
}

func (s *scene) awaitListed(agent question.Agent, want question.AgentState) {
	s.T.Helper()
	s.await(fmt.Sprintf("the agent to be listed as %q", want), func() bool { return s.listed(agent).State == want })
}
