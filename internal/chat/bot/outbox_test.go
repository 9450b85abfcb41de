package bot_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

func TestACardIsRepaintedOnlyWhenWhatItShowsChanges(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.ask("Which colour?", "Red", "Blue")
		w.restart()
		w.tap("ann", w.want(1, "Which colour?"), "Blue")
		w.must(w.inbox.Mark(context.Background(), inbox.Local, id))
		w.restart()
		if card := w.want(1, "Answered", "→ Blue", "Given in Feishu"); len(card.repaints) != 1 || len(controls(card.View)) > 0 {
			w.Errorf("after %d repaints the card is %v", len(card.repaints), card)
		}
		w.report(question.Report{ID: id, State: question.Delivered})
		w.restart()
		w.report(question.Report{ID: id, Note: question.Note{Code: "never_met", Text: "Red was given too"}})
		w.restart()
		if card := w.want(1, "Delivered", "Red was given too"); len(card.repaints) != 3 || len(w.attempts) != 1 {
			w.Errorf("%d repaints and %d sends, want 3 and 1", len(card.repaints), len(w.attempts))
		}
	})
}

func TestAChangeDuringAnOutageIsPaintedAfterARestart(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.ask("Which colour?")
		w.report(question.Report{ID: id, State: question.Elsewhere})
		w.set(func() { w.onRepaint = func(chat.View) error { return errTryAgain } })
		w.report(question.Report{ID: id, Note: question.Note{Code: "late", Text: "A late note"}})
		w.wantHealth(false, "cannot write to ann: down")
		w.stop()
		w.onRepaint = nil
		w.start()
		w.want(1, "A late note")
	})
}

func TestACancelThatRacesTheSendSettlesTheCard(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.ask("Which colour?")
		w.report(question.Report{ID: id, State: question.Withdrawn})
		w.want(1, "[Skip]")
		w.wait(time.Second)
		w.want(1, "Withdrawn")
	}, func(f *fake) { f.slowReply = time.Second })
}

func TestAClickOrAReplyMayOvertakeTheSendsResponse(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		first := w.ask("First?", "Yes")
		w.tap("ann", w.want(1, "First?"), "Yes")
		w.wantAnswer(first, "Yes")
		second := w.ask("Second?")
		w.say("surely")
		w.wantAnswer(second, "surely")
	}, func(f *fake) { f.slowReply = time.Second })
}

func TestASendWaitsAsLongAsItIsTold(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.failSends(&chat.Failure{Class: chat.TryAgain, After: 7 * time.Second, Err: errors.New("too fast")})
		w.ask("First?")
		w.ask("Second?")
		w.bot.Connected()
		w.wait(7*time.Second - 1)
		w.want(0)
		w.wait(1)
		if all := w.all(); len(all) != 2 || !all[0].says("First?") {
			w.Errorf("the chat holds %v", all)
		}
		w.wantHealth(true, "connected")
	})
}

func TestAQuestionSettledDuringAnOutageGetsNoCard(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.failSends(errTryAgain)
		w.answerOnTheWeb(w.ask("Which colour?"), "teal")
		w.wait(time.Minute)
		w.want(0)
		w.wantHealth(true, "connected")
	})
}

func TestACardThatKeepsFailingHoldsUpNoOther(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.ask("Poison?")
		w.ask("Wholesome?")
		w.wait(5 * time.Second)
		w.want(1, "Wholesome?")
	}, func(f *fake) {
		f.onSend = func(m chat.Outgoing) error {
			if strings.Contains(text(m.View), "Poison") {
				return errTryAgain
			}
			return nil
		}
	})
}

func TestAPermanentFailureIsShownAndWaitsForTheChatToWork(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.failSends(errPermanent)
		w.ask("First?")
		w.wait(10 * time.Minute)
		w.wantHealth(false, "add the bot")
		if len(w.attempts) != 1 {
			w.Errorf("%d attempts, want 1", len(w.attempts))
		}
		w.ask("Second?")
		w.want(1, "First?")
		w.wantHealth(true, "connected")
	})
}

func TestWithAKeyADoubtfulSendMakesOneCardThatIsSettled(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.failSends(errMaybeSent, errMaybeSent, errMaybeSent, errMaybeSent)
		w.report(question.Report{ID: w.ask("Which colour?"), State: question.Withdrawn})
		w.wait(time.Minute)
		w.want(1, "Which colour?")
		w.want(1, "Withdrawn")
	}, idempotent)
}

func TestWithoutAKeyBothTwinsWorkAndAreSettled(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.failSends(errMaybeSent, errMaybeSent)
		id := w.approve("make deploy")
		w.wait(time.Minute)
		w.want(3, "make deploy")
		twins := w.all()
		w.must(w.bot.Sighted(context.Background(), twins[1].Sent, id))
		w.tap("ann", twins[0], "Allow")
		w.wantAnswer(id, "Allow")
		w.report(question.Report{ID: id, State: question.Undelivered})
		w.want(3, "Not delivered")
		w.want(1, "did not reach")
	})
}

func TestDoubtCannotFloodAChat(t *testing.T) {
	inWorld(t, "[notify]\nremind = []"+annsChat, func(w *world) {
		w.ask("Which colour?")
		w.wait(time.Minute)
		w.want(3, "Which colour?")
		w.wait(time.Hour)
		w.want(6, "Which colour?")
		w.wantHealth(false, "timed out")
	}, func(f *fake) { f.onSend = func(chat.Outgoing) error { return errMaybeSent } })
}

func TestARepaintThatNeedsAFixWaitsForIt(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.ask("Which colour?")
		w.set(func() { w.onRepaint = func(chat.View) error { return errPermanent } })
		w.report(question.Report{ID: id, State: question.Withdrawn})
		w.restart()
		w.wantHealth(false, "add the bot")
		w.set(func() { w.onRepaint = nil })
		w.bot.Connected()
		w.wait(0)
		w.want(1, "Withdrawn")
		w.wantHealth(true, "connected")
	})
}

func TestAFailedAnswerGetsOneMessageOfItsOwn(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.ask("Which colour?", "Red", "Blue")
		card := w.want(1)
		w.tap("ann", card, "Blue")
		w.report(question.Report{ID: id, Offered: true})
		w.wait(31 * time.Second)
		w.restart()
		if alert := w.want(1, "may not have it", "Which colour?", "Blue"); alert.replyTo != card.Ref {
			w.Errorf("the alert quotes %v, not its card", alert.replyTo)
		}
		w.want(0, "Delivered")
		w.report(question.Report{ID: id, State: question.Undelivered})
		w.restart()
		w.want(1, "did not reach")
		w.want(3)
	})
}

func TestNoRepaintOvertakesTheResponseToAClick(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.ask("Which colour?", "Red")
		clicked := time.Now()
		if response := w.tap("ann", w.want(1), "Red").Card; response == nil || !strings.Contains(text(*response), "→ Red") {
			w.Errorf("the response carries %+v", response)
		}
		w.report(question.Report{ID: id, State: question.Delivered})
		w.wait(time.Minute)
		if at := w.want(1, "Delivered").repaints; len(at) != 1 || at[0].Sub(clicked) != time.Second {
			w.Errorf("clicked at %v, repainted at %v", clicked, at)
		}
	}, func(f *fake) { f.traits.RepaintLag = time.Second })
}

func TestABurstKeepsToTheRateAndStarvesNobody(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		for i := range 8 {
			ask := question.Ask{Agent: question.Agent{Session: "eager"}, Async: true}
			for j := range 25 {
				ask.Prompts = append(ask.Prompts, prompt(fmt.Sprintf("Eager %03d?", i*25+j)))
			}
			w.raise(ask)
		}
		w.ask("Modest?")
		w.say("/status")
		w.wait(time.Second)
		w.want(1, "Modest?")
		w.want(1, "201 questions are waiting")
		w.wait(time.Minute)
		w.want(200, "Eager")
		if !slices.IsSortedFunc(w.all("Eager"), func(a, b message) int { return strings.Compare(a.Summary.En, b.Summary.En) }) {
			w.Error("one agent's cards are out of order")
		}
		for i, at := range w.attempts[5:] {
			if at.Sub(w.attempts[i]) < time.Second {
				w.Fatalf("sends %d to %d fall within a second", i, i+5)
			}
		}
	}, func(f *fake) { f.perSec = 5 })
}

func TestOneChatsOutageDelaysNoOther(t *testing.T) {
	inWorld(t, annsChat+"[telegram]\ntoken = \"t\"\nchat = \"ann\"\nallow = [\"ann\"]\n[[route]]\nto = [\"feishu:group-down\", \"feishu:ann\", \"telegram:ann\"]", func(w *world) {
		other := newFake("telegram")
		w.run(w.build(other))
		w.ask("Which colour?", "Red")
		w.tap("ann", w.want(1), "Red")
		if len(other.all("→ Red", "Given in Feishu")) != 1 {
			w.Errorf("the other platform shows %v", other.all())
		}
	}, func(f *fake) {
		f.onSend = func(m chat.Outgoing) error {
			if m.To == "group-down" {
				return errTryAgain
			}
			return nil
		}
	})
}

func TestTheConnectionIsSupervised(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.wait(time.Hour)
		w.wantHealth(false, "not connected: not in the group add the bot")
		if w.listens < 60 || w.listens > 100 {
			w.Errorf("%d attempts in an hour, want a quick run, and then about one a minute", w.listens)
		}
		w.set(func() { w.onListen, w.listens = nil, 0 })
		w.bot.Woke()
		w.wait(0)
		w.wantHealth(true, "connected")
		w.wait(time.Hour)
		w.bot.Woke()
		w.wait(0)
		if w.listens != 2 || w.dropped != 2 {
			w.Errorf("two wakings made %d connections, and dropped the old ones %d times", w.listens, w.dropped)
		}
	}, func(f *fake) { f.onListen = func() error { return errPermanent } })
}

func TestWorkFollowsWhatChangedAndNothingPilesUp(t *testing.T) {
	inWorld(t, "history = \"1h\"\n[notify]\nremind = []"+annsChat, func(w *world) {
		const open, settled = 300, 3000
		w.stop()
		records := make([]inbox.Record, open+settled)
		for i := range records {
			id, rev := fmt.Sprint("q", i), int64(i+1)
			q := question.Question{ID: id, Ask: id, Rev: rev, Count: 1, Kind: question.KindQuestion, Question: "Old?", State: question.Delivered, AskedAt: time.Now(), UpdatedAt: time.Now()}
			if q.Agent.Machine = fmt.Sprint("machine", i%50); i < open {
				q.State, q.Can = question.Open, []question.Action{question.CanText}
			}
			records[i] = inbox.Record{Question: q, Seq: rev, Source: "test"}
		}
		w.must(w.db.Save(context.Background(), records))
		w.start()
		w.want(open, "Old?")

		reads := func(work func()) int64 {
			before := w.db.reads.Load()
			work()
			return w.db.reads.Load() - before
		}
		if n := reads(w.restart); n > 15*open {
			w.Errorf("a start made %d reads for %d open questions", n, open)
		}
		var id string
		if n := reads(func() {
			id = w.ask("New?", "Yes")
			w.tap("ann", w.want(1, "New?"), "Yes")
			w.report(question.Report{ID: id, State: question.Delivered})
		}); n > 50 {
			w.Errorf("one question's life made %d reads", n)
		}
		if n := reads(func() { w.wait(50 * time.Minute) }); n > 0 {
			w.Errorf("%d reads while idle", n)
		}
		w.wait(time.Hour)
		if cards, err := w.db.Cards(context.Background(), chat.CardQuery{Platform: "feishu", Question: id}); err != nil || len(cards) > 0 {
			w.Errorf("the pruned question still has the cards %v (%v)", cards, err)
		}
	})
}
