//go:build agents

package setup_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
)

// systemctl stands in for the service manager, and does run the unit's command.
const systemctl = `
running() { [ -s "$HOME/pid" ] && [ -e "/proc/$(cat "$HOME/pid")/exe" ]; }
stop() { running && kill "$(cat "$HOME/pid")"; while running; do sleep 0.05; done; : >"$HOME/pid"; }
start() {
	running && return
	setsid sh -c "echo \$\$ >\"$HOME/pid\"; exec $(sed -n 's/^ExecStart=//p' "$HOME/.config/systemd/user/beckon.service")" >"$HOME/log" 2>&1 &
}
case $2 in
is-active) running ;;
start) start ;;
restart) stop; start ;;
stop) stop ;;
esac`

// The README's way in, with the real Claude Code. Only the chat's address is given, since the chat is a stand-in.
func TestFromAnEmptyHomeToNothingLeft(t *testing.T) {
	d, chat, llm := newDesk(t), telegram.New(t), model.NewHosts(t)
	d.withSystemPrograms()
	d.script("systemctl", systemctl)
	t.Cleanup(func() { _ = d.Command(d.Home+"/bin/systemctl", "--user", "stop").Run() })
	claude, room, tmux := d.Claude(llm.URL), chat.Room(), d.Tmux()
	d.install("claude-2.1.358", "claude")

	pane := tmux.Open(d.Env, rig.Binary(), "setup")
	converse(t, pane, "Connect Claude Code?", "", "Start Beckon now", "", "A chat to answer from", "")
	d.Run("answer", d.AwaitOpen(1)[0].ID, "Yes")
	pane.Await("To answer from your phone")

	pane = tmux.Open(d.Env, rig.Binary(), "setup", "telegram", "--yes", "--api-url", chat.URL)
	converse(t, pane, "Bot token", telegram.Token)
	pane.Await("?start=")
	chat.Say(standin.Typed{Text: regexp.MustCompile(`\?start=(\w+)`).FindStringSubmatch(pane.Screen("-J"))[1]})
	chat.Choose(standin.Owner, room.AwaitCard("This is a test"), "Yes")
	pane.Await("It works")
	d.expect(0, "doctor", "", "✓ claude", "✓ telegram", "✓ service", "No problems")

	llm.Scene("work", model.Use("Bash", `{"command":"touch made.txt"}`), model.HostStep{Text: "The file is made. What next?"})
	llm.Scene("more", model.Use("Bash", `{"command":"touch never.txt"}`))
	pane = claude.Open(tmux, "--permission-mode", "default")
	d.Run("away")
	pane.Submit("play work")
	approval := room.AwaitCard("touch made.txt")
	chat.Choose(standin.Owner, approval, "Allow")
	room.AwaitSettled(approval, "Delivered")
	if _, err := os.Stat(d.Project + "/made.txt"); err != nil {
		t.Error(err)
	}
	turn := room.AwaitMessage("Finished", "What next?")
	chat.Say(standin.Typed{Text: "play more", Quote: &turn})
	room.AwaitSettled(turn, "Delivered")
	room.AwaitCard("touch never.txt")
	if heard := llm.Heard("play more"); heard != 1 {
		t.Errorf("the model heard the next prompt %d times", heard)
	}

	output := d.expect(0, "setup --remove --yes", "", "The service has stopped", "tokens for telegram")
	if slices.ContainsFunc(room.Messages(), standin.Message.Live) {
		t.Errorf("a card looks live:\n%v\n%s", room, output)
	}
	rig.Eventually(t, func() error {
		if n := room.Connections(); n > 0 {
			return fmt.Errorf("the chat has %d connections", n)
		}
		if status := d.Start("status").Wait(); status.Status == 0 {
			return errors.New(status.Stdout)
		}
		return nil
	})
	if left := d.read(claudeFile) + d.read(".config/systemd/user/beckon.service"); strings.Contains(left, "beckon") {
		t.Errorf("something is left:\n%s", left)
	}
	t.Log("the dialog that was open still works at the keyboard")
	pane.Await("Do you want to proceed?")
	pane.Keys("Enter")
	llm.AwaitResults(2)
}
