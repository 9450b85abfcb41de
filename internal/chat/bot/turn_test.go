package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/question"
)

func (w *world) stopWith(session string, p question.Prompt) string {
	w.Helper()
	return w.raise(question.Ask{Kind: question.KindTurn, Agent: question.Agent{Session: session, Dir: "/code/api"}, Prompts: []question.Prompt{p}})[0]
}

func (w *world) finish(message string) string {
	w.Helper()
	return w.stopWith("", question.Finished(message))
}

func (w *world) pressAKey() { w.idleSince.Store(new(time.Now())) }

func TestAPersonWhoIsHereGetsNoTurns(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		for i := range 20 {
			w.pressAKey()
			w.stopWith("one", question.Finished(fmt.Sprint("Done with ", i)))
			w.wait(4 * time.Minute)
		}
		w.want(0)
		w.wait(time.Minute)
		w.want(1, "Finished", "Done with 19")
		w.want(1)
	})
}

func TestATurnIsContinuedFromItsCard(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.setAway("", true)
		id := w.finish("I added the table.\n\nDrop 0042 or renumber it?")
		w.want(1, "I added the table.", "Drop 0042")
		m := w.write("renumber it")
		m.Name = "Ann"
		w.deliver(m)
		w.wantAnswer(id, "renumber it")
		w.report(question.Report{ID: id, State: question.Delivered})
		w.want(1, "Delivered", "→ renumber it", "By Ann, in Feishu")

		failed := w.stopWith("", question.FailedWith("overloaded"))
		w.tap("ann", w.want(1, "Failed", "overloaded"), "Continue")
		w.wantAnswer(failed, "Continue")

		w.finish("Nothing more to do.")
		w.tap("ann", w.want(1, "Nothing more"), "Dismiss")
		w.want(0, "Nothing more")
		w.want(1, "No longer waiting")
		w.want(3)
	})
}

func TestWhenTurnsGoToChat(t *testing.T) {
	for turns, want := range map[string][3]int{"away": {0, 0, 1}, "always": {0, 1, 1}, "never": {0, 0, 0}} {
		t.Run(turns, func(t *testing.T) {
			inWorld(t, "[notify]\nturns = '"+turns+"'"+annsChat, func(w *world) {
				w.finish("Done.")
				w.want(want[0])
				w.wait(30 * time.Second)
				w.want(want[1])
				w.setAway("", true)
				w.want(want[2])
				w.say("/list")
				w.want(1, "1 agent has stopped", "[Finished: Done.]")
			})
		})
	}
}

func TestATurnWaitsWhileItsAgentHasAQuestionOpen(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.setAway("", true)
		asked := w.raise(question.Ask{Agent: question.Agent{Session: "one"}, Prompts: []question.Prompt{prompt("Which colour?")}, Async: true})[0]
		w.stopWith("one", question.Finished("I asked about colours."))
		w.restart()
		w.want(1)
		w.report(question.Report{ID: asked, State: question.Withdrawn})
		w.want(1, "I asked about colours.")
	})
}

func TestLeavingSendsSeveralTurnsAsOneListAndRemindsOnce(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		first := w.finish("First is done.")
		w.finish("Second is done.")
		w.wait(2 * time.Hour)
		w.setAway("", true)
		list := w.want(1, "2 agents have stopped", "[Finished: First is done.]\n[Finished: Second is done.]")
		w.want(1)
		w.wait(15*time.Minute - 1)
		w.want(1)
		w.wait(1)
		w.want(1, "Reminder: 2 agents have stopped")
		w.restart()
		w.wait(24 * time.Hour)
		w.want(2)

		w.say("for whom?")
		w.want(1, "Tap one in the list")
		w.tap("ann", list, "Finished: First is done.")
		w.say("go on")
		w.want(1, "more than one thing", "quote the card")
		w.wantAnswer(first, "")
		w.reply("ann", w.want(1, "First is done.", "[Dismiss]"), "go on")
		w.wantAnswer(first, "go on")
	})
}

func TestAListThatIsAChatsFirstMessageLeadsToItsCards(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.finish("Done.")
		w.deliver(chat.Message{Ref: chat.Ref{Chat: "dm-ann"}, User: "ann", At: time.Now(), Text: "/list", Direct: true, Command: true})
		w.tap("ann", w.want(1), "Finished: Done.")
		w.want(1, "Done.", "[Dismiss]")
	})
}

func TestAPersonWhoIsBackIsNotRemindedOfATurn(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.setAway("", true)
		w.finish("Done.")
		w.setAway("", false)
		w.wait(time.Hour)
		w.want(1)
	})
}

func TestAReplyToAnOvertakenTurnIsGivenBack(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.setAway("", true)
		id := w.stopWith("one", question.Finished("Done."))
		card := w.want(1)
		w.report(question.Report{ID: id, State: question.Withdrawn})
		w.say("loose words")
		w.want(1, "did not reach", "loose words")

		next := w.stopWith("one", question.Finished("Done again."))
		w.say("crossed words")
		w.want(1, "another card closed a moment ago")
		w.wait(time.Hour)
		w.reply("ann", card, "quoted words")
		w.want(1, "did not reach", "quoted words")
		w.wantRefusal(w.click(chat.Click{User: "ann", Card: card.Ref, Action: card.Submit.Action, Text: "words in the field"}), "no longer waiting")
		w.want(1, "did not reach", "words in the field")
		w.wantAnswer(next, "")
		w.wantHealth(true, "connected")

		long := "keep " + strings.Repeat("all of this ", 50) + "to its end"
		w.say(long)
		w.report(question.Report{ID: next, State: question.Undelivered})
		w.want(1, "did not reach", "You wrote:\n"+long)
	})
}

func TestAReplyThatAnotherMachineFoundOvertakenIsGivenBack(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.setAway("desktop", true)
		q := w.publish("desktop", question.Ask{Kind: question.KindTurn, Prompts: []question.Prompt{question.Finished("Done.")}})[0]
		long := "keep " + strings.Repeat("all of this ", 50) + "to its end "
		w.watchFor(tokenBody[:12])
		w.say(long + token())
		q.State, q.Can, q.Erased, q.Question, q.Detail = question.Withdrawn, nil, true, "", ""
		w.republish("desktop", q)
		w.want(1, "did not count", "You wrote:\n"+long)
		w.want(0, "Done.")
		w.want(2)
	})
}

func TestAnAnnouncementSaysWhereToAnswer(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.raise(question.Ask{
			Kind: question.KindApproval, Announce: true, Agent: question.Agent{Place: "work:2.0"},
			Prompts: []question.Prompt{{Question: "Run this?", Detail: "make deploy"}},
		})[0]
		w.want(0)
		w.wait(30 * time.Second)
		card := w.want(1, "Approval", "make deploy", "only be answered in the agent's terminal (work:2.0)")
		if len(controls(card.View)) > 0 {
			w.Errorf("it has controls: %v", card)
		}
		w.reply("ann", card, "allow")
		w.want(2, "only be answered in the agent's terminal")
		w.wait(15 * time.Minute)
		w.want(1, "Reminder", "[make deploy]")
		w.report(question.Report{ID: id, State: question.Elsewhere})
		w.want(1, "Settled in the agent's terminal")
	})
}

func TestEveryWiderPermissionIsOffered(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		id := w.raise(question.Ask{Kind: question.KindApproval, Prompts: []question.Prompt{{
			Question: "Run this?", Detail: "node check.js", Wider: &question.Option{Label: "Always allow this", Description: "node check.js"},
			MoreWider: []question.Option{{Label: "Allow node for this session", Description: "node *"}},
		}}})[0]
		w.tap("ann", w.want(1, "node *"), "Allow node for this session")
		w.wantAnswer(id, "Allow node for this session")
	})
}

func TestAgentsAreListedThroughTheGate(t *testing.T) {
	inWorld(t, teamRoutes, func(w *world) {
		w.say("/agents")
		w.want(1, "No agent is running")
		busy := question.Agent{Kind: "claude", Session: "1", Dir: "/code/web", Title: "Rotate " + token(), Place: "work:1.0"}
		w.roster.Set(busy, 0, question.AgentWorking, time.Now())
		w.roster.Set(question.Agent{Kind: "codex", Session: "2", Dir: "/code/secret"}, 0, question.AgentWorking, time.Now())
		w.stopWith("3", question.FailedWith("overloaded"))
		w.wait(3 * time.Minute)
		w.say("/agents")
		list := w.want(1, "2 agents are running", "Failed · 3 min", "Working · 3 min\nClaude Code ["+busy.ID()+"] · web · laptop · work:1.0", "not shown in this chat: 1")
		if list.says("secret") || list.says(token()) {
			w.Error(list)
		}
	})
}
