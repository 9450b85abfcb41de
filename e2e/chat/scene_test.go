// Package chat_test is the conformance suite: the same scenarios against every chat,
// through the real binary. The platforms are stand-ins, but for ntfy, whose real server takes part in some.
// A new chat gets all of it by adding its stand-in to platforms.
package chat_test

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/feishu"
	"github.com/beckon/beckon/e2e/internal/standin/slack"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
	"github.com/beckon/beckon/question"
)

type platform struct {
	name string
	new  func(testing.TB) standin.Chat
}

// alsoIn holds, by the test's name, the chats that can take part in only some scenarios.
var alsoIn = map[string][]platform{}

var platforms = []platform{
	{"feishu", func(t testing.TB) standin.Chat { return feishu.New(t) }},
	{"slack", func(t testing.TB) standin.Chat { return slack.New(t) }},
	{"telegram", func(t testing.TB) standin.Chat { return telegram.New(t) }},
}

const (
	owner    = standin.Owner
	teammate = standin.Teammate
	guest    = standin.Guest
)

// Words that cards and refusals use.
const (
	saysDelivered   = "Delivered"
	saysUnconfirmed = "Unconfirmed"
	saysExpired     = "Expired"
	saysWithdrawn   = "Withdrawn"
	saysStatus      = "Beckon is running"
	saysTooLate     = "Already answered"
	saysEmpty       = "Choose an option"
	saysNotAllowed  = "You may not answer"
	saysQuote       = "quote the card"
	saysRival       = "another program"
)

func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "12"); err != nil { // these tests mostly wait out a chat's pace
		panic(err)
	}
	rig.Main(m)
}

// scene is a machine whose Beckon talks to a chat.
type scene struct {
	*rig.Machine
	standin.Chat
	room *standin.Room
}

// inEachChat runs a scenario against every platform, on a machine whose Beckon has not started.
func inEachChat(t *testing.T, scenario func(*testing.T, scene)) {
	t.Parallel()
	for _, p := range slices.Concat(platforms, alsoIn[t.Name()]) {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			scenario(t, newScene(t, p.new(t)))
		})
	}
}

func newScene(t testing.TB, c standin.Chat) scene { return scene{rig.NewMachine(t), c, c.Room()} }

// start runs Beckon with the chat, after any lines of configuration.
func (s scene) start(settings standin.Settings, toml ...string) scene {
	s.T.Helper()
	s.Configure(strings.Join(toml, "\n") + standin.Config(s.Chat, settings))
	s.serve()
	return s
}

func (s scene) serve() {
	s.T.Helper()
	s.Serve()
	s.room.AwaitConnections(1)
}

func (s scene) kill() {
	s.T.Helper()
	s.Daemon.Kill()
	s.room.ForgiveRates() // the next daemon does not know this one's pace
	s.room.AwaitConnections(0)
}

// allChats starts one Beckon with every chat.
func allChats(t testing.TB, toml ...string) (scenes []scene) {
	m := rig.NewMachine(t)
	for _, p := range platforms {
		c := p.new(t)
		scenes, toml = append(scenes, scene{m, c, c.Room()}), append(toml, standin.Config(c, standin.Settings{}))
	}
	m.Configure(strings.Join(toml, "\n"))
	m.Serve()
	for _, s := range scenes {
		s.room.AwaitConnections(1)
	}
	return scenes
}

// drain has the bot answer a command, so that it has dealt with what came before, and no later daemon gets that again.
func (s scene) drain(in standin.Place) {
	s.T.Helper()
	if c, takesNoCommands := s.Chat.(interface{ Drain() }); takesNoCommands {
		c.Drain()
		return
	}
	before := len(s.room.Messages(saysStatus))
	s.Chat.Command(owner, in, "status")
	s.room.Await("a reply to the status command", func() bool { return len(s.room.Messages(saysStatus)) > before })
	if c, repeats := s.Chat.(interface{ AwaitConfirmed() }); repeats {
		c.AwaitConfirmed()
	}
}

func prompt(text string, labels ...string) question.Prompt {
	p := question.Prompt{Question: text}
	for _, label := range labels {
		p.Options = append(p.Options, question.Option{Label: label})
	}
	return p
}

func multiple(text string, labels ...string) question.Prompt {
	p := prompt(text, labels...)
	p.MultiSelect = true
	return p
}

// asking returns an ask by an agent of its own.
func asking(prompts ...question.Prompt) question.Ask {
	return question.Ask{Key: "ask", Agent: question.Agent{Kind: "script", Session: rand.Text(), Dir: "/code/api"}, Prompts: prompts}
}

func approval(command string) question.Ask {
	ask := asking(question.Prompt{Question: "Run this command?", Detail: command})
	ask.Kind = question.KindApproval
	return ask
}

// call is an agent that waits for its answers.
type call struct {
	t         testing.TB
	cancel    context.CancelFunc
	done      chan struct{}
	returned  time.Time
	questions []question.Question
	err       error
}

func (s scene) ask(ask question.Ask) *call {
	ctx, cancel := context.WithCancel(s.T.Context())
	c := &call{t: s.T, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.questions, c.err = s.Client.Await(ctx, ask)
		if c.returned = time.Now(); c.err == nil {
			c.err = s.Client.Report(ctx, question.Report{Ask: c.questions[0].Ask, State: question.Delivered})
		}
	}()
	return c
}

func (c *call) wait() []question.Question {
	c.t.Helper()
	select {
	case <-c.done:
	case <-time.After(rig.Patience):
		c.t.Fatal("the agent is still waiting")
	}
	if c.err != nil {
		c.t.Fatal(c.err)
	}
	return c.questions
}

func chose(labels ...string) *question.Answer { return &question.Answer{Selected: labels} }
func wrote(text string) *question.Answer      { return &question.Answer{Custom: text} }

// got waits for the agent's answers, and compares them.
func (c *call) got(want ...*question.Answer) {
	c.t.Helper()
	var answers []*question.Answer
	for _, q := range c.wait() {
		answers = append(answers, q.Answer)
	}
	if diff := cmp.Diff(want, answers, cmpopts.IgnoreFields(question.Answer{}, "Options", "By", "ByName")); diff != "" {
		c.t.Fatalf("the agent's answers (-want +got):\n%s", diff)
	}
}

// raise opens an ask as a source would. The test then reports what the agent did.
func (s scene) raise(ask question.Ask) question.Question {
	s.T.Helper()
	ask.Source = "test"
	questions, err := s.Client.Raise(s.T.Context(), ask)
	if err != nil {
		s.T.Fatal(err)
	}
	return questions[0]
}

func (s scene) report(r question.Report) {
	s.T.Helper()
	if err := s.Client.Report(s.T.Context(), r); err != nil {
		s.T.Fatal(err)
	}
}

// refused checks what a person is told of a click.
func (s scene) refused(toast standin.Toast, want string) {
	s.T.Helper()
	if got := toast(); !strings.Contains(got, want) {
		s.T.Fatalf("the click got %q, want a refusal with %q", got, want)
	}
}

// said checks how many of the bot's messages show a text.
func (s scene) said(times int, text string) {
	s.T.Helper()
	if got := len(s.room.Messages(text)); got != times {
		s.T.Fatalf("%s has %d messages with %q, want %d:\n%s", s.Name(), got, text, times, s.room)
	}
}

// awaitHealth waits until `beckon status` shows all of the texts.
func (s scene) awaitHealth(texts ...string) {
	s.T.Helper()
	rig.Eventually(s.T, func() error {
		if status := (standin.Message{Text: s.Start("status", "--json").Wait().Stdout}); !status.Says(texts...) {
			return fmt.Errorf("status lacks %q:\n%s", texts, status.Text)
		}
		return nil
	})
}
