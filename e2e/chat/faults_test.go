package chat_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/question"
)

func TestACardOlderThanACrashAnswersItsOwnQuestion(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		old := s.ask(asking(multiple("Which languages?", "Python", "Go", "Rust")))
		card := s.room.AwaitCard("Which languages?")
		s.Tick(owner, card, "Python")
		s.drain(standin.Direct)
		s.kill()
		s.serve()

		s.raise(asking(prompt("Something newer?", "Python", "Go", "Rust")))
		s.room.AwaitCard("Something newer?")
		s.Tick(owner, card, "Rust")
		s.Submit(owner, card)
		old.got(chose("Python", "Rust"))
		s.room.AwaitSettled(card, saysDelivered)
		s.AwaitOpen(1)
		s.said(1, "Which languages?")
	})
}

func TestRepliesSentWhileBeckonWasDownAreDeliveredOnce(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		name := s.raise(asking(prompt("Which name?"), prompt("Which port?")))
		card := s.room.AwaitCard("Which name?")
		s.drain(standin.Direct)
		s.kill()
		s.Say(standin.Typed{Quote: &card, Text: "orders"})
		s.serve()
		if got := s.AwaitState(name.ID, question.Answered).Answer.Custom; got != "orders" {
			t.Errorf("the name is %q, want orders", got)
		}

		s.room.AwaitCard("Which port?")
		s.drain(standin.Direct)
		s.kill()
		s.Say(standin.Typed{Text: "8080"})
		s.serve()
		s.AwaitOpen(0)
		if got := s.Questions()[1].Answer.Custom; got != "8080" {
			t.Errorf("the port is %q, want 8080", got)
		}
	})
}

func TestADroppedConnectionIsMended(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		agent := s.ask(asking(prompt("Which name?")))
		card := s.room.AwaitCard("Which name?")
		s.drain(standin.Direct)
		s.Drop()
		s.Say(standin.Typed{Quote: &card, Text: "orders"})
		agent.got(wrote("orders"))
	})
}

func TestARefusedSendIsTriedAgainWhenThePlatformSays(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		s.room.FailNext(standin.TryAgain)
		q := s.raise(asking(prompt("Ship it?", "Yes")))
		if waited := s.room.AwaitCard("Ship it?").At.Sub(q.AskedAt); waited < time.Second {
			t.Errorf("sent again after %v, before the second that the platform asked for", waited)
		}
		s.drain(standin.Direct)
		s.said(1, "Ship it?")
	})
}

func TestAPermanentFailureShowsInStatusAndTheQuestionWaits(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		s.room.FailNext(standin.Permanent)
		s.raise(asking(prompt("Ship it?", "Yes")))
		s.awaitHealth(`"ok":false`, `"fix"`)
		s.AwaitOpen(1)
	})
}

func TestEveryCopyOfACardWorksAndSettles(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		s.room.FailNext(standin.NoResponse)
		agent := s.ask(asking(prompt("Ship it?", "Yes", "No")))
		unknown := s.room.AwaitCard("Ship it?")
		s.drain(standin.Direct)
		s.Choose(owner, unknown, "Yes")
		agent.got(chose("Yes"))
		s.room.AwaitSettled(unknown, saysDelivered)
		s.room.Await("every copy to settle", func() bool { return !anyLive(s.room) })
	})
}

func TestASecondBeckonOnTheBotSettlesNothing(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		q := s.raise(asking(prompt("Ship it?", "Yes")))
		card := s.room.AwaitCard("Ship it?")
		s.drain(standin.Direct)
		s.kill() // so that the platform's choice of connection is certain

		other := newScene(t, s.Chat).start(standin.Settings{})
		theirs := other.raise(asking(prompt("Drop the table?", "Yes")))
		s.room.AwaitCard("Drop the table?")
		s.refused(s.Choose(owner, card, "Yes"), saysRival)
		other.drain(standin.Direct) // or Telegram offers the click again, to the Beckon that it was meant for
		other.AwaitState(theirs.ID, question.Open)
		other.kill()
		s.serve()
		s.AwaitState(q.ID, question.Open)
	})
}

func TestTheFirstAnswerShowsInEveryChat(t *testing.T) {
	t.Parallel()
	scenes := allChats(t)
	for _, winner := range scenes {
		text := "Asked for " + winner.Name()
		agent := winner.ask(asking(prompt(text, "Red", "Blue")))
		var cards []standin.Message
		for _, s := range scenes {
			cards = append(cards, s.room.AwaitCard(text))
		}
		winner.Choose(owner, winner.room.AwaitCard(text), "Blue")
		agent.got(chose("Blue"))
		for i, s := range scenes {
			s.room.AwaitSettled(cards[i], "Blue", saysDelivered)
			s.refused(s.Choose(owner, cards[i], "Red"), saysTooLate)
		}
	}
}

func TestOneChatsOutageDelaysNoOther(t *testing.T) {
	t.Parallel()
	for i, p := range platforms {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			scenes := allChats(t)
			down := scenes[i]
			end := standin.Outage(down.Chat)
			agent := down.ask(asking(prompt("Ship it?", "Yes")))
			for _, s := range scenes {
				if s.Name() != down.Name() {
					s.room.AwaitCard("Ship it?")
				}
			}
			down.awaitHealth(`"ok":false`)
			end()
			down.room.AwaitConnections(1)
			down.Choose(owner, down.room.AwaitCard("Ship it?"), "Yes")
			agent.got(chose("Yes"))
		})
	}
}

func TestAReplyThatGivesNoVerdictIsNoSuccess(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		s.room.FailNext(standin.NoVerdict)
		agent := s.ask(asking(prompt("Ship it?", "Yes")))
		s.Choose(owner, s.room.AwaitCard("Ship it?"), "Yes")
		agent.got(chose("Yes"))
	})
}

// The daemon is not told of a break, so this waits out each platform's own check.
func TestASilentBreakIsMendedWithinAMinute(t *testing.T) {
	rig.Long(t)
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		agent := s.ask(asking(prompt("Which name?", "orders")))
		card := s.room.AwaitCard("Which name?")
		s.drain(standin.Direct)
		s.room.Silence()
		broke, dials := time.Now(), s.room.Dials()
		s.room.Await("a new connection", func() bool { return s.room.Dials() > dials })
		s.Choose(owner, card, "orders")
		agent.got(chose("orders"))
		s.room.AwaitSettled(card, saysDelivered)
		if took := time.Since(broke); took > time.Minute {
			t.Errorf("it worked again after %v", took)
		}
	})
}

func TestACardFollowsSoonAfterAGatewayFailure(t *testing.T) {
	rig.Long(t)
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		s.drain(standin.Direct)
		end, before := s.room.FailAll(http.StatusBadGateway), len(s.room.Requests())
		s.raise(asking(prompt("Ship it?", "Yes")))
		s.room.Await("several attempts", func() bool { return len(s.room.Requests()) >= before+6 })
		end()
		ended := time.Now()
		if waited := s.room.AwaitCard("Ship it?").At.Sub(ended); waited > 15*time.Second {
			t.Errorf("the card came %v after the outage", waited)
		}
	})
}
