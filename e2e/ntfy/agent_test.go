//go:build agents

package ntfy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin/ntfy"
)

func TestARealCodexQuestionIsAnsweredByTheRequestThatItsButtonDescribes(t *testing.T) {
	t.Parallel()
	d := newDesk(t, ntfy.New(t), "[notify]", `grace = "0s"`)
	llm := model.NewResponses(t)
	codex := d.Codex("0.177.3", llm.URL, "")
	codex.StartServer()
	codex.Open(d.Tmux()).Submit("Set up")
	thread := llm.Thread("Set up")

	thread.Ask(codexui.Question{Title: "Which database?", Options: []string{"Postgres", "SQLite"}})
	card := d.room.AwaitCard("Codex", "Which database?")
	d.phone.Choose(owner, card, "SQLite")
	d.phone.Choose(owner, card, "SQLite")
	t.Log(card, d.room.AwaitSettled(card, "Delivered", "SQLite"))
	rig.Eventually(t, func() error {
		if heard := thread.Heard(); strings.Count(strings.Join(heard, "\n"), "SQLite") != 1 {
			return fmt.Errorf("the model has heard %q, want SQLite once", heard)
		}
		return nil
	})
}
