package chat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/slack"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
	"github.com/beckon/beckon/question"
)

// What only some platforms can do, or have done to them.

func TestSlackTakesTextFromTheCardsField(t *testing.T) {
	t.Parallel()
	server := slack.New(t)
	s := newScene(t, server).start(standin.Settings{})
	agent := s.ask(asking(prompt("Which database?", "SQLite", "Postgres")))
	server.Write(owner, s.room.AwaitCard("Which database?"), "2", standin.IsSubmit)
	agent.got(wrote("2"))

	agent = s.ask(approval("rm -rf build"))
	server.Write(owner, s.room.AwaitCard("rm -rf build"), "keep <the> cache", standin.IsOption("Deny"))
	agent.got(&question.Answer{Selected: []string{"Deny"}, Custom: "keep <the> cache"})
}

func TestSlackRefreshesItsConnection(t *testing.T) {
	t.Parallel()
	server := slack.New(t)
	s := newScene(t, server).start(standin.Settings{})
	agent := s.ask(asking(prompt("Ship it?", "Yes")))
	card := s.room.AwaitCard("Ship it?")
	server.Refresh()
	s.Choose(owner, card, "Yes")
	agent.got(chose("Yes"))
	s.awaitHealth(`"name":"slack","ok":true`) // its own old connection is no rival
}

func TestSlackFindsAMissedReplyUnderPagesOfChatter(t *testing.T) {
	t.Parallel()
	s := newScene(t, slack.New(t)).start(standin.Settings{In: standin.Group})
	agent := s.ask(asking(prompt("Which name?")))
	card := s.room.AwaitCard("Which name?")
	s.drain(standin.Group)
	s.kill()
	s.Say(standin.Typed{Quote: &card, Text: "orders"})
	for i := range 40 {
		s.Say(standin.Typed{By: teammate, In: standin.Group, Text: fmt.Sprint("chatter ", i)})
	}
	s.serve()
	agent.got(wrote("orders"))
}

func TestASecondConnectionIsReported(t *testing.T) {
	inEachPairing(t, func(t *testing.T, p pairing) {
		p.start(standin.Settings{})
		other := newScene(t, p.Chat)
		other.Configure(standin.Config(p.Chat, standin.Settings{}))
		other.Serve()
		if p.Name() == "slack" { // it tells the newcomer; Telegram tells the one that it cuts off
			other.awaitHealth("2 connections")
		} else {
			p.awaitHealth("another program")
		}
	})
}

func TestARevokedTokenIsReportedAndNeverLogged(t *testing.T) {
	inEachPairing(t, func(t *testing.T, p pairing) {
		p.start(standin.Settings{})
		end := standin.Outage(p.Chat)
		p.raise(asking(prompt("A private matter?", "Yes")))
		p.awaitHealth(`"ok":false`)
		p.Chat.(interface{ Revoke(bool) }).Revoke(true)
		end()
		p.awaitHealth("beckon setup " + p.Name())
		told := p.Run("status", "--json") + p.Daemon.Stderr.String()
		for _, secret := range append(p.tokens, "A private matter") {
			if strings.Contains(told, secret) {
				t.Errorf("%q is in the status or the log:\n%s", secret, told)
			}
		}
	})
}

func TestTelegramReportsAWebhook(t *testing.T) {
	t.Parallel()
	server := telegram.New(t)
	s := newScene(t, server).start(standin.Settings{})
	server.SetWebhook(true)
	s.awaitHealth(`"ok":false`, "deleteWebhook")
}

func TestTelegramKeepsAClickMadeDuringARestart(t *testing.T) {
	t.Parallel()
	server := telegram.New(t)
	s := newScene(t, server).start(standin.Settings{})
	q := s.raise(asking(prompt("Ship it?", "Yes", "No")))
	card := s.room.AwaitCard("Ship it?")
	s.kill()
	s.Choose(owner, card, "Yes")
	s.serve()
	s.AwaitState(q.ID, question.Answered)
	rig.Eventually(t, func() error {
		if n := server.Unconfirmed(); n > 0 {
			return fmt.Errorf("%d updates were never confirmed", n)
		}
		return nil
	})
}

func TestTheLanguageIsConfigured(t *testing.T) {
	inEachPairing(t, func(_ *testing.T, p pairing) {
		p.start(standin.Settings{}, `language = "zh"`)
		agent := p.ask(approval("make deploy"))
		card := p.room.AwaitCard("make deploy")
		p.Choose(owner, card, "允许")
		agent.got(chose("Allow"))
		p.room.AwaitSettled(card, "已送达")
	})
}

// Telegram tells a bot nothing of its own messages, so there the lost copy settles when it is used.
func TestSlackSettlesACopyThatNobodyTouches(t *testing.T) {
	t.Parallel()
	s := newScene(t, slack.New(t)).start(standin.Settings{})
	s.room.FailNext(standin.NoResponse)
	agent := s.ask(asking(prompt("Ship it?", "Yes")))
	s.room.Await("two copies", func() bool { return len(s.room.Messages("Ship it?")) == 2 })
	if _, err := s.Client.Answer(t.Context(), s.AwaitOpen(1)[0].ID, question.Reply{Typed: "Yes"}); err != nil {
		t.Fatal(err)
	}
	agent.got(chose("Yes"))
	s.room.Await("every copy to settle", func() bool { return !anyLive(s.room) })
}

func TestTelegramTakesAReplyToALostCopy(t *testing.T) {
	t.Parallel()
	s := newScene(t, telegram.New(t)).start(standin.Settings{})
	s.room.FailNext(standin.NoResponse)
	agent := s.ask(asking(prompt("Which name?")))
	var copies []standin.Message
	s.room.Await("two copies", func() bool { copies = s.room.Messages("Which name?"); return len(copies) == 2 })
	s.Say(standin.Typed{Quote: &copies[0], Text: "orders"})
	agent.got(wrote("orders"))
	for _, card := range copies {
		s.room.AwaitSettled(card, "orders", saysDelivered)
	}
}
