package bot_test

import (
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/question"
)

func TestAnUnquotedReplyAfterAListGoesToNoOlderTurn(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.setAway("", true)
		old := w.finish("A is done")
		w.setAway("", false)
		w.wait(time.Hour)
		w.finish("Drop the table?")
		w.say("/list")
		w.say("yes, drop it")
		w.wantAnswer(old, "")
	})
}

func TestAReplyForAListedTurnThatHasJustClosedAnswersNothingElse(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		colour := w.ask("Which colour?")
		w.wait(time.Minute)
		turns := []string{w.finish("Drop it?"), w.finish("Push it?")}
		w.setAway("", true)
		w.wait(10 * time.Second)
		for _, id := range turns {
			w.report(question.Report{ID: id, State: question.Withdrawn})
		}
		w.say("yes, push")
		w.wantAnswer(colour, "")
	})
}

func TestTheRestOfAPromptGoesToNoOtherAgent(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.setAway("", true)
		other := w.finish("B is done")
		w.wait(10 * time.Minute)
		w.finish("A is done")
		w.reply("ann", w.want(1, "A is done"), "delete the old branch")
		w.wait(3 * time.Second)
		w.say("and force push")
		w.wantAnswer(other, "")
	})
}

func TestATurnIsNotHeldBehindAQuestionThatNoChatGets(t *testing.T) {
	inWorld(t, annsChat+"kinds = ['approval', 'turn']\n", func(w *world) {
		w.setAway("", true)
		w.raise(question.Ask{Agent: question.Agent{Session: "one"}, Prompts: []question.Prompt{prompt("Colour?")}, Async: true})
		w.stopWith("one", question.FailedWith("Usage limit reached"))
		w.want(1, "Usage limit reached")
	})
}

func TestAGroupGetsNoTurnOfAProjectThatIsRoutedAwayFromIt(t *testing.T) {
	group := strings.Replace(annsChat, `chat = "ann"`, `chat = "group"`, 1) + "kinds = ['question', 'turn']\n"
	inWorld(t, group+"[[route]]\nkinds = ['question']\nto = ['feishu:ann']", func(w *world) {
		w.setAway("", true)
		w.finish("Something private")
		w.want(0)
	})
}

func TestAPrivateRouteTakesTheLongPlansPartsOutOfChatToo(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.raise(question.Ask{Kind: question.KindPlan, Prompts: []question.Prompt{{Question: "Go?", Detail: strings.Repeat("private step\n", 500)}}})
		w.want(3, "private step")
		w.reconfigure(annsChat + "[[route]]\nto = []\n")
		w.wait(time.Minute)
		w.want(0, "private step")
	})
}

func TestACutInALongMessageLetsNoKeyOut(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		line := strings.Repeat("MIIEvQIB", 8) + "\n"
		message := "Here it is:\n-----BEGIN PRIVATE" + " KEY-----\n" + strings.Repeat(line, 25) + "-----END PRIVATE" + " KEY-----"
		w.setAway("", true)
		w.finish(message)
		w.raise(question.Ask{Context: message, Prompts: []question.Prompt{prompt("Install it?")}})
		w.say("/list")
		w.want(2, "Install it?")
		w.want(0, "MIIEvQIB")
	})
}
