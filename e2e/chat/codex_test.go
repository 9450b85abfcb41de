//go:build agents

package chat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
)

func TestARealCodexIsAnsweredFromEachChat(t *testing.T) {
	scenes := allChats(t, "[notify]", `grace = "0s"`)
	llm := model.NewResponses(t)
	codex := scenes[0].Codex("0.177.3", llm.URL, "")
	codex.StartServer()
	codex.Open(scenes[0].Tmux()).Submit("Set up")
	thread := llm.Thread("Set up")
	heardOnce := func(text string) {
		rig.Eventually(t, func() error {
			if heard := thread.Heard(); strings.Count(strings.Join(heard, "\n"), text) != 1 {
				return fmt.Errorf("the model has heard %q, want %q once", heard, text)
			}
			return nil
		})
	}

	for _, winner := range scenes {
		text, label := fmt.Sprintf("Which colour for %s?", winner.Name()), winner.Name()+" blue"
		thread.Ask(codexui.Question{Title: text, Options: []string{"red", label}})
		var cards []standin.Message
		for _, s := range scenes {
			cards = append(cards, s.room.AwaitCard(text, "Codex"))
		}
		winner.Choose(owner, winner.room.AwaitCard(text), label)
		for i, s := range scenes {
			s.room.AwaitSettled(cards[i], label, saysDelivered)
		}
		heardOnce(label)
	}

	// Each of these reads as one echo, unless it is spelled out, and runs touch as well.
	for spelled, command := range map[string]string{"⟨CR⟩": "echo a: \\\r\ntouch x", "⟨U+200D⟩": "echo a \u200d# ; touch x"} {
		call := thread.Escalate(command, "", "May I echo?")
		for _, s := range scenes {
			s.room.AwaitCard(spelled, "touch x")
		}
		scenes[0].Choose(owner, scenes[0].room.AwaitCard(spelled), "Deny")
		thread.AwaitOutput(call)
	}

	// Its finished turn is continued from each chat in turn.
	scenes[0].Run("away")
	for _, s := range scenes {
		message, prompt := fmt.Sprintf("Shall %s go on?", s.Name()), "Go on, says "+s.Name()
		thread.Finish("That is done.\n\n" + message)
		card := s.room.AwaitCard("Finished", message)
		s.Say(standin.Typed{Quote: &card, Text: prompt})
		s.room.AwaitSettled(card, prompt, saysDelivered)
		heardOnce(prompt)
	}
}
