package bot_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/question"
)

const tokenBody = "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"

// token is built when it is needed, or scanners would flag this file.
func token() string { return "gh" + "p_" + tokenBody }

// watchFor fails the test if a text is in anything that the platform is ever given.
func (w *world) watchFor(text string) (check func(any)) {
	check = func(given any) {
		if encoded, err := json.Marshal(given); err != nil || strings.Contains(string(encoded), text) {
			w.Errorf("%q left in %s (%v)", text, encoded, err)
		}
	}
	w.set(func() {
		w.onSend = func(m chat.Outgoing) error { check(m); return nil }
		w.onRepaint = func(v chat.View) error { check(v); return nil }
	})
	return check
}

func TestNoMessageHoldsASecret(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		check, with := w.watchFor(tokenBody[:12]), func(s string) string { return s + " " + token() }
		id := w.raise(question.Ask{
			Agent:   question.Agent{Dir: "/code/" + token(), Branch: token(), Title: with("Title"), Place: token()},
			Context: with("Context"), Note: question.Note{Code: "x", Text: with("Note"), Chinese: with("备注")},
			Prompts: []question.Prompt{{
				Header: token(), Question: with("Which key?"), Detail: with("Detail"),
				Options: []question.Option{{Label: with("Use"), Description: with("About")}, {Label: "Neither"}},
			}},
		})[0]
		card := w.want(1, "Which key?", "secrets are hidden")
		w.wait(15 * time.Minute)
		w.want(1, "Reminder")
		w.say("/list")
		w.say("/agents")

		w.reply("ann", card, card.Choices[0].Label.En) // as it was shown
		w.wantAnswer(id, with("Use"))
		check(w.tap("bob", card, "Neither"))
		w.report(question.Report{ID: id, State: question.Undelivered, Note: question.Note{Code: "x", Text: with("Gone")}})
		w.want(1, "did not reach")

		written := w.ask("Paste it?")
		w.reply("ann", w.want(1, "Paste it?"), with("here:"))
		w.wantAnswer(written, with("here:"))
		w.reply("ann", w.want(1, "Paste it?", "→ here:"), "again")
		w.want(1, "Already answered: here:")

		w.setAway("", true)
		turn := w.finish(with("Done."))
		done := w.want(1, "Done.", "1 secret is hidden")
		w.report(question.Report{ID: turn, State: question.Withdrawn})
		w.reply("ann", done, with("Try"))
		w.want(1, "You wrote:\nTry")
	})
}

func TestAllowIsKeptOnlyIfWhatIsHiddenCannotChangeWhatRuns(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		safe := w.approve("GH_TOKEN=" + token() + " gh pr list")
		w.tap("ann", w.want(1, "gh pr list", "1 secret is hidden"), "Allow")
		w.wantAnswer(safe, "Allow")

		risky := w.approve("PASSWORD=shutdownnow; $PASSWORD")
		card := w.want(1, "$PASSWORD", "cannot be allowed here", "[Deny]")
		w.want(0, "shutdownnow")
		w.want(0, "[Allow]")
		w.reply("ann", card, "allow")
		w.wantRefusal(w.click(chat.Click{User: "ann", Card: card.Ref, Action: chat.Action{Question: risky, Verb: chat.Choose}}), "cannot be allowed")
		w.wantAnswer(risky, "")

		w.reconfigure("[notify]\nmask = false" + annsChat)
		w.tap("ann", w.want(1, "shutdownnow"), "Allow")
		w.wantAnswer(risky, "Allow")
	})
}

func TestAnAnnouncedKindKeepsItsTextAtHome(t *testing.T) {
	inWorld(t, "[web]\nurl = 'https://desk.example'"+annsChat+"announce = ['approval']", func(w *world) {
		check := w.watchFor("private")
		id := w.raise(question.Ask{
			Kind: question.KindApproval, Context: "private", Note: question.Note{Code: "x", Text: "private"},
			Agent:   question.Agent{Dir: "/private/api", Title: "private", Branch: "private"},
			Prompts: []question.Prompt{{Header: "private", Question: "private?", Detail: "private"}},
		})[0]
		card := w.want(1, "Approval", "Codex [", "api", "https://desk.example/#q="+id)
		w.reply("ann", card, "/deny")
		w.want(1, "only told of it")
		w.wantRefusal(w.click(chat.Click{User: "ann", Card: card.Ref, Action: chat.Action{Question: id, Verb: chat.Choose}}), "only told of it")
		w.wantAnswer(id, "")
		w.wait(15 * time.Minute)
		w.want(1, "Reminder", "[Approval · api]")

		_, err := w.inbox.Answer(context.Background(), id, question.Reply{Options: []int{question.Deny}, Text: "private", By: "web"})
		w.must(err)
		check(w.click(chat.Click{User: "ann", Card: card.Ref, Action: chat.Action{Question: id, Verb: chat.Choose}}))
		w.report(question.Report{ID: id, State: question.Undelivered, Note: question.Note{Code: "x", Text: "private"}})
		w.want(1, "did not reach")
	})
}

func TestWhatAChatIsNotShownIsCounted(t *testing.T) {
	inWorld(t, teamRoutes, func(w *world) {
		w.watchFor("Hush")
		w.raise(question.Ask{Agent: question.Agent{Dir: "/code/secret"}, Prompts: []question.Prompt{prompt("Hush?")}})
		kept := w.publish("server", question.Ask{Prompts: []question.Prompt{prompt("Anything?")}})[0]
		kept.ID, kept.Ask, kept.Question, kept.NoChat = "keptathome", "keptathome", "Hush too?", true
		w.republish("server", kept)
		w.say("/status")
		w.say("/list")
		w.want(2, "1 question is waiting", "2 are waiting that this chat is not shown")
	})
}

func TestAnEditedConfigurationAppliesWithoutAReconnect(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.approve("make deploy")
		w.reconfigure(annsChat + "[[route]]\ndir = '/code'\nto = []")
		w.want(0, "make deploy")
		w.want(1, "no longer shows this")
		w.approve("make clean")
		w.want(1)

		w.reconfigure(annsChat + "[[route]]\nto = ['feishu:group']\nallow = ['feishu:cat']")
		w.want(1, "make clean")
		w.tap("cat", w.want(1, "make deploy"), "Allow")
		w.wantAnswer(id, "Allow")
		if w.listens != 1 {
			w.Errorf("it connected %d times", w.listens)
		}
	})
}

func TestForgettingErasesEveryMessageOfAQuestion(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.approve(strings.Repeat("echo regret\n", 500) + "true")
		w.tap("ann", w.want(1, "[Allow]"), "Allow")
		w.report(question.Report{ID: id, State: question.Undelivered})
		w.want(4, "regret") // two parts, the card and the alert
		w.wantNothingLeft()

		w.set(func() { w.onRepaint = func(chat.View) error { return errTryAgain } })
		w.must(w.inbox.Forget(context.Background(), id))
		w.stop()
		w.onRepaint = nil
		w.start()
		w.want(0, "regret")
		w.want(4, "Erased")
		w.wantNothingLeft()
	})
}

// The daemon takes calls as it starts its bots, and set-up makes this one at once.
func TestRetiringWaitsForTheBotToRun(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.approve("make deploy")
		w.stop()
		w.prepare()
		ctx, cancel := context.WithTimeout(w.ctx, time.Minute)
		defer cancel()
		time.AfterFunc(time.Second, func() { w.parts.Go(func() { _ = w.bot.Run(w.ctx) }) })
		if closed, left, err := w.bot.Retire(ctx); closed != 1 || left != 0 || err != nil {
			w.Errorf("%d closed and %d left (%v)", closed, left, err)
		}
		w.wait(time.Hour)
		w.want(1, "Disconnected")
	})
}

func TestRetiringLeavesNoCardThatLooksLive(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.answerOnTheWeb(w.ask("Old?"), "done")
		id := w.approve("make deploy")
		if closed, left, err := w.bot.Retire(w.ctx); closed != 1 || left != 0 || err != nil {
			w.Errorf("%d closed and %d left (%v)", closed, left, err)
		}
		w.report(question.Report{ID: id, Note: question.Note{Code: "x", Text: "A note"}})
		w.ask("New?")
		w.wait(time.Hour)
		w.want(2)
		if card := w.want(1, "Disconnected"); len(controls(card.View)) > 0 {
			w.Error(card)
		}
		w.restart()
		w.want(1, "make deploy", "[Allow]")
	})
}
