package bot_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/question"
)

// night is quiet from an hour after the test starts, for eight hours. A bubble's clock starts at midnight, UTC.
func night() string {
	start := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Local()
	return fmt.Sprintf("[notify]\nquiet = '%s-%s'", start.Add(time.Hour).Format("15:04"), start.Add(9*time.Hour).Format("15:04"))
}

func (w *world) wantSounds(n int) {
	w.Helper()
	if loud := slices.DeleteFunc(w.all(), func(m message) bool { return m.silent }); len(loud) != n {
		w.Fatalf("%d messages made a sound, want %d:\n%v", len(loud), n, loud)
	}
}

func TestANightOfQuestionsMakesNoSoundAndOneList(t *testing.T) {
	for name, c := range map[string]struct {
		platform func(*fake)
		cards    int
	}{"sent silently": {silent, 7}, "held": {func(*fake) {}, 0}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, night()+annsChat, func(w *world) {
				w.setAway("", true)
				w.wait(time.Hour)
				for i := range 6 {
					w.ask(fmt.Sprintf("At hour %d?", i), "Yes")
					if w.wait(time.Hour); i == 3 {
						w.restart()
					}
				}
				w.answerOnTheWeb(w.ask("Settled in the night?"), "yes")
				w.wait(2*time.Hour - 1)
				w.want(c.cards)
				w.wantSounds(0)

				w.wait(1)
				list := w.want(1, "Quiet time is over: 6 questions are waiting")
				w.restart()
				w.wait(12 * time.Hour)
				w.want(c.cards + 1)
				w.wantSounds(1)
				w.tap("ann", list, "At hour 2?")
				w.want(c.cards/7+1, "At hour 2?", "[Yes]")
			}, c.platform)
		})
	}
}

func TestTheListComesIfBeckonWasDownWhenTheQuietEnded(t *testing.T) {
	inWorld(t, night()+annsChat, func(w *world) {
		w.wait(50 * time.Minute)
		w.ask("Before bed?")
		w.wait(time.Hour)
		w.ask("At night?")
		w.stop()
		w.wait(10 * time.Hour)
		w.start()
		w.want(1, "Quiet time is over: 2 questions")
		w.restart()
		w.want(2)
	})
}

func TestAMorningWithNothingWaitingHasNoList(t *testing.T) {
	inWorld(t, night()+annsChat, func(w *world) {
		w.wait(2 * time.Hour)
		w.answerOnTheWeb(w.ask("At night?"), "yes")
		w.wait(8 * time.Hour)
		w.stop()
		w.start()
		w.ask("By day?")
		w.want(1, "By day?")
		w.want(1)
	})
}

func TestMuteHoldsEvenAnAlert(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.ask("Which colour?", "Red")
		w.tap("ann", w.want(1), "Red")
		w.say("/mute")
		w.want(1, "Say for how long", "/mute 2h")
		w.say("/mute 1h 30m")
		w.want(1, "For the next 1h 30m")
		w.report(question.Report{ID: id, State: question.Undelivered})
		w.ask("Muted?")
		w.restart()
		w.wait(time.Hour)
		w.want(3)
		w.say("/mute 0s")
		w.want(1, "sound again")
		w.want(1, "did not reach")
		w.want(1, "Quiet time is over", "[Muted?]")
	})
}

func TestAMachinesOwnQuietHoldsOnlyItsQuestions(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.must(w.presence.SetRemote(context.Background(), "desktop", presence.Remote{QuietUntil: time.Now().Add(10 * time.Minute)}))
		w.publish("desktop", question.Ask{Prompts: []question.Prompt{prompt("Theirs?")}})
		w.ask("Ours?")
		w.want(2)
		w.wantSounds(1)
		w.wait(10 * time.Minute)
		w.want(1, "Quiet time is over")
	}, silent)
}

func TestAwayForAWhile(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.say("/away soon")
		w.want(1, "Nothing was changed")
		w.say("/away 2h")
		w.want(1, "away for the next 2h:")
		w.wait(2*time.Hour - time.Second)
		w.askOnScreen("While away?")
		w.want(1, "While away?")
		w.wait(time.Second)
		w.askOnScreen("After?")
		w.want(0, "After?")
		w.say("/back")
		w.want(1, "Away is off", "waits 30s", "2 questions are waiting")
	})
}

func TestLeavingEndsTheGrace(t *testing.T) {
	inWorld(t, "[notify]\nidle = '3s'"+annsChat, func(w *world) {
		w.pressAKey()
		w.askOnScreen("Still there?")
		w.wait(2 * time.Second)
		w.want(0)
		w.wait(time.Second)
		w.want(1, "Still there?")
	})
}
