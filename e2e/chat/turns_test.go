package chat_test

import (
	"testing"

	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/question"
)

func stopped(p question.Prompt) question.Ask {
	ask := asking(p)
	ask.Kind = question.KindTurn
	return ask
}

func TestStoppedAgentsAreListedOnLeavingAndContinued(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		s.room.ForgiveRates()
		finished := s.raise(stopped(question.Finished("I added the table.\n\nDrop 0042?")))
		failed := s.raise(stopped(question.FailedWith("Overloaded")))
		s.Chat.Command(owner, standin.Direct, "agents")
		s.room.AwaitMessage("2 agents are running", finished.Agent.ID(), "Idle", failed.Agent.ID(), "Failed")
		s.said(1, "")

		s.Run("away")
		list := s.room.AwaitCard("2 agents have stopped")
		s.Choose(owner, list, list.Options[0])
		card := s.room.AwaitCard("I added the table.")
		s.Say(standin.Typed{Quote: &card, Text: "Renumber it"})
		if got := s.AwaitState(finished.ID, question.Answered).Answer.Custom; got != "Renumber it" {
			t.Errorf("the next prompt is %q", got)
		}

		s.Choose(owner, list, list.Options[1])
		card = s.room.AwaitCard("Overloaded", "Continue")
		s.report(question.Report{ID: failed.ID, State: question.Withdrawn})
		s.room.AwaitSettled(card, "No longer waiting")
		s.Say(standin.Typed{Quote: &card, Text: "Try the other model"})
		s.room.AwaitMessage("did not reach the agent", "Try the other model")
	})
}
