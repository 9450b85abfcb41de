//go:build agents

package desk_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
	"github.com/beckon/beckon/question"
)

const idle = 3 * time.Second

func withChat(t testing.TB) (*rig.Machine, standin.Chat) {
	m, chat := rig.NewMachine(t), telegram.New(t)
	m.Configure(fmt.Sprintf("[notify]\nidle = %q\ngrace = \"1h\"\n", idle) + standin.Config(chat, standin.Settings{}))
	return m, chat
}

// keepTyping presses a key now and then, until the function that it returns is called. That returns when the last was pressed.
func (d *desk) keepTyping() (stop func() time.Time) {
	done, last := make(chan struct{}), make(chan time.Time, 1)
	go func() {
		for {
			at := time.Now()
			_ = d.Command("tmux", "-N", "-S", d.screen.Tmux.Socket, "send-keys", "-t", d.screen.ID, "C-u").Run() // a miss shows as an early card
			select {
			case <-time.After(200 * time.Millisecond):
				continue
			case <-done:
			case <-d.T.Context().Done():
			}
			last <- at
			return
		}
	}()
	return func() time.Time {
		close(done)
		return <-last
	}
}

func TestAFinishedTurnGoesToChatOnceThePersonHasLeft(t *testing.T) {
	t.Parallel()
	m, chat := withChat(t)
	llm := model.NewHosts(t)
	claude := m.Claude(llm.URL)
	m.Run("setup", "claude", "--yes")
	d := sitDown(m.Serve())
	agent := claude.Open(d.tmux)

	stop := d.keepTyping()
	llm.Scene("migrate", model.HostStep{Text: "Should I drop 0042?"})
	agent.Submit("play migrate")
	awaitEqual(t, "1 idle\n", func() string { return d.Run("status", "--short") })
	<-time.After(idle + time.Second) // the prompt itself was input, and only time shows that the keys are too
	lastKey := stop()
	card := chat.Room().AwaitCard("Should I drop 0042?", agent.Show("#S:#I.#P"))
	if after := card.At.Sub(lastKey); after < idle {
		t.Errorf("the card came %v after the last key", after)
	}

	// Neither a reply from chat nor keys that a program sends are the person's.
	llm.Scene("renumber", model.HostStep{Text: "Renumbered."})
	d.shell.Submit("echo pasted")
	chat.Say(standin.Typed{By: standin.Owner, Text: "play renumber", Quote: &card})
	chat.Room().AwaitCard("Renumbered.")
	d.shell.Submit("echo again")
	if got := presence(m); got != "idle" {
		t.Errorf("after a paste and a reply, the person is %s", got)
	}

	stop = d.keepTyping()
	awaitPresence(m, "here")
	stop()
	d.Run("jump")
	d.awaitShowing(agent)

	var agents []question.AgentStatus
	if err := json.Unmarshal([]byte(d.Run("agents", "--json")), &agents); err != nil || len(agents) != 1 {
		t.Fatalf("the agents are %+v: %v", agents, err)
	}
	llm.Scene("push", model.HostStep{Text: "Pushed."})
	d.Run("tell", agents[0].ID, "play push")
	d.AwaitState(agents[0].Question, question.Delivered)
	agent.Await("Pushed.") // Claude Code has the prompt a moment before its model does
	if n := llm.Heard("play push"); n != 1 {
		t.Errorf("the model got the prompt %d times", n)
	}
}

// BenchmarkLeaving times how long after `idle` has passed a waiting turn reaches chat.
func BenchmarkLeaving(b *testing.B) {
	m, chat := withChat(b)
	d := sitDown(m.Serve())
	var late measure.Latencies
	for round := 0; b.Loop(); round++ {
		stop := d.keepTyping()
		awaitPresence(m, "here")
		text := fmt.Sprintf("Round %d is done.", round)
		_, err := m.Client.Raise(b.Context(), question.Ask{
			Agent: question.Agent{Kind: "claude", Session: "s"}, Key: text, Source: "test", Kind: question.KindTurn,
			Prompts: []question.Prompt{question.Finished(text)},
		})
		if err != nil {
			b.Fatal(err)
		}
		<-time.After(time.Duration(round%5) * 230 * time.Millisecond) // tmux counts whole seconds, so the key must fall anywhere in one
		due := stop().Add(idle)
		late = append(late, chat.Room().AwaitCard(text).At.Sub(due))
	}
	late.Report(b, "late")
}
