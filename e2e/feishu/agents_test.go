//go:build agents

package feishu_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/feishu"
)

func TestTheRealHarnessGetsItsAnswersFromCards(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{})
	llm := model.NewHosts(t)
	llm.Scene("two", model.Use("ask_user_question", `{"questions":[
		{"id":"db","question":"Which database?","options":[{"label":"Postgres","description":"Needs a server"},{"label":"SQLite"}]},
		{"id":"checks","question":"Which checks?","multi_select":true,"options":[{"label":"Lint"},{"label":"Unit, fast"},{"label":"E2E"}]}]}`))
	d.Harness(llm.URL).Headless("play two")

	single := d.room.AwaitCard("DeepSeek Harness", "1 of 2", "Which database?", "Needs a server")
	d.chat.Choose(standin.Owner, single, "SQLite")
	multiple := d.room.AwaitCard("2 of 2", "Which checks?")
	d.chat.Tick(standin.Owner, multiple, "E2E")
	d.chat.Tick(standin.Owner, multiple, "Unit, fast")
	d.chat.Submit(standin.Owner, multiple)

	const want = `{"answers":[{"id":"db","selected":["SQLite"]},{"id":"checks","selected":["Unit, fast","E2E"]}]}`
	if got := llm.AwaitResults(1)[0].Text; got != want {
		t.Errorf("the model received %s, want %s", got, want)
	}
	d.room.AwaitSettled(single, "Delivered", "SQLite")
	d.room.AwaitSettled(multiple, "Delivered", "E2E")
}

func TestARealCodexQuestionAndApprovalsAreSettledFromCards(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{})
	llm := model.NewResponses(t)
	codex := d.Codex("0.177.3", llm.URL, "")
	codex.StartServer()
	codex.Open(d.Tmux()).Submit("Set up")
	thread := llm.Thread("Set up")
	awaitHeard := func(text string) {
		t.Helper()
		rig.Eventually(t, func() error {
			if heard := thread.Heard(); strings.Count(strings.Join(heard, "\n"), text) != 1 {
				return fmt.Errorf("the model has heard %q, want %q once", heard, text)
			}
			return nil
		})
	}

	thread.Ask(codexui.Question{Title: "Which database?", Options: []string{"Postgres", "SQLite"}})
	card := d.room.AwaitCard("Codex", "demo", "Which database?")
	d.chat.Choose(standin.Owner, card, "SQLite")
	awaitHeard("SQLite")
	d.room.AwaitSettled(card, "Delivered", "SQLite")

	call := thread.Escalate("touch allowed", d.Project, "It needs the disk")
	card = d.room.AwaitCard("Approval", "touch allowed", "Directory: "+d.Project)
	d.chat.Choose(standin.Owner, card, "Allow")
	thread.AwaitOutput(call)
	d.room.AwaitSettled(card, "Delivered", "Allow")
	if _, err := os.Stat(d.Project + "/allowed"); err != nil {
		t.Errorf("the allowed command did not run: %v", err)
	}

	thread.Escalate("touch denied", d.Project, "It needs the disk again")
	card = d.room.AwaitCard("touch denied")
	d.chat.Write(standin.Owner, card, "Use the cache folder", standin.IsSubmit)
	awaitHeard("Use the cache folder")
	d.room.AwaitSettled(card, "Delivered", "Deny")
	if _, err := os.Stat(d.Project + "/denied"); err == nil {
		t.Error("the denied command ran")
	}
}
