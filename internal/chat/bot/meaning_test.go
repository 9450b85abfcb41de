package bot_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/question"
)

func TestNoUnquotedCommandIsAnAnswer(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.ask("Which flag?", "Yes", "No")
		for _, text := range []string{"/--help", "/2", "/?", "/review-pr 12", "/plugin:run", "/list2", "/", "\u200b/new", "/模型"} {
			w.say(text)
		}
		w.want(9, "not a command")
		for _, text := range []string{"/beckon", "/beckon --help"} {
			w.reply("ann", w.want(1, "Which flag?"), text)
		}
		for _, text := range []string{"/--help", "/a/b"} {
			w.deliver(chat.Message{Ref: chat.Ref{Chat: "dm-ann"}, User: "ann", At: time.Now(), Text: text, Direct: true, Command: true, ReplyPath: "path"})
		}
		if last := w.want(13, "/status: how"); last.replyPath != "path" {
			w.Errorf("a command's response goes by %q", last.replyPath)
		}
		w.wantAnswer(id, "")
	})
}

func TestANumberThatWasPrintedSelectsOrIsRefused(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		for _, typed := range []string{"2", "2.", "２）"} {
			id := w.ask("How long, "+typed+"?", "30 seconds", "5 minutes")
			w.say(typed)
			w.wantAnswer(id, "5 minutes")
		}
		id := w.ask("How many?", "2 replicas", "1 replica")
		w.say("2")
		w.want(1, "fits several options")
		w.wantAnswer(id, "")

		w.numbers = false
		w.say("2")
		w.wantAnswer(id, "2")
	}, func(f *fake) { f.numbers = true })
}

func TestWhatIsNotTextIsRefusedAloud(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.ask("Which design?")
		for _, caption := range []string{"", "this one"} {
			for _, quotes := range []string{"", w.want(1, "Which design?").Ref.ID} {
				m := w.write(caption)
				m.Omits, m.Quotes = chat.Image, quotes
				w.deliver(m)
			}
		}
		w.want(4, "cannot pass on a picture")
		edit := w.write("the other one")
		edit.Edited = true
		w.deliver(edit)
		w.want(1, "An edit is not passed on")

		amongThemselves := w.write("")
		amongThemselves.Ref.Chat, amongThemselves.Direct, amongThemselves.Omits = "group", false, chat.Recording
		w.deliver(amongThemselves)
		w.want(6)
		w.wantAnswer(id, "")
	})
}

func TestWhatIsInTheFieldIsNeverDropped(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		press := func(card message, a chat.Action) chat.Outcome {
			return w.click(chat.Click{User: "ann", Card: card.Ref, Action: a, Text: "but keep the backup"})
		}
		approval := w.approve("make clean")
		card := w.want(1)
		w.wantRefusal(press(card, card.Choices[question.Allow].Action), "would drop what you wrote")
		press(card, card.Choices[question.Deny].Action)
		w.wantAnswer(approval, "Deny|but keep the backup")

		asked := w.ask("Delete it?", "Yes")
		card = w.want(1, "Delete it?")
		w.wantRefusal(press(card, card.Buttons[0].Action), "would drop what you wrote")
		press(card, card.Choices[0].Action)
		w.wantAnswer(asked, "Yes|but keep the backup")
	})
}

func TestAReplyThatWasInTimeCountsThoughBeckonWasDown(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		timed := func(text string) (string, message) {
			id := w.raise(question.Ask{Prompts: []question.Prompt{prompt(text)}, Timeout: new(question.Duration(time.Minute))})[0]
			return id, w.want(1, text)
		}
		first, firstCard := timed("First?")
		_, secondCard := timed("Second?")
		timed("Third?")
		w.stop()
		early := w.write("in time")
		w.wait(time.Hour)
		late := w.write("too late")
		early.Quotes, late.Quotes = firstCard.Ref.ID, secondCard.Ref.ID
		w.backlog = func(r chat.Receiver) {
			time.Sleep(5 * time.Second)
			for _, m := range []chat.Message{early, late} {
				if err := r.Message(context.Background(), m); err != nil {
					w.Error(err)
				}
			}
		}
		w.start()
		w.wait(5 * time.Second)
		w.wantAnswer(first, "in time")
		w.want(1, "No longer open: expired")
		w.want(2, "Expired")
	})
}

func TestAChatThatIsDownHoldsUpADeadlineOnlyBriefly(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.raise(question.Ask{Prompts: []question.Prompt{prompt("Ship?")}, Timeout: new(question.Duration(time.Second))})
		w.wait(30 * time.Second)
		w.want(1, "Expired")
	}, func(f *fake) { f.onListen = func() error { return errTryAgain } })
}

func TestAnAnswerThatItsMachineOverruledGetsAMessage(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		q := w.publish("desktop", question.Ask{Kind: question.KindApproval, Prompts: []question.Prompt{{Question: "Run this?", Detail: "make deploy"}}})[0]
		w.tap("ann", w.want(1), "Deny")
		q.State, q.Can, q.Answer = question.Delivered, nil, &question.Answer{Options: []int{question.Allow}, Selected: []string{"Allow"}, By: "cli"}
		w.republish("desktop", q)
		w.restart()
		w.want(1, "An answer did not count", "Too late to count", "What counted instead: Allow")
		if card := w.want(1, "An answer did not count · Delivered"); card.Tone == chat.Success {
			w.Errorf("the card looks like a receipt: %v", card)
		}
		w.want(2)
		w.wantNothingLeft()
	})
}

func TestARepaintThatTimedOutLeavesNoStaleCard(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.ask("Which colour?")
		failOnce := func() {
			w.set(func() { w.onRepaint = func(chat.View) error { w.onRepaint = nil; return errMaybeSent } })
		}
		note := func(text string) { w.report(question.Report{ID: id, Note: question.Note{Code: "x", Text: text}}) }

		// It took effect, and then the question went back to how it was.
		note("Calm")
		failOnce()
		note("Stormy")
		note("Calm")
		w.wait(time.Second)
		w.want(1, "Calm")

		// It takes effect only after a newer one has.
		w.wait(time.Hour)
		failOnce()
		note("Stormy")
		late := w.want(1, "Stormy").View
		w.report(question.Report{ID: id, State: question.Withdrawn})
		w.wait(time.Second)
		w.restart()
		w.must(w.Repaint(context.Background(), w.want(1, "Withdrawn").Ref, late))
		w.wait(time.Minute)
		w.want(1, "Withdrawn")
		w.wantNothingLeft()
	})
}

func TestACardComesSoonAfterAShortOutage(t *testing.T) {
	for _, outage := range []time.Duration{5 * time.Second, 33 * time.Second, 70 * time.Second, 100 * time.Second} {
		for _, failure := range []error{errServerDown, errTryAgain} {
			t.Run(outage.String()+" "+failure.Error(), func(t *testing.T) {
				inWorld(t, annsChat, func(w *world) {
					start := time.Now()
					w.set(func() {
						w.onSend = func(chat.Outgoing) error {
							if time.Since(start) < outage {
								return failure
							}
							return nil
						}
					})
					w.ask("First?")
					w.ask("Second?")
					w.wait(outage + 15*time.Second)
					w.want(2)
				})
			})
		}
	}
}

func TestAFailingServerGetsFewAttempts(t *testing.T) {
	inWorld(t, "[notify]\nremind = []"+annsChat, func(w *world) {
		w.ask("Which colour?")
		if w.wait(24 * time.Hour); len(w.attempts) > 20 {
			w.Errorf("%d attempts in a day, each of which may have posted", len(w.attempts))
		}
	}, func(f *fake) { f.onSend = func(chat.Outgoing) error { return errServerDown } })
}

func TestOnlyAContentErrorStripsACard(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		closed := &chat.Failure{Class: chat.Permanent, After: 30 * time.Second, Fix: "reopen the topic", Err: errTryAgain.Err}
		w.failSends(closed, closed)
		id := w.ask("Which colour?", "Red")
		w.wantHealth(false, "reopen the topic")
		w.wait(time.Minute)
		w.want(1, "Which colour?", "[Red]")

		w.set(func() { w.onRepaint = func(chat.View) error { w.onRepaint = nil; return closed } })
		w.answerOnTheWeb(id, "Red")
		w.wait(30 * time.Second)
		w.want(1, "Which colour?", "→ Red")

		w.failSends(&chat.Failure{Class: chat.Rejected, Err: errTryAgain.Err})
		w.ask("Rude?")
		w.want(1, "refused the card's text")
	})
}

func (w *world) propose(plan string) string {
	w.Helper()
	return w.raise(question.Ask{Kind: question.KindPlan, Agent: question.Agent{Dir: "/code/api"}, Prompts: []question.Prompt{{Question: "Go ahead?", Detail: plan}}})[0]
}

func longPlan() string {
	return "# Move the cart\n" + strings.Repeat("- One more careful step\n", 400) + "- The last step"
}

func TestALongPlanIsApprovedOnlyOnceAllOfItHasBeenSent(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.failSends(nil, errPermanent)
		id := w.propose(longPlan())
		w.reply("ann", w.want(1, "part 1 of 3"), "approve")
		w.wantAnswer(id, "")
		w.restart()
		w.want(1, "part 1 of 3")
		w.want(1, "part 3 of 3", "- The last step")
		w.wantSounds(2) // the refusal and the card

		w.restart()
		w.tap("ann", w.want(1, "Move the cart", "in the 3 messages above", "Directory: /code/api"), "Approve")
		w.wantAnswer(id, "Approve")
		w.want(1, "→ Approve", "in the 3 messages above")
	}, silent)
}

func TestAPlanWhosePartIsRejectedCannotBeApproved(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.failSends(nil, &chat.Failure{Class: chat.Rejected, Err: errTryAgain.Err})
		id := w.propose(longPlan())
		w.reply("ann", w.want(1, "cannot be allowed here"), "approve")
		w.wantAnswer(id, "")
	})
}

func TestAChatWithOnlyButtonsIsRepaintedOnce(t *testing.T) {
	inWorld(t, "[ntfy]\ntopic = 'topic-for-questions'\nreply_topic = 'topic-for-presses'", func(w *world) {
		id := w.ask("Which colour?", "Red", "Blue")
		w.wait(15 * time.Minute)
		if reminder := w.want(1, "Reminder", "Which colour?"); len(controls(reminder.View)) > 0 {
			w.Error(reminder)
		}
		w.tap("", w.want(1, "[Blue]"), "Blue")
		if q := w.wantAnswer(id, "Blue"); q.Answer.By != "ntfy" {
			w.Errorf("it is by %q", q.Answer.By)
		}
		w.report(question.Report{ID: id, State: question.Delivered})
		if card := w.want(1, "Delivered"); len(card.repaints) != 1 {
			w.Errorf("%d repaints", len(card.repaints))
		}
		w.approve("make deploy")
		w.want(1, "Approval", "not sent to this chat")
	}, func(f *fake) {
		f.traits = chat.Traits{Name: "ntfy", OnlyButtons: 3, Anonymous: true, RepaintsOnce: true, Silent: true}
	})
}
