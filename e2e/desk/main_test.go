//go:build agents

// Package desk_test sits a person at a desk: real tmux with an attached client
// and, on Linux, the real mutter and dunst under Xvfb.
package desk_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestMain(m *testing.M) { rig.Main(m) }

// desk is a machine whose tmux has a person attached.
type desk struct {
	*rig.Machine
	tmux *rig.Tmux
	// screen is the person's terminal: a pane of a second server, which Beckon
	// does not know of. Keys sent to it reach the first as a person's would.
	screen *rig.Pane
	shell  *rig.Pane // what the person sees at first
}

// sitDown starts the machine's tmux and attaches to it.
func sitDown(m *rig.Machine) *desk {
	m.T.Helper()
	d := &desk{Machine: m, tmux: m.Tmux()}
	d.shell = d.tmux.Open(nil, "sh")
	d.screen = rig.NewMachine(m.T).Tmux().Open([]string{"-u", "TMUX"}, "tmux", "-u", "-S", d.tmux.Socket, "attach", "-t", d.shell.ID)
	d.awaitShowing(d.shell)
	return d
}

// asker opens a pane that asks, as an agent would, and returns it with its question.
func (d *desk) asker(text string) (*rig.Pane, question.Question) {
	d.T.Helper()
	before := len(d.Questions(question.Open))
	pane := d.tmux.Open(nil, rig.Binary(), "ask", text)
	return pane, d.AwaitOpen(before + 1)[before]
}

func (d *desk) awaitShowing(pane *rig.Pane) {
	d.T.Helper()
	awaitEqual(d.T, pane.ID+"\n", func() string { return d.tmux.Run("list-clients", "-F", "#{pane_id}") })
}

func presence(m *rig.Machine) string {
	m.T.Helper()
	var status struct{ Presence string }
	if err := json.Unmarshal([]byte(m.Run("status", "--json")), &status); err != nil {
		m.T.Fatal(err)
	}
	return status.Presence
}

func awaitPresence(m *rig.Machine, want string) {
	m.T.Helper()
	awaitEqual(m.T, want, func() string { return presence(m) })
}

func awaitEqual(t testing.TB, want string, get func() string) {
	t.Helper()
	rig.Eventually(t, func() error {
		if got := get(); got != want {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

func wantFailure(t testing.TB, got rig.Result, text string) {
	t.Helper()
	if got.Status != 1 || !strings.Contains(got.Stderr, text) {
		t.Errorf("got %+v, want status 1 and %q", got, text)
	}
}
