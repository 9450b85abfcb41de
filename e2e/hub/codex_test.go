//go:build agents

package hub_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/feishu"
)

func TestTwoMachinesAskTheSameWords(t *testing.T) {
	t.Parallel()
	chat := feishu.New(t)
	hub := rig.NewHub(t, "[notify]\ngrace = \"0s\"\n"+standin.Config(chat, standin.Settings{}))
	choices := map[string]string{"laptop": "SQLite", "devbox": "Postgres"}
	threads := map[string]*model.Thread{}
	for name := range choices {
		m, llm := hub.Enrol(name), model.NewResponses(t)
		codex := m.Codex("0.177.3", llm.URL, "")
		codex.StartServer()
		codex.Open(m.Tmux()).Submit("Set up")
		threads[name] = llm.Thread("Set up")
		threads[name].Ask(codexui.Question{Title: "Which database?", Options: []string{"Postgres", "SQLite"}})
	}
	chat.Room().AwaitConnections(1)
	for name, label := range choices {
		card := chat.Room().AwaitCard("Which database?", name)
		chat.Choose(standin.Owner, card, label)
		chat.Room().AwaitSettled(card, "Delivered", label)
	}
	for name, label := range choices {
		thread := threads[name]
		rig.Eventually(t, func() error {
			if heard := thread.Heard(); len(heard) != 2 || !strings.Contains(heard[1], `"answer":"`+label+`"`) {
				return fmt.Errorf("the model on %s heard %q, want %s once", name, heard, label)
			}
			return nil
		})
	}
}
