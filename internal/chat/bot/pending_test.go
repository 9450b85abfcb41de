package bot_test

import (
	"context"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// crashInSend asks, and stops the bot once the platform has the card, with nothing stored since.
func (w *world) crashInSend() (id string) {
	w.set(func() { w.onSend = func(chat.Outgoing) error { w.db.broken.Store(true); return nil } })
	id = w.ask("Which colour?", "Red")
	w.stop()
	w.onSend = nil
	w.db.broken.Store(false)
	return id
}

func withdraw(r *inbox.Record) { r.State, r.Can = question.Withdrawn, nil }

func (w *world) wantNothingLeft() {
	w.Helper()
	if cards, err := w.db.Cards(context.Background(), chat.CardQuery{Platform: "feishu", Unfinished: true}); err != nil || len(cards) > 0 {
		w.Errorf("a restart would look at %+v (%v)", cards, err)
	}
}

func TestNothingIsSentBeforeItsKeyIsStored(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.db.broken.Store(true)
		w.ask("Which colour?")
		w.want(0)
		w.db.broken.Store(false)
		w.wait(time.Minute)
		w.want(1)
	})
}

func TestACardThatACrashCutShortIsNotPostedTwice(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.crashInSend()
		w.start()
		w.tap("ann", w.want(1, "Which colour?"), "Red")
		w.wantAnswer(id, "Red")
	}, idempotent)
}

func TestACardThatACrashCutShortIsSettled(t *testing.T) {
	for name, c := range map[string]struct {
		platform func(*fake)
		spoken   bool // the chat's id is known
		cards    int
	}{
		"by its key":                {idempotent, false, 1},
		"from history":              {searchable, true, 1},
		"from a new chat's history": {searchable, false, 2},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, annsChat, func(w *world) {
				if c.spoken {
					w.say("/status")
				}
				w.overwrite(w.crashInSend(), withdraw)
				w.want(c.cards, "Which colour?")
				w.want(c.cards, "Withdrawn")
				w.wantNothingLeft()
			}, c.platform)
		})
	}
}

func TestOnceItsKeyHasLapsedACardSettlesWhenItIsTapped(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.crashInSend()
		w.wait(2 * time.Hour)
		w.overwrite(id, withdraw)
		w.wantNothingLeft()
		w.tap("ann", w.want(1), "Red")
		w.want(1, "Withdrawn")
	}, idempotent)
}

func TestARefusedSendLeavesNoDoubt(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.failSends(errPermanent)
		id := w.ask("Which colour?")
		w.wantNothingLeft()
		w.overwrite(id, withdraw)
		w.want(0)
	}, idempotent)
}

func TestARefusedRepeatKeepsTheDoubt(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.failSends(errMaybeSent, errPermanent)
		id := w.ask("Which colour?")
		w.wait(time.Minute)
		w.overwrite(id, withdraw)
		w.want(1, "Withdrawn")
	}, idempotent)
}

func TestADoubtIsNotSentToAChatThatHasBeenTakenOut(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.crashInSend()
		w.configure(annsChat + "[[route]]\nto = []")
		w.start()
		if len(w.attempts) != 1 {
			w.Errorf("%d sends, want 1", len(w.attempts))
		}
	}, idempotent)
}

func TestAChatWithACardInDoubtMayHoldMissedReplies(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.say("/status")
		w.failSends(errMaybeSent)
		w.ask("Which colour?")
		card := w.want(1, "Which colour?")
		if open, err := w.bot.OpenChats(context.Background()); err != nil || len(open) != 1 || open[0].Chat != card.Ref.Chat || open[0].Since.After(card.At) {
			w.Errorf("the open chats are %+v (%v)", open, err)
		}
	})
}

func TestAReplyThatMayBeForACardInDoubtAnswersNoOther(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		first := w.ask("First?")
		w.failSends(errMaybeSent, errPermanent)
		w.ask("Second?")
		w.wait(time.Minute)
		w.want(1, "Second?")
		w.say("meant for the second")
		w.wantAnswer(first, "")
		w.want(1, "quote the card")
	})
}

func TestSendsThatFailedLongAgoCastNoDoubtOnAReply(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.set(func() { w.onSend = func(chat.Outgoing) error { return errServerDown } })
		for range 25 {
			id := w.ask("During an outage?")
			w.wait(2 * time.Minute)
			w.report(question.Report{ID: id, State: question.Withdrawn})
		}
		w.set(func() { w.onSend = nil })
		w.wait(time.Hour)
		w.wantNothingLeft()
		id := w.ask("Which colour?")
		w.say("teal")
		w.wantAnswer(id, "teal")
	})
}
