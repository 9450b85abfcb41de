package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/question"
)

func TestTheTerminalGetsItsGrace(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		quick := w.askOnScreen("Quick?")
		w.askOnScreen("Left alone?")
		w.ask("With no other view?")
		w.want(1)
		w.wait(5 * time.Second)
		w.report(question.Report{ID: quick, State: question.Elsewhere})
		w.restart()
		w.wait(25*time.Second - 1)
		w.want(1)
		w.wait(1)
		w.want(1, "Left alone?")
		w.want(2)
	})
}

func TestAwayEndsTheGraceAndLastsThroughARestart(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		w.askOnScreen("Before?")
		w.setAway("desktop", true)
		w.want(0)
		w.say("/away")
		w.want(1, "Before?")
		w.restart()
		w.askOnScreen("While away?")
		w.want(1, "While away?")

		w.say("/back")
		w.askOnScreen("After?")
		w.want(0, "After?")
		w.publish("desktop", question.Ask{Prompts: []question.Prompt{prompt("On the desktop?")}, OnScreen: true})
		w.want(1, "On the desktop?")
		w.want(0, "After?")
	})
}

func TestOneReminderListsWhatIsLeftAndLeadsToTheCards(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		var ids []string
		for i := range 8 {
			ids = append(ids, w.ask(fmt.Sprintf("Agent %d?", i), "Yes"))
			w.wait(20 * time.Second)
		}
		for _, i := range []int{0, 3, 6} {
			w.answerOnTheWeb(ids[i], "Yes")
		}
		w.wait(20 * time.Minute)
		reminder := w.want(1, "Reminder: 5 questions are waiting", "[Agent 1?]\n[Agent 2?]\n[Agent 4?]\n[Agent 5?]\n[Agent 7?]", "15 min")
		w.restart()
		w.want(1, "Reminder")

		w.tap("ann", reminder, "Agent 4?")
		w.tap("ann", w.want(2, "Agent 4?", "[Yes]"), "Yes")
		w.want(2, "Agent 4?", "→ Yes")
		w.wantRefusal(w.tap("ann", reminder, "Agent 4?"), "Already answered")

		w.wait(48 * time.Hour)
		w.want(1, "Reminder: 4 questions")
		w.want(2, "Reminder")
	})
}

func TestALongAbsenceEndsInOneReminder(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		for range 25 {
			w.ask("Anyone?")
			w.wait(30 * time.Second)
		}
		w.stop()
		w.wait(8 * time.Hour)
		w.start()
		w.bot.Woke()
		w.wait(8 * time.Hour)
		w.want(1, "Reminder")
		w.want(1, "25 questions", "15 more")
	})
}

func TestRemindersStayFewWhileQuestionsKeepComing(t *testing.T) {
	inWorld(t, annsChat, func(w *world) {
		for range 60 {
			w.ask("Another?")
			w.wait(time.Minute)
		}
		reminders := w.all("Reminder")
		for i, m := range reminders[1:] {
			if gap := m.At.Sub(reminders[i].At); gap < 7*time.Minute || gap > 15*time.Minute {
				w.Errorf("two reminders are %v apart", gap)
			}
		}
	})
}

const teamRoutes = annsChat + `
[[route]]
dir = "/code/secret"
to = []
[[route]]
dir = "/code/api"
kinds = ["question"]
to = ["feishu:group"]
allow = ["feishu:cat"]
[[route]]
machine = "desktop"
to = ["feishu:group-desktop"]
`

func TestRoutesChooseTheChatAndThePeople(t *testing.T) {
	inWorld(t, teamRoutes, func(w *world) {
		askIn := func(dir string) string {
			return w.raise(question.Ask{Agent: question.Agent{Dir: dir}, Prompts: []question.Prompt{prompt("In "+dir+"?", "Yes")}})[0]
		}
		askIn("/code/secret/x")
		team, _ := askIn("/code/api/v2"), askIn("/code/api-client")
		approval := w.approve("make deploy")
		var chats []string
		for _, m := range w.all() {
			chats = append(chats, m.Ref.Chat)
		}
		if diff := cmp.Diff([]string{"group", "dm-ann", "dm-ann"}, chats); diff != "" {
			w.Error(diff)
		}

		w.wantRefusal(w.tap("cat", w.want(1, "make deploy"), "Allow"), "may not answer")
		w.wantAnswer(approval, "")
		card := w.want(1, "/v2?")
		w.reply("cat", card, "/list")
		if list := w.want(1, "1 question is waiting"); list.says("make deploy") {
			w.Errorf("the team's list shows the owner's approval: %v", list)
		}
		w.reply("cat", card, "/away")
		w.want(1, "Only the people")
		w.tap("cat", card, "Yes")
		w.wantAnswer(team, "Yes")
	})
}

func TestTheConfigurationCountsWhenTheAnswerArrives(t *testing.T) {
	for name, toml := range map[string]string{
		"kinds": annsChat + `kinds = ["question"]`,
		"allow": strings.Replace(annsChat, `["ann", "bob"]`, `[]`, 1),
		"route": annsChat + "[[route]]\nto = [\"feishu:group\"]",
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, annsChat, func(w *world) {
				id := w.approve("make deploy")
				card := w.want(1)
				w.reconfigure(toml)
				w.wantRefusal(w.tap("ann", card, "Allow"), "answer")
				w.reply("ann", card, "Allow")
				w.wantAnswer(id, "")
			})
		})
	}
}
