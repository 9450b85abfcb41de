//go:build agents

// Package ntfy_test runs the real binary against the real ntfy server, for what
// is ntfy's own. Only the phone is a stand-in. What all chats share is in e2e/chat.
package ntfy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/ntfy"
	"github.com/beckon/beckon/question"
)

const owner = standin.Owner

func TestMain(m *testing.M) { rig.Main(m) }

// desk is a machine, and the server and the phone that its Beckon talks to.
type desk struct {
	*rig.Machine
	phone *ntfy.Server
	room  *standin.Room
}

// newDesk starts a Beckon with ntfy's own defaults, after any lines of configuration.
func newDesk(t testing.TB, phone *ntfy.Server, toml ...string) desk {
	t.Helper()
	phone.Announce = ""
	d := desk{rig.NewMachine(t), phone, phone.Room()}
	d.Configure(standin.Config(phone, standin.Settings{Extra: strings.Join(toml, "\n")}))
	d.serve()
	return d
}

func (d desk) serve() {
	d.T.Helper()
	d.Serve()
	d.room.AwaitConnections(1)
}

func (d desk) kill() {
	d.T.Helper()
	d.Daemon.Kill()
	d.room.AwaitConnections(0)
}

// ask runs `beckon ask`, and waits for its notification.
func (d desk) ask(text string, args ...string) (*rig.Process, standin.Message) {
	d.T.Helper()
	return d.Start(append([]string{"ask", text}, args...)...), d.room.AwaitMessage(text)
}

func (d desk) wantAnswer(ask *rig.Process, want string) {
	d.T.Helper()
	if got := ask.Wait(); got.Status != 0 || got.Stdout != want+"\n" {
		d.T.Errorf("beckon ask ended with %+v, want the answer %q", got, want)
	}
}

// raise opens a question as a source would, in a project of the given name.
func (d desk) raise(project string, kind question.Kind, prompt question.Prompt) question.Question {
	d.T.Helper()
	questions, err := d.Client.Raise(d.T.Context(), question.Ask{
		Key: "key", Source: "test", Kind: kind, Prompts: []question.Prompt{prompt},
		Agent: question.Agent{Kind: "script", Session: project, Dir: "/code/" + project},
	})
	if err != nil {
		d.T.Fatal(err)
	}
	return questions[0]
}

func (d desk) awaitStatus(texts ...string) {
	d.T.Helper()
	rig.Eventually(d.T, func() error {
		if status := d.Start("status").Wait().Stdout; !(standin.Message{Text: status}).Says(texts...) {
			return fmt.Errorf("the status lacks one of %q:\n%s", texts, status)
		}
		return nil
	})
}

func native(m standin.Message) ntfy.Notification { return m.Native.(ntfy.Notification) }
