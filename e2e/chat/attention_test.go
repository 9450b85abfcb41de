package chat_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/question"
)

func onScreen(text string) question.Ask {
	ask := asking(prompt(text, "Yes", "No"))
	ask.OnScreen = true
	return ask
}

func TestAPromptAnsweredWithinTheGraceSendsNothing(t *testing.T) {
	t.Parallel()
	scenes := allChats(t, "[notify]", `grace = "5s"`)
	quick := scenes[0].raise(onScreen("Answered at the desk?"))
	scenes[0].report(question.Report{ID: quick.ID, State: question.Elsewhere, Answer: chose("Yes")})
	left := scenes[0].raise(onScreen("Left alone?"))
	for _, s := range scenes {
		if waited := s.room.AwaitCard("Left alone?").At.Sub(left.AskedAt); waited < 5*time.Second {
			t.Errorf("%s buzzed after %v", s.Name(), waited)
		}
		s.said(1, "")
	}
}

func TestAwayEndsTheWaitAndSurvivesARestart(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{}, "[notify]", `grace = "1h"`)
		s.raise(onScreen("Waiting already?"))
		s.raise(asking(prompt("Shown nowhere else?", "Yes")))
		s.room.AwaitCard("Shown nowhere else?")
		s.said(0, "Waiting already?")

		s.Chat.Command(owner, standin.Direct, "away")
		s.room.AwaitCard("Waiting already?")
		s.kill()
		s.serve()
		s.raise(onScreen("After the restart?"))
		s.room.AwaitCard("After the restart?")
		s.Chat.Command(owner, standin.Direct, "back")
		s.awaitHealth(`"away":false`)
	})
}

// The daemon sleeps through the reminder's time, so that the test need not race it.
func TestOneReminderListsWhatIsStillOpen(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		s.room.ForgiveRates()
		var open []string
		for i := range 8 {
			text := fmt.Sprintf("Task %c?", 'A'+i)
			q := s.raise(asking(prompt(text, "Yes")))
			card := s.room.AwaitCard(text)
			if open = append(open, text); i%3 == 0 {
				s.Choose(owner, card, "Yes")
				s.AwaitState(q.ID, question.Answered)
				open = open[:len(open)-1]
			}
		}
		s.drain(standin.Direct)
		s.Stop()
		s.room.AwaitConnections(0)
		s.start(standin.Settings{}, "[notify]", `remind = ["1ms", "2ms"]`)

		reminder := s.room.AwaitCard(open...)
		inOrder := slices.IsSortedFunc(open, func(a, b string) int { return strings.Index(reminder.Text, a) - strings.Index(reminder.Text, b) })
		if len(reminder.Options) != 5 || !inOrder {
			t.Errorf("want the five open questions, oldest first: %v", reminder)
		}
		s.drain(standin.Direct)
		s.said(2, open[0])

		s.Choose(owner, reminder, reminder.Options[0])
		s.room.Await("the oldest card again", func() bool { return len(s.room.Messages(open[0])) == 3 })
		s.Choose(owner, s.room.AwaitCard(open[0]), "Yes")
		s.AwaitOpen(4)
	})
}

func TestARouteSendsQuestionsToTheTeamAndKeepsApprovalsWithTheOwner(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{}, fmt.Sprintf(`
[[route]]
dir = "/code/private"
to = []
[[route]]
dir = "/code/api"
kinds = ["question"]
to = ["%[1]s:%[2]s"]
allow = ["%[1]s:%[3]s"]`, s.Name(), s.PlaceID(standin.Group), s.UserID(teammate)))
		private := asking(prompt("Kept out of chat?", "Yes"))
		private.Agent.Dir = "/code/private/keys"
		s.raise(private)
		agent := s.ask(asking(prompt("Which name?", "orders")))
		s.raise(approval("make deploy"))

		name, deploy := s.room.AwaitCard("Which name?"), s.room.AwaitCard("make deploy")
		if name.In != standin.Group || deploy.In != standin.Direct {
			t.Errorf("want the question in the group and the approval with its owner:\n%s", s.room)
		}
		s.refused(s.Choose(teammate, deploy, "Allow"), saysNotAllowed)
		s.Choose(teammate, name, "orders")
		agent.got(chose("orders"))
		s.Chat.Command(owner, standin.Direct, "list")
		s.drain(standin.Direct)
		s.said(0, "Kept out of chat?")
	})
}

func TestKindsHoldForACardThatWasAlreadySent(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		s.raise(approval("make deploy"))
		card := s.room.AwaitCard("make deploy")
		s.drain(standin.Direct)
		s.kill()
		s.start(standin.Settings{Extra: `kinds = ["question"]`})

		s.Choose(owner, card, "Allow")()
		s.raise(approval("make clean"))
		s.raise(asking(prompt("Which name?")))
		s.room.AwaitCard("Which name?")
		s.AwaitOpen(3)
		s.said(0, "make clean")
	})
}
