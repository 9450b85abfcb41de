//go:build agents

// Package turns_test walks away from several real agents at once. The models and Telegram are stand-ins.
package turns_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
	"github.com/beckon/beckon/question"
)

func TestMain(m *testing.M) { rig.Main(m) }

// desk is a machine with Claude Code, Codex and a chat set up.
type desk struct {
	*rig.Machine
	chat        standin.Chat
	room        *standin.Room
	tmux        *rig.Tmux
	claude      *rig.Claude
	claudeModel *model.Hosts
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{Machine: rig.NewMachine(t), chat: telegram.New(t), claudeModel: model.NewHosts(t)}
	d.room, d.claude, d.tmux = d.chat.Room(), d.Claude(d.claudeModel.URL), d.Tmux()
	d.room.ForgiveRates()
	d.Configure(standin.Config(d.chat, standin.Settings{}))
	d.Run("setup", "claude", "--yes")
	d.Serve()
	d.room.AwaitConnections(1)
	return d
}

// wantMessages checks how many messages the chat has had, once the bot has dealt with all that came before.
func (d *desk) wantMessages(n int) {
	d.T.Helper()
	d.chat.Command(standin.Owner, standin.Direct, "status")
	d.room.AwaitMessage("Beckon is running")
	if got := len(d.room.Messages()) - 1; got != n {
		d.T.Fatalf("the chat has had %d messages, want %d:\n%s", got, n, d.room)
	}
}

func TestFiveAgentsStopInFiveWays(t *testing.T) {
	d := newDesk(t)
	codexModel := model.NewResponses(t)
	codex := d.Codex("0.177.3", codexModel.URL, "")
	d.Run("setup", "codex", "--yes")
	codex.StartServer()
	d.Run("away")

	withClaude := func(scene string, step model.HostStep) func() {
		return func() {
			d.claudeModel.Scene(scene, step)
			d.claude.Open(d.tmux, "--permission-mode", "default").Submit("play " + scene)
		}
	}
	withCodex := func(prompt string, step model.Step, args ...string) func() {
		return func() {
			codexModel.On(prompt, step)
			codex.Open(d.tmux, args...).Submit(prompt)
		}
	}
	stops := []struct {
		start func()
		says  []string
		reply string // typed, but for Continue
		heard func(text string) int
	}{
		{withClaude("parser", model.HostStep{Text: "The parser is fixed."}),
			[]string{"Claude Code", "Finished", "The parser is fixed."}, "Now mend its tests", d.claudeModel.Heard},
		{withCodex("Merge the migrations.", model.Finish("Should I drop 0042 or renumber it?")),
			[]string{"Codex", "Finished", "Should I drop 0042 or renumber it?"}, "Renumber it to 0043", codexModel.Heard},
		{withClaude("cache", model.HostStep{Status: http.StatusInternalServerError, Text: "Out of order"}),
			[]string{"Claude Code", "Failed", "Out of order"}, question.Continue, d.claudeModel.Heard},
		{withCodex("Add a cache.", model.Fail("The model is away")),
			[]string{"Codex", "Failed", "The model is away"}, "Try once more", codexModel.Heard},
		{withCodex("Ship it.", model.Escalate("touch shipped", "", "May I?"), "--no-daemon"),
			[]string{"Codex", "touch shipped", "terminal"}, "", nil},
	}

	cards := make([]standin.Message, len(stops))
	for i, stop := range stops {
		stop.start()
		if cards[i] = d.room.AwaitMessage(stop.says...); stop.reply == "" && len(cards[i].Options) > 0 {
			t.Errorf("a dialog that only its terminal can answer has the card %s", cards[i])
		}
	}
	d.wantMessages(len(stops))
	d.AwaitAgents(question.AgentIdle, question.AgentIdle, question.AgentFailed, question.AgentFailed, question.AgentWaiting)

	for i, stop := range stops[:4] {
		if stop.reply == question.Continue {
			d.chat.Choose(standin.Owner, cards[i], stop.reply)
		} else {
			d.chat.Say(standin.Typed{Quote: &cards[i], Text: stop.reply})
		}
		t.Log(d.room.AwaitSettled(cards[i], "Delivered").Text)
	}
	d.AwaitAgents(question.AgentIdle, question.AgentIdle, question.AgentIdle, question.AgentIdle, question.AgentWaiting)
	for _, stop := range stops[:4] {
		if n := stop.heard(stop.reply); n != 1 {
			t.Errorf("its model had %q %d times", stop.reply, n)
		}
	}
	t.Log(cards[4].Text)
}

func TestAPersonAtTheDeskGetsNoMessage(t *testing.T) {
	d := newDesk(t)
	pane := d.claude.Open(d.tmux, "--permission-mode", "default")
	for i := range 20 {
		prompt := fmt.Sprintf("Step %02d", i)
		pane.Submit(prompt)
		d.AwaitTurn(prompt)
	}
	d.wantMessages(0)
	if listed := strings.TrimSpace(d.Run("list", "--all", "--json")); listed != "[]" {
		t.Errorf("a program that knows no turns is given %s", listed)
	}
	d.Run("away")
	d.room.AwaitCard("Step 19")
}
