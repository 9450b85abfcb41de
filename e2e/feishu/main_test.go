// Package feishu_test runs the real binary and the real SDK against the stand-in,
// for what is Feishu's own. What all chats share is in e2e/chat.
package feishu_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/feishu"
)

func TestMain(m *testing.M) { rig.Main(m) }

// desk is a machine whose Beckon is connected to a stand-in.
type desk struct {
	*rig.Machine
	chat *feishu.Server
	room *standin.Room
}

func newDesk(t *testing.T, in standin.Place, quirks feishu.Quirks) desk {
	t.Helper()
	d := prepare(t, in, quirks)
	d.Serve()
	d.room.AwaitConnections(1)
	return d
}

func prepare(t *testing.T, in standin.Place, quirks feishu.Quirks) desk {
	t.Helper()
	t.Parallel()
	chat := feishu.New(t)
	chat.SetQuirks(quirks)
	d := desk{rig.NewMachine(t), chat, chat.Room()}
	d.Configure("[notify]\ngrace = \"0s\"\n" + standin.Config(chat, standin.Settings{In: in}))
	return d
}

// ask runs `beckon ask`, and waits for its card.
func (d desk) ask(text string, args ...string) (*rig.Process, standin.Message) {
	d.T.Helper()
	return d.Start(append([]string{"ask", text}, args...)...), d.room.AwaitCard(text)
}

func (d desk) wantAnswer(ask *rig.Process, want string) {
	d.T.Helper()
	if got := ask.Wait(); got.Status != 0 || got.Stdout != want+"\n" {
		d.T.Errorf("beckon ask ended with %+v, want the answer %q", got, want)
	}
}

func (d desk) wantToast(toast standin.Toast, want string) {
	d.T.Helper()
	if got := toast(); !strings.Contains(got, want) {
		d.T.Errorf("the toast is %q, want %q in it", got, want)
	}
}

func (d desk) awaitStatus(texts ...string) {
	d.T.Helper()
	rig.Eventually(d.T, func() error {
		if status := d.Start("status", "--json").Wait().Stdout; !(standin.Message{Text: status}).Says(texts...) {
			return fmt.Errorf("the status lacks one of %q:\n%s", texts, status)
		}
		return nil
	})
}

func (d desk) calls(path string) (n int) {
	for _, request := range d.room.Requests() {
		if strings.HasSuffix(request, path) {
			n++
		}
	}
	return n
}
