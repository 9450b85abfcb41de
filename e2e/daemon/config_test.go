package daemon_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/slack"
	"github.com/beckon/beckon/internal/health"
)

const anyPort = "\n[web]\nlisten = \"127.0.0.1:0\"\n"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func awaitStatus(m *rig.Machine, fits func(health.Status) bool) {
	m.T.Helper()
	rig.Eventually(m.T, func() error {
		var status health.Status
		if err := json.Unmarshal([]byte(m.Run("status", "--json")), &status); err != nil || fits(status) {
			return err
		}
		return fmt.Errorf("the status is %+v", status)
	})
}

// awaitEdit waits for an edit that changed the machine's name, or put it back.
func awaitEdit(m *rig.Machine, renamed bool) {
	m.T.Helper()
	awaitStatus(m, func(s health.Status) bool { return slices.Contains(s.NeedRestart, "machine") == renamed })
}

func TestAnEditAppliesHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	path, dotfiles := m.BeckonHome+"/config.toml", m.Home+"/dotfiles/beckon.toml"
	replace := func(path, text string) {
		m.WriteFile(path+".new", text)
		check(t, os.Rename(path+".new", path))
	}
	for i, save := range []func(text string){
		func(text string) { m.WriteFile(path, text) },
		func(text string) { replace(path, text) },
		func(text string) {
			check(t, os.Rename(path, path+"~"))
			m.WriteFile(path, text)
		},
		func(text string) {
			m.WriteFile(dotfiles, text)
			check(t, os.Remove(path))
			check(t, os.Symlink(dotfiles, path))
		},
		func(text string) { m.WriteFile(dotfiles, text) },
		func(text string) { replace(dotfiles, text) },
		func(text string) { replace(path, text) }, // and the link is gone
		func(text string) {
			m.WriteFile(path, text)
			check(t, m.Daemon.Cmd.Process.Signal(syscall.SIGHUP))
		},
	} {
		text := anyPort
		if i%2 == 0 {
			text = `machine = "renamed"` + anyPort
		}
		save(text)
		awaitEdit(m, i%2 == 0)
	}
}

func TestASavedWebURLIsTheOneThatOpenGives(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	m.Configure(anyPort + `url = "https://devbox.example"`)
	rig.Eventually(t, func() error {
		if link := m.Run("open", "--print"); !strings.HasPrefix(link, "https://devbox.example/#token=") {
			return fmt.Errorf("the link is %s", link)
		}
		return nil
	})
}

func TestAPrivateRouteAppliesAtOnceAndOutlastsABrokenEdit(t *testing.T) {
	t.Parallel()
	m, chat := rig.NewMachine(t), slack.New(t)
	table := standin.Config(chat, standin.Settings{})
	m.Configure(table)
	m.Serve()
	chat.Room().AwaitConnections(1)

	secret := m.Home + "/secret"
	check(t, os.Mkdir(secret, 0o700))
	m.Configure("machine = \"renamed\"\n" + table + fmt.Sprintf("[[route]]\ndir = %q\nto = []\n", secret))
	awaitEdit(m, true)
	m.Configure("\n\nhistory = 30\n")
	awaitStatus(m, func(s health.Status) bool { return strings.Contains(s.BrokenEdit, "line 3") })

	check(t, os.Symlink(secret, m.Home+"/link"))
	for i, dir := range []string{secret, m.Home + "/link"} {
		private := m.Command(m.Binary, "ask", "Something private?")
		private.Dir, private.Env = dir, append(private.Env, "PWD="+dir)
		rig.Start(t, private)
		m.AwaitOpen(i + 1)
	}
	// Neither of these has the route, and neither may lift it for a moment.
	m.Configure(table + "[hub]\nurl = \"https://127.0.0.1:1\"\ntoken = \"t\"\nca = \"gone.pem\"\n")
	awaitStatus(m, func(s health.Status) bool { return strings.Contains(s.BrokenEdit, "gone.pem") })
	check(t, os.Remove(m.BeckonHome+"/config.toml"))
	awaitStatus(m, func(s health.Status) bool { return strings.Contains(s.BrokenEdit, "missing or empty") })

	m.Start("ask", "Ship it?")
	chat.Room().AwaitCard("Ship it?")
	if leaked := chat.Room().Messages("private"); len(leaked) > 0 {
		t.Errorf("the chat got %v", leaked)
	}
}

func TestStatusSaysWhyTheDaemonCouldNotStart(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	m.Configure("[web]\nlisten = \"127.0.0.1:0\"\ntls_cert = \"gone.pem\"\ntls_key = \"gone.pem\"\n")
	m.Start("serve").Wait()
	if got := m.Start("status").Wait(); !strings.Contains(got.Stdout+got.Stderr, "gone.pem") {
		t.Errorf("status: %+v", got)
	}
	m.Configure("")
	m.Serve().Stop()
	if got := m.Start("status").Wait(); strings.Contains(got.Stdout+got.Stderr, "gone.pem") {
		t.Errorf("status after a good start: %+v", got)
	}
}

func TestAnEditThatCannotBeBuiltLeavesTheDaemonRunning(t *testing.T) {
	t.Parallel()
	m, server := rig.NewMachine(t), httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	m.WriteFile(m.BeckonHome+"/hub.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	table := fmt.Sprintf("[hub]\nurl = %q\ntoken = \"t\"\nca = \"hub.pem\"\n", server.URL)
	m.Configure(table)
	m.Serve()
	check(t, os.Remove(m.BeckonHome+"/hub.pem"))
	m.Configure(table + "[[route]]\nto = []\n")
	awaitStatus(m, func(s health.Status) bool { return strings.Contains(s.BrokenEdit, "hub.pem") })
}
