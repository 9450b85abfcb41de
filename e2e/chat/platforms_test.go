package chat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/slack"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// What only some platforms can do, or have done to them.

// inEachChatThat runs a scenario against the platforms whose stand-ins are a T.
func inEachChatThat[T any](t *testing.T, scenario func(*testing.T, scene, T)) {
	t.Parallel()
	for _, p := range platforms {
		if _, ok := p.new(t).(T); ok {
			t.Run(p.name, func(t *testing.T) {
				t.Parallel()
				server := p.new(t)
				scenario(t, newScene(t, server).start(standin.Settings{}), server.(T))
			})
		}
	}
}

type hasFields interface {
	Write(by standin.User, card standin.Message, text string, button func(standin.Control) bool) standin.Toast
}

type reportsEdits interface {
	SayAndEdit(standin.Typed) (edit func(text string))
}

func TestWhatACardsFieldHoldsIsNeverDropped(t *testing.T) {
	inEachChatThat(t, func(_ *testing.T, s scene, server hasFields) {
		agent := s.ask(asking(prompt("Which database?", "SQLite", "Postgres")))
		card := s.room.AwaitCard("Which database?")
		s.refused(server.Write(owner, card, "DuckDB", standin.IsSkip), "field")
		server.Write(owner, card, "2", standin.IsSubmit)
		agent.got(wrote("2"))

		agent = s.ask(approval("rm -rf build"))
		card = s.room.AwaitCard("rm -rf build")
		s.refused(server.Write(owner, card, "but keep the cache", standin.IsOption("Allow")), "field")
		server.Write(owner, card, "keep <the> cache", standin.IsOption("Deny"))
		agent.got(&question.Answer{Selected: []string{"Deny"}, Custom: "keep <the> cache"})
	})
}

func TestALinkedWordKeepsItsAddress(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		agent := s.ask(asking(prompt("Like which?"), prompt("In which file?")))
		card := s.room.AwaitCard("Like which?")
		s.Say(standin.Typed{Quote: &card, Text: "same as 412", Link: standin.Link{Word: "412", Address: "https://example.org/pull/412"}})
		card = s.room.AwaitCard("In which file?")
		s.Say(standin.Typed{Quote: &card, Text: "main.py", Link: standin.Link{Word: "main.py", Address: "http://main.py"}})
		linked := "same as 412 (https://example.org/pull/412)"
		if s.Name() == "feishu" { // which writes a link out by itself
			linked = "same as [412](https://example.org/pull/412)"
		}
		agent.got(wrote(linked), wrote("main.py"))
	})
}

func TestAPasteThatTheAppCutArrivesWhole(t *testing.T) {
	inEachPairing(t, func(_ *testing.T, p pairing) {
		p.start(standin.Settings{})
		start := strings.Repeat("x", map[string]int{"slack": 4000, "telegram": 4096}[p.Name()])
		agent := p.ask(asking(prompt("What now?")))
		card := p.room.AwaitCard("What now?")
		p.Say(standin.Typed{Quote: &card, Text: start})
		p.Chat.Command(teammate, standin.Group, "status") // its refusal shows that Beckon has the first piece
		p.room.AwaitMessage(saysNotAllowed)
		p.Say(standin.Typed{Quote: &card, Text: ", but keep the backup", Twice: true})
		agent.got(wrote(start + ", but keep the backup"))
		p.drain(standin.Direct)
		p.said(0, saysTooLate)
	})
}

func TestAPasteOutlivesACrashBetweenItsPieces(t *testing.T) {
	inEachPairing(t, func(_ *testing.T, p pairing) {
		p.start(standin.Settings{})
		start := strings.Repeat("x", 4096)
		q := p.raise(asking(prompt("What now?")))
		card := p.room.AwaitCard("What now?")
		p.drain(standin.Direct)
		p.Say(standin.Typed{Quote: &card, Text: start})
		p.kill()
		p.Say(standin.Typed{Quote: &card, Text: ", but keep the backup"})
		p.serve()
		if got := p.AwaitState(q.ID, question.Answered).Answer.Custom; got != start+", but keep the backup" {
			p.T.Errorf("the answer has %d bytes, and ends %q", len(got), got[max(len(got)-30, 0):])
		}
	})
}

func TestAnEditIsRefusedAloud(t *testing.T) {
	inEachChatThat(t, func(_ *testing.T, s scene, server reportsEdits) {
		agent := s.ask(asking(prompt("Which name?"), prompt("Which port?")))
		s.room.AwaitCard("Which name?")
		edit := server.SayAndEdit(standin.Typed{Text: "orders"})
		port := s.room.AwaitCard("Which port?")
		edit("invoices")
		s.room.AwaitMessage("edit")
		s.Skip(owner, port)
		agent.got(wrote("orders"), &question.Answer{Skipped: true})
	})
}

func TestTelegramTakesAReplyAsItWasCorrectedWhileBeckonWasDown(t *testing.T) {
	t.Parallel()
	server := telegram.New(t)
	s := newScene(t, server).start(standin.Settings{})
	q := s.raise(asking(prompt("Drop which table?")))
	card := s.room.AwaitCard("Drop which table?")
	s.drain(standin.Direct)
	s.kill()
	server.SayAndEdit(standin.Typed{Quote: &card, Text: "orders"})("orders_old")
	s.serve()
	if got := s.AwaitState(q.ID, question.Answered).Answer.Custom; got != "orders_old" {
		t.Errorf("the answer is %q, want orders_old", got)
	}
}

func TestTelegramSendsTheWholeCardOnceItsTopicReopens(t *testing.T) {
	t.Parallel()
	server := telegram.New(t)
	server.CloseTopic(true)
	s := newScene(t, server).start(standin.Settings{In: standin.Group})
	agent := s.ask(asking(prompt("Ship it?", "Yes")))
	s.awaitHealth("TOPIC_CLOSED", "reopen")
	server.CloseTopic(false)
	s.Choose(owner, s.room.AwaitCard("Ship it?"), "Yes")
	agent.got(chose("Yes"))
}

func TestSlackNeverTakesItsCommandForAnAnswer(t *testing.T) {
	t.Parallel()
	s := newScene(t, slack.New(t)).start(standin.Settings{})
	s.raise(asking(prompt("Which name?", "orders")))
	s.room.AwaitCard("Which name?")
	for _, text := range []string{"--help", "1", "list2", "帮助", "usr/bin"} {
		s.Chat.Command(owner, standin.Direct, text)
	}
	s.drain(standin.Direct)
	s.AwaitOpen(1)
}

func TestSlackAnswersItsCommandWhereTheAppIsNoMember(t *testing.T) {
	t.Parallel()
	server := slack.New(t)
	server.LeaveChannel()
	newScene(t, server).start(standin.Settings{}).drain(standin.Group)
}

func TestSlackKeepsItsSocketWhileHistoryCannotBeRead(t *testing.T) {
	t.Parallel()
	server := slack.New(t)
	s := newScene(t, server).start(standin.Settings{})
	q := s.raise(asking(prompt("Which name?")))
	card := s.room.AwaitCard("Which name?")
	s.drain(standin.Direct)
	s.kill()
	s.Say(standin.Typed{Quote: &card, Text: "orders"})
	server.FailHistory(2)
	s.Serve()
	s.AwaitState(q.ID, question.Answered)
	if n := s.room.Dials(); n != 2 {
		t.Errorf("two daemons connected %d times", n)
	}
}

func TestSlackTakesNoDeadConnectionOfItsOwnForARival(t *testing.T) {
	t.Parallel()
	server := slack.New(t)
	s := newScene(t, server).start(standin.Settings{})
	for n := range 2 {
		server.Abandon()
		s.room.Await("a new connection", func() bool { return s.room.Dials() == n+2 })
	}
	s.drain(standin.Direct)
	s.awaitHealth(`"name":"slack","ok":true`)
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
	server.AwaitConfirmed()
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

func TestMediaIsRefusedAloudAndTheQuestionWaits(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		agent := s.ask(asking(prompt("Which name?")))
		card := s.room.AwaitCard("Which name?")
		for i, typed := range []standin.Typed{
			{Media: standin.Voice}, {Media: standin.Photo, Quote: &card}, {Media: standin.Photo, Quote: &card, Text: "like this"},
		} {
			s.Say(typed)
			s.room.Await("a word from the bot", func() bool { return len(s.room.Messages()) == i+2 })
		}
		s.Say(standin.Typed{Quote: &card, Text: "orders"})
		agent.got(wrote("orders"))
	})
}

func TestACardSaysWhoAnsweredByName(t *testing.T) {
	inEachPairing(t, func(_ *testing.T, p pairing) {
		p.start(standin.Settings{})
		p.ask(asking(prompt("Ship it?", "Yes")))
		card := p.room.AwaitCard("Ship it?")
		p.Choose(owner, card, "Yes")
		p.room.AwaitSettled(card, map[string]string{"slack": "By owner", "telegram": "By Owner"}[p.Name()])
	})
}

func TestNoRenderingHidesWhatACommandHolds(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		s.raise(approval(" echo a: \\\r\ntouch  x \u200d# <b>&amp;\t\n\n"))
		card := s.room.AwaitCard("Run this command?")
		if want := plain.Exact(s.AwaitOpen(1)[0].Detail); !card.Says(want) || !card.Says("⟨CR⟩\ntouch  x ⟨U+200D⟩# <b>&amp;⟨TAB⟩") {
			t.Errorf("the card does not show %q: %v", want, card)
		}
	})
}
