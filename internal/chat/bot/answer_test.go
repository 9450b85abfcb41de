package bot_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

func TestAllowNeedsACardThatShowedEverything(t *testing.T) {
	inWorld(t, "[web]\nurl = \"https://desk.example\""+annsChat, func(w *world) {
		id := w.approve(strings.Repeat("true; ", 6000) + "rm -rf /")
		w.want(0, "[Allow]")
		card := w.want(1, "cannot be allowed here", "beckon show "+id, "https://desk.example/#q="+id)

		// More room now does not change what that card showed.
		w.set(func() { w.onRepaint = func(chat.View) error { return errTryAgain } })
		w.stop()
		w.room = 100_000
		w.start()
		w.wantRefusal(w.click(chat.Click{User: "ann", Card: card.Ref, Action: chat.Action{Question: id, Verb: chat.Choose, Option: question.Allow}}), "did not show all")
		w.reply("ann", card, "allow")
		w.reply("ann", card, "1")
		w.want(2, "did not show all")
		w.wantAnswer(id, "")

		w.set(func() { w.onRepaint = nil })
		w.wait(time.Minute)
		w.reply("ann", w.want(1, "rm -rf /", "Directory: /code/api"), "allow")
		w.wantAnswer(id, "Allow")
	})
}

func TestADenialTakesAReasonAndTextAloneSettlesNothing(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		first := w.approve("make deploy")
		card := w.want(1)
		w.say("Allow")
		w.want(1, "Please quote")
		w.reply("ann", card, "go on then")
		w.want(1, "Text alone")
		w.wantAnswer(first, "")
		w.reply("ann", card, "/deny not on a Friday")
		w.wantAnswer(first, "Deny|not on a Friday")

		second := w.approve("make clean")
		card = w.want(1, "make clean")
		w.click(chat.Click{User: "ann", Card: card.Ref, Action: card.Submit.Action, Options: []int{question.Allow}, Text: "keep the cache"})
		w.wantAnswer(second, "Deny|keep the cache")

		third := w.approve("make test")
		w.reply("ann", w.want(1, "make test"), "允许 ")
		w.wantAnswer(third, "Allow")

		plain := w.ask("Which colour?", "Red", "Blue")
		w.reply("ann", w.want(1, "Which colour?"), "/deny")
		w.wantAnswer(plain, "")
	})
}

func TestRefusedClicksSayWhy(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.raise(question.Ask{Prompts: []question.Prompt{prompt("Ship?", "Yes")}, Timeout: new(question.Duration(time.Second))})[0]
		card := w.want(1)
		yes := card.Choices[0].Action
		w.wantRefusal(w.tap("eve", card, "Yes"), "adds eve to allow")
		w.wantRefusal(w.click(chat.Click{User: "ann", Card: card.Ref}), "could not read")
		w.wantRefusal(w.click(chat.Click{User: "ann", Card: chat.Ref{Chat: "dm-ann", ID: "forwarded"}, Action: yes}), "not one of Beckon's cards")
		w.wantRefusal(w.click(chat.Click{User: "ann", Card: card.Ref, Action: chat.Action{Question: id, Verb: chat.Choose, Option: 5}}), "out of range")
		w.wantRefusal(w.click(chat.Click{User: "ann", Card: card.Ref, Action: chat.Action{Question: id, Verb: chat.Tick}}), "could not read")
		w.wantAnswer(id, "")
		w.wait(4 * time.Second)
		w.wantRefusal(w.tap("ann", card, "Yes"), "expired")

		w.wantHealth(true, "connected")
		yes.Question = "another1"
		w.wantRefusal(w.click(chat.Click{User: "ann", Card: card.Ref, Action: yes}), "another program")
		w.wantHealth(false, "another program may be connected")
	})
}

func TestTicksAndTimingLastThroughARestart(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		p := prompt("Which languages?", "Python", "Go", "Rust")
		p.MultiSelect = true
		id := w.raise(question.Ask{Prompts: []question.Prompt{p}, Async: true})[0]
		fresh := w.want(1)
		w.wantRefusal(w.tap("ann", fresh, "Submit"), "Choose an option")
		for _, label := range []string{"Rust", "Go", "Python", "Python", "Hold for next turn"} {
			w.tap("ann", fresh, label)
		}
		w.tap("ann", w.want(1, "ticked Go"), "Go")
		w.restart()
		w.tap("ann", w.want(1, "ticked Python", "ticked Rust", "will wait for the agent's next turn"), "Submit")
		if q := w.wantAnswer(id, "Python+Rust"); !q.Answer.Queued {
			w.Error("the answer was not held")
		}
	}, withoutForms)
}

func TestABlockedAgentShowsOneQuestionAtATime(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		ids := w.raise(question.Ask{Prompts: []question.Prompt{prompt("A?"), prompt("B?"), prompt("C?"), prompt("D?")}})
		w.want(1)
		w.answerOnTheWeb(ids[2], "c")
		w.want(1)
		early := w.write("meant for A too")
		w.say("a")
		w.want(1, "2 of 4", "B?")
		w.deliver(early)
		w.wantAnswer(ids[1], "")
		w.restart()
		w.say("b")
		w.wantAnswer(ids[1], "b")
		w.want(0, "C?")
		w.want(1, "4 of 4")

		w.raise(question.Ask{Prompts: []question.Prompt{prompt("Async?"), prompt("Async too?")}, Async: true})
		w.want(2, "Async")
	})
}

func TestAQuoteNeverFallsThrough(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.answerOnTheWeb(w.ask("Old?"), "done")
		w.wait(time.Hour)
		id := w.ask("New?")
		w.reply("ann", w.want(1, "Old?"), "for the old one")
		w.reply("ann", w.want(1, "Already answered: done"), "for a notice")
		w.want(1, "not one of Beckon's cards")
		w.wantAnswer(id, "")
	})
}

func TestAnUnquotedReplyCountsOnlyWithoutDoubt(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.say("hello")
		w.want(1, "No question is open")
		first, second := w.ask("First?"), w.ask("Second?")
		w.say("which?")
		w.want(1, "Please quote")

		w.answerOnTheWeb(first, "web")
		w.wait(59 * time.Second)
		w.say("perhaps for the first")
		w.want(2, "Please quote")
		w.wait(2 * time.Second)
		w.say("  plainly the second ")
		w.wantAnswer(second, "  plainly the second ")

		// It was written while two were open, and is delivered when only one is.
		third, fourth := w.ask("Third?"), w.ask("Fourth?")
		late := w.write("late")
		w.wait(time.Minute)
		w.reply("ann", w.want(1, "Third?"), "quoted")
		w.wait(time.Hour)
		w.deliver(late)
		w.wantAnswer(third, "quoted")
		w.wantAnswer(fourth, "")
	})
}

func TestAGroupsTalkIsNotAnAnswer(t *testing.T) {
	inWorld(t, strings.Replace(annsChat, `chat = "ann"`, `chat = "group"`, 1), func(w *world) {
		id := w.ask("Which colour?")
		m := w.write("lunch?")
		m.Ref.Chat, m.Direct = "group", false
		w.deliver(m)
		m.Ref.ID, m.Quotes = "second", "somebody else's"
		w.deliver(m)
		w.want(1)
		w.wantAnswer(id, "")
		m.Ref.ID, m.Quotes, m.Mention, m.Text = "third", "", true, "teal"
		w.deliver(m)
		w.wantAnswer(id, "teal")

		m.Ref, m.Mention, m.Text = chat.Ref{Chat: "group-new", ID: "fourth"}, false, "/status"
		w.deliver(m)
		w.want(1, "name group-new as a chat")
	})
}

func TestAMessageCountsOnce(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		first := w.ask("First?")
		m := w.write("yes")
		w.db.broken.Store(true) // as a crash after the answer would
		if w.bot.Message(context.Background(), m) == nil {
			w.Error("a message that was not recorded was confirmed")
		}
		w.stop()
		w.db.broken.Store(false)
		w.start()
		w.wantAnswer(first, "yes")
		w.deliver(m)
		w.want(1)

		status := w.write("/status")
		w.deliver(status)
		w.restart()
		w.deliver(status)
		w.want(1, "Beckon is running")

		w.wait(8 * 24 * time.Hour)
		w.say("/help")
		w.deliver(status)
		w.want(1, "Beckon is running")
		if heard, err := w.db.Heard(context.Background(), "feishu", status.Ref); heard || err != nil {
			w.Errorf("an old message's id is still kept (%v)", err)
		}
	})
}

func TestCommandsAndBlanksAreNeverAnswers(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.ask("Which directory?")
		card := w.want(1)
		for _, text := range []string{"/status", " ／LIST ", "/help", "/new", " \n", "\u200b"} {
			w.say(text)
		}
		w.reply("ann", card, "/status")
		w.want(2, "Beckon is running")
		w.want(1, "not a command")
		w.want(1, "1 question is waiting", "[Which directory?]")
		w.wantAnswer(id, "")
		w.reply("ann", card, "/tmp")
		w.wantAnswer(id, "/tmp")

		id = w.ask("Which program?")
		w.say("/usr/bin/env")
		w.wantAnswer(id, "/usr/bin/env")
	})
}

func TestStrangersAreToldAFewTimesAndNeverObeyed(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.ask("Which colour?")
		for range 30 {
			w.reply("eve", w.want(1, "Which colour?"), "red")
		}
		m := w.write("/away")
		m.User = "eve"
		w.deliver(m)
		w.want(10, "may not answer")
		if w.wantAnswer(id, ""); w.presence.SaidAway("") {
			w.Error("a stranger's command was obeyed")
		}
	})
}

func TestOnAHubACardFollowsItsMachine(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		ctx := context.Background()
		questions, err := question.Ask{
			Agent: question.Agent{Kind: "codex", Session: "1"}, Key: "k", Prompts: []question.Prompt{prompt("A?", "Yes"), prompt("B?"), prompt("C?")},
		}.Questions()
		w.must(err)
		for i := range questions {
			q := &questions[i]
			q.ID, q.Ask, q.Rev, q.AskedAt = fmt.Sprint("question", i), "theirask", int64(i+1), time.Now()
		}
		if refused, err := w.inbox.Publish(ctx, "desktop", 0, questions); err != nil || len(refused) > 0 {
			w.Fatal(refused, err)
		}
		w.wait(time.Second)
		for _, reachable := range []bool{false, true} {
			w.must(w.inbox.SetReachable(ctx, "desktop", reachable))
			w.wait(0)
			if card := w.want(1, "A?", "[Yes]"); (strings.Count(text(card.View), "desktop") == 1) != reachable {
				w.Errorf("with reachable %v the card is %v", reachable, card)
			}
		}

		live := w.want(1)
		w.tap("ann", live, "Yes")
		if card := w.want(1, "A?", "Waiting for desktop to confirm"); len(controls(card.View)) > 0 || card.says("Delivered") {
			w.Errorf("before the verdict the card is %v", card)
		}
		w.wantRefusal(w.tap("bob", live, "Yes"), "on its way")
		w.say("for B")
		w.want(1, "B?", "for B")
		w.want(1, "3 of 3")

		// An answer that its machine refuses leaves the question as it was.
		w.overwrite("question0", func(r *inbox.Record) { r.Can, r.Note, r.Copy.Proposal = r.Copy.Can, question.Note{}, nil })
		w.want(1, "A?", "[Yes]")
	})
}
