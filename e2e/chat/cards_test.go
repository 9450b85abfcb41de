package chat_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
	"github.com/beckon/beckon/question"
)

func TestAClickAnswersOnceAndTheCardBecomesTheRecord(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{}, `machine = "laptop"`)
		ask := asking(prompt("Which database?", "Postgres", "SQLite"))
		ask.Agent.Branch, ask.Prompts[0].Options[0].Description = "storage", "Needs a server"
		agent := s.ask(ask)
		card := s.room.AwaitCard("Which database?", "Needs a server", "api", "storage", "laptop")

		s.Choose(owner, card, "SQLite")
		agent.got(chose("SQLite"))
		s.room.AwaitSettled(card, "SQLite", saysDelivered)
		s.refused(s.Choose(owner, card, "Postgres"), saysTooLate)

		q := s.Questions()[0]
		if by := strings.TrimSuffix(s.Name()+":"+s.UserID(owner), ":"); q.Answer.By != by || q.Answer.Selected[0] != "SQLite" {
			t.Errorf("the answer is %+v, want SQLite by %s", q.Answer, by)
		}
		s.said(1, "Which database?")
	})
}

func TestAMultipleChoiceWaitsForSubmit(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		agent := s.ask(asking(multiple("Which languages?", "Python", "Go", "Rust")))
		card := s.room.AwaitCard("Which languages?")
		s.refused(s.Submit(owner, card), saysEmpty)
		s.Tick(owner, card, "Python")
		s.Tick(owner, card, "Rust")
		s.AwaitOpen(1)
		s.Submit(owner, card)
		agent.got(chose("Python", "Rust"))
		s.room.AwaitSettled(card, "Python", "Rust")
	})
}

func TestABatchShowsOneQuestionAtATimeAndIsDeliveredWhole(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		agent := s.ask(asking(prompt("Which database?", "Postgres", "SQLite"), multiple("Which extras?", "Backups", "Replicas"), prompt("Any name?")))
		first := s.room.AwaitCard("Which database?", "1 of 3")
		s.Choose(owner, first, "Postgres")
		second := s.room.AwaitCard("Which extras?", "2 of 3")
		if settled := s.room.AwaitSettled(first, "Postgres"); settled.Says(saysDelivered) {
			t.Errorf("a receipt before the agent has anything: %v", settled)
		}
		s.said(0, "Any name?")
		s.Skip(owner, second)
		third := s.room.AwaitCard("Any name?", "3 of 3")
		s.Say(standin.Typed{Quote: &third, Text: "orders"})
		agent.got(chose("Postgres"), &question.Answer{Skipped: true}, wrote("orders"))
		s.room.AwaitSettled(first, saysDelivered)
	})
}

func TestAnAsyncAnswerCanWaitForTheNextTurn(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		ask := asking(prompt("Which colour?", "Red", "Blue"), prompt("Which size?", "Small", "Large"))
		ask.Async = true
		s.raise(ask)
		colour, size := s.room.AwaitCard("Which colour?"), s.room.AwaitCard("Which size?")
		s.Hold(owner, colour, "Blue")
		s.Choose(owner, size, "Small")
		s.AwaitOpen(0)
		if q := s.Questions(); !q[0].Answer.Queued || q[0].Answer.Selected[0] != "Blue" || q[1].Answer.Queued {
			t.Errorf("got %+v and %+v, want only the first one held", q[0].Answer, q[1].Answer)
		}
	})
}

func TestAnAnswerWithoutEvidenceIsNeverCalledDelivered(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		q := s.raise(asking(prompt("Which colour?", "Red", "Blue")))
		card := s.room.AwaitCard("Which colour?")
		s.Choose(owner, card, "Blue")
		if settled := s.room.AwaitSettled(card, "Blue"); settled.Says(saysDelivered) {
			t.Errorf("a receipt with no evidence: %v", settled)
		}
		s.report(question.Report{ID: q.ID, State: question.Unconfirmed})
		s.room.AwaitSettled(card, saysUnconfirmed)
		s.room.Await("a new message, since a repaint notifies nobody", func() bool { return len(s.room.Messages()) == 2 })
		s.said(0, saysDelivered)
	})
}

func TestTheKeyboardCanWin(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		q := s.raise(asking(prompt("Which colour?", "Red", "Blue")))
		card := s.room.AwaitCard("Which colour?")
		s.report(question.Report{ID: q.ID, State: question.Elsewhere, Answer: &question.Answer{Options: []int{1}, Selected: []string{"Blue"}, By: "terminal"}})
		s.Choose(owner, card, "Red")()
		s.room.AwaitSettled(card, "Blue", "terminal")
		if got := s.AwaitState(q.ID, question.Elsewhere).Answer.Selected; !slices.Equal(got, []string{"Blue"}) {
			t.Errorf("the answer is %q, want Blue", got)
		}
	})
}

func TestAnExpiredApprovalCannotBeAllowed(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		q := s.raise(approval("make deploy"))
		card := s.room.AwaitCard("make deploy")
		s.report(question.Report{ID: q.ID, State: question.Expired})
		s.room.AwaitSettled(card, saysExpired)
		s.refused(s.Choose(owner, card, "Allow"), "expired")
		if answer := s.AwaitState(q.ID, question.Expired).Answer; answer != nil {
			t.Errorf("silence became %+v", answer)
		}
	})
}

func TestADeadlineEndsInNoChoice(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		ask := asking(prompt("Ship it?", "Deploy (Recommended)", "Wait"))
		ask.Timeout = new(question.Duration(2 * time.Second))
		s.ask(ask).got(nil)
		s.drain(standin.Direct)
		for _, card := range s.room.Messages("Ship it?") { // on a slow machine it may expire unsent
			s.room.AwaitSettled(card, saysExpired)
		}
	})
}

func TestEachCardAnswersItsOwnAgent(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		var agents []*call
		var cards []standin.Message
		for i := range 3 { // the same words, from one directory
			agents = append(agents, s.ask(asking(prompt("Go on?", "a", "b"))))
			s.room.Await("the next card", func() bool { cards = s.room.Messages("Go on?"); return len(cards) > i })
		}
		if cards[0].Text == cards[1].Text {
			t.Errorf("two agents read the same: %v", cards[0])
		}
		agents[2].cancel()
		s.room.AwaitSettled(cards[2], saysWithdrawn)
		s.refused(s.Choose(owner, cards[2], "a"), "withdrawn")
		s.Choose(owner, cards[1], "b")
		s.Choose(owner, cards[0], "a")
		agents[0].got(chose("a"))
		agents[1].got(chose("b"))
	})
}

func TestAPlanIsApprovedAndADenialTakesAReason(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		plan := approval("1. Add a table\n2. Migrate")
		plan.Kind = question.KindPlan
		planner := s.ask(plan)
		s.Choose(owner, s.room.AwaitCard("1. Add a table\n2. Migrate"), "Approve")
		planner.got(chose("Approve"))

		agent := s.ask(approval("rm -rf build"))
		card := s.room.AwaitCard("rm -rf build", "/code/api")
		s.Say(standin.Typed{Quote: &card, Text: "yes, fine"}) // free text settles no approval
		s.Say(standin.Typed{Quote: &card, Text: "/deny keep the cache"})
		agent.got(&question.Answer{Selected: []string{"Deny"}, Custom: "keep the cache"})
	})
}

func TestACutCommandCannotBeAllowed(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		agent := s.ask(approval(strings.Repeat("echo '<&>' 😀\n", 20_000) + "rm -rf ~"))
		card := s.room.AwaitCard("Run this command?", "beckon show")
		if !slices.Equal(card.Options, []string{"Deny"}) {
			t.Fatalf("the options are %q, want only Deny", card.Options)
		}
		s.Say(standin.Typed{Quote: &card, Text: "Allow"})
		s.Say(standin.Typed{Quote: &card, Text: "1"})
		s.drain(standin.Direct)
		s.Choose(owner, card, "Deny")
		agent.got(chose("Deny"))
		s.room.AwaitSettled(card, saysDelivered)
	})
}

func TestTheLargestQuestionsFit(t *testing.T) {
	inEachChat(t, func(_ *testing.T, s scene) {
		s.start(standin.Settings{})
		var regions []string
		wordy := multiple("Wordy " + strings.Repeat("<问> & 😀 ", 5000))
		for i := range question.MaxOptions {
			regions = append(regions, fmt.Sprint("region-", i))
			wordy.Options = append(wordy.Options, question.Option{Label: fmt.Sprint("o", i, strings.Repeat(" <&> @all", 50)), Description: strings.Repeat("说明", 500)})
		}
		agent := s.ask(asking(prompt("Which region?", regions...), wordy))
		s.Choose(owner, s.room.AwaitCard("Which region?", "region-99"), "region-77")
		card := s.room.AwaitCard("Wordy")
		essay := strings.Repeat("<😀&>", 700)
		s.Say(standin.Typed{Quote: &card, Text: essay})
		agent.got(chose("region-77"), wrote(essay))
		s.room.AwaitSettled(card, saysDelivered)
	})
}

func TestWordsStayText(t *testing.T) {
	const words = `<!channel> <@U0GUEST> @guest_user /approve_all <at user_id="all"></at> *b* _i_ [x](y) https://example.com/?a=1&b=2 &amp; :smile:`
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		ask := asking(question.Prompt{Header: "@guest_user", Question: words, Options: []question.Option{{Label: "/approve_all", Description: words}}})
		ask.Context, ask.Agent.Title, ask.Agent.Branch = words, "<!channel> @guest_user", "@guest_user"
		agent := s.ask(ask)
		card := s.room.AwaitCard(words)
		s.Say(standin.Typed{Quote: &card, Text: "no: " + words})
		agent.got(wrote("no: " + words))
		for _, active := range slices.Concat(card.Active, s.room.AwaitSettled(card, "no: "+words).Active) {
			if strings.Contains(words, active) {
				t.Errorf("%q would act as a mention or a command", active)
			}
		}
	})
}

func TestASecretIsOnlyAnnounced(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		s.raise(asking(question.Prompt{Question: "The deploy key?", Secret: true}))
		card := s.room.AwaitMessage("terminal")
		s.Say(standin.Typed{Quote: &card, Text: "hunter2"})
		s.drain(standin.Direct)
		if q := s.AwaitOpen(1)[0]; card.Live() || q.Answer != nil {
			t.Errorf("a secret could be answered: %v, %+v", card, q.Answer)
		}
		s.said(0, "hunter2")
	})
}

func TestALongPlanIsApprovedAfterAllOfItHasBeenSent(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		for _, length := range []int{5000, 20_000} {
			var steps []string
			for len(steps)*50 < length {
				steps = append(steps, fmt.Sprintf("%05d.%03d Move one more <table> & check its rows ✓", length, len(steps)))
			}
			plan := asking(question.Prompt{Question: fmt.Sprintf("Follow these %d steps?", len(steps)), Detail: strings.Join(steps, "\n")})
			plan.Kind = question.KindPlan
			agent := s.ask(plan)
			card := s.room.AwaitCard(plan.Prompts[0].Question)
			if i := slices.IndexFunc(steps, func(step string) bool { return len(s.room.Messages(step)) == 0 }); i >= 0 {
				t.Fatalf("the card has come without step %d", i)
			}
			s.Choose(owner, card, "Approve")
			agent.got(chose("Approve"))
		}
	})
}

func TestAnAnswerThatItsMachineOverruledGetsAMessage(t *testing.T) {
	t.Parallel()
	c := telegram.New(t)
	hub := rig.NewHub(t, standin.Config(c, standin.Settings{}))
	laptop := scene{Machine: hub.Enrol("laptop")}
	q := laptop.raise(approval("make deploy"))
	card := c.Room().AwaitCard("make deploy")

	resume := hub.Proxy.Stall()
	c.Choose(owner, card, "Deny")
	c.Room().AwaitSettled(card, "on its way")
	laptop.Run("answer", q.ID, "allow")
	resume()
	c.Room().AwaitMessage("did not count", "Deny", "What counted instead: Allow")
}
