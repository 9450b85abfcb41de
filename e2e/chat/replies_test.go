package chat_test

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
	"github.com/beckon/beckon/question"
)

func TestTypedRepliesInADirectChat(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		for typed, want := range map[string]*question.Answer{
			"DuckDB, please": wrote("DuckDB, please"),
			"２":              chose("Postgres"),
			" sqlite ":       chose("SQLite"),
		} {
			s.room.Await("no live card", func() bool { return !anyLive(s.room) })
			agent := s.ask(asking(prompt("Which database?", "SQLite", "Postgres")))
			s.room.AwaitCard("Which database?")
			s.Say(standin.Typed{Text: typed})
			agent.got(want)
		}
	})
}

func anyLive(room *standin.Room) bool {
	return slices.ContainsFunc(room.Messages(), standin.Message.Live)
}

func TestAReplyNeverFallsThroughToAnotherCard(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		first, second := s.ask(asking(prompt("Which name?"))), s.ask(asking(prompt("Which port?")))
		name, port := s.room.AwaitCard("Which name?"), s.room.AwaitCard("Which port?")
		s.Say(standin.Typed{Text: "for either"})
		s.room.AwaitMessage(saysQuote)

		s.Say(standin.Typed{Quote: &name, Text: "orders", Twice: true})
		first.got(wrote("orders"))
		s.Say(standin.Typed{Quote: &name, Text: "no, invoices"})
		s.drain(standin.Direct)
		s.Say(standin.Typed{Quote: &port, Text: "8080"})
		second.got(wrote("8080"))
	})
}

func TestARedeliveredMessageDoesNotAnswerTheNextQuestion(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		agent := s.ask(asking(prompt("Which name?"), prompt("Which port?")))
		s.room.AwaitCard("Which name?")
		s.Say(standin.Typed{Text: "orders", Twice: true})
		port := s.room.AwaitCard("Which port?")
		s.drain(standin.Direct)
		s.Skip(owner, port)
		agent.got(wrote("orders"), &question.Answer{Skipped: true})
	})
}

func TestInAGroupOnlyWhatIsAddressedToTheBotCounts(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{In: standin.Group})
		agent := s.ask(asking(prompt("Which name?")))
		s.room.AwaitCard("Which name?")
		s.Say(standin.Typed{In: standin.Group, Text: "lunch, anyone?"})
		s.drain(standin.Group)
		s.Say(standin.Typed{In: standin.Group, Text: "orders", Mention: true})
		agent.got(wrote("orders"))
	})
}

func TestCommandsAndBlanksAreNotAnswers(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		agent := s.ask(asking(prompt("Which name?", "orders")))
		card := s.room.AwaitCard("Which name?")
		s.Say(standin.Typed{Text: "\u200b"})
		s.Chat.Command(owner, standin.Direct, "new")
		s.Chat.Command(owner, standin.Direct, "list")
		s.room.Await("the list", func() bool { return len(s.room.Messages("Which name?")) == 2 })
		s.drain(standin.Direct)
		s.Choose(owner, card, "orders")
		agent.got(chose("orders"))
	})
}

func TestOnlyAllowedPeopleAnswer(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{In: standin.Group})
		agent := s.ask(approval("make deploy"))
		card := s.room.AwaitCard("make deploy")
		s.refused(s.Choose(guest, card, "Allow"), saysNotAllowed)
		s.Say(standin.Typed{By: guest, Quote: &card, Text: "Allow", Mention: true})
		s.Chat.Command(guest, standin.Group, "away")
		s.drain(standin.Group)
		s.Choose(owner, card, "Deny")
		agent.got(chose("Deny"))
		s.awaitHealth(`"away":false`)
	})
}

func TestAnEmptyAllowListIsNobody(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{Allow: []standin.User{}})
		s.raise(approval("make deploy"))
		s.refused(s.Choose(owner, s.room.AwaitCard("make deploy"), "Allow"), saysNotAllowed)
		s.AwaitOpen(1)
	})
}

func TestAPrintedNumberSelects(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		for _, typed := range []string{"2", "2."} {
			text := "How long, if " + typed + " is typed?"
			agent := s.ask(asking(prompt(text, "30 seconds, which most clients expect"+strings.Repeat(", and always have", 5), "5 minutes")))
			card := s.room.AwaitCard(text)
			want := chose("5 minutes")
			if !card.Says("2. 5 minutes") {
				t.Logf("%s prints no numbers", s.Name())
				want = wrote(typed)
			}
			s.Say(standin.Typed{Quote: &card, Text: typed})
			agent.got(want)
		}
	})
}

// This is a laptop that is shut while a question waits, and opened after its deadline.
func TestAReplyInTimeCountsThoughBeckonWasStopped(t *testing.T) {
	t.Parallel()
	s := newScene(t, telegram.New(t)).start(standin.Settings{})
	ask := asking(prompt("Which name?"))
	ask.Timeout = new(question.Duration(8 * time.Second))
	q := s.raise(ask)
	card := s.room.AwaitCard("Which name?")
	signal := func(sig os.Signal) {
		if err := s.Daemon.Cmd.Process.Signal(sig); err != nil {
			t.Fatal(err)
		}
	}
	signal(syscall.SIGSTOP)
	s.Say(standin.Typed{Quote: &card, Text: "orders"})
	inTime := time.Now().Before(q.ExpiresAt)
	<-time.After(time.Until(q.ExpiresAt) + time.Second)
	signal(syscall.SIGCONT)
	if !inTime {
		t.Skip("this machine is too slow to reply within the deadline")
	}
	s.room.AwaitSettled(card, "Answered", "orders")
}
