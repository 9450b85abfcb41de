//go:build agents

package desk_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/godbus/dbus/v5/prop"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// firstLine waits for a server to print where it listens.
func firstLine(t testing.TB, p *rig.Process) string {
	t.Helper()
	rig.Eventually(t, func() error {
		if !strings.HasSuffix(p.Stdout.String(), "\n") {
			return fmt.Errorf("%s is not ready: %s", p.Cmd.Path, &p.Stderr)
		}
		return nil
	})
	return strings.TrimSpace(p.Stdout.String())
}

// startBus starts a bus that knows no services, so that it starts none by itself.
func startBus(m *rig.Machine) (address string) {
	m.WriteFile(m.Home+"/bus.conf", `<busconfig><type>session</type><listen>unix:path=`+m.Home+`/bus</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	return firstLine(m.T, rig.Start(m.T, m.Command("dbus-daemon", "--config-file="+m.Home+"/bus.conf", "--nofork", "--print-address")))
}

func startDisplay(m *rig.Machine) string {
	server := rig.Start(m.T, m.Command("Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "800x600x24"))
	m.T.Cleanup(func() {
		_ = server.Cmd.Process.Signal(os.Interrupt) // so that it removes its socket
		server.Wait()
	})
	return ":" + firstLine(m.T, server)
}

// own starts a program, and waits until it has a name on the session bus.
func own(m *rig.Machine, name, program string, args ...string) {
	p := rig.Start(m.T, m.Command(program, args...))
	rig.Eventually(m.T, func() error {
		err := m.Command("dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.GetNameOwner", "string:"+name).Run()
		if err != nil {
			return fmt.Errorf("%s has not taken %s: %s", program, name, &p.Stderr)
		}
		return nil
	})
}

func output(m *rig.Machine, program string, args ...string) string {
	m.T.Helper()
	got := rig.Start(m.T, m.Command(program, args...)).Wait()
	if got.Status != 0 {
		m.T.Fatalf("%s %q: %+v", program, args, got)
	}
	return strings.TrimSpace(got.Stdout)
}

func (d *desk) awaitNotifications(n int) {
	d.T.Helper()
	awaitEqual(d.T, fmt.Sprint(n), func() string { return output(d.Machine, "dunstctl", "count", "displayed") })
}

// lastNotification returns the body of the one that was taken down last.
func (d *desk) lastNotification() string {
	d.T.Helper()
	var history struct {
		Data [][]struct{ Body struct{ Data string } }
	}
	if err := json.Unmarshal([]byte(output(d.Machine, "dunstctl", "history")), &history); err != nil || len(history.Data[0]) == 0 {
		d.T.Fatalf("dunst's history is %+v: %v", history, err)
	}
	return history.Data[0][0].Body.Data
}

func TestNotificationsOnARealDesktop(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	m.WriteFile(m.Home+"/bin/xdg-open", "#!/bin/sh\necho \"$@\" >\"$HOME/opened\"\n")
	if err := os.Chmod(m.Home+"/bin/xdg-open", 0o700); err != nil {
		t.Fatal(err)
	}
	m.Env = append(m.Env, "DBUS_SESSION_BUS_ADDRESS="+startBus(m), "DISPLAY="+startDisplay(m), "PATH="+m.Home+"/bin:"+output(m, "printenv", "PATH"))
	m.WriteFile(m.Home+"/dunstrc", "[global]\norigin = top-left\noffset = 0x0\nmarkup = full\nmouse_left_click = do_action\n")
	own(m, "org.gnome.Mutter.IdleMonitor", "mutter", "--x11", "--sm-disable")
	own(m, "org.freedesktop.Notifications", "dunst", "-config", m.Home+"/dunstrc")
	llm := model.NewHosts(t)
	claude := m.Claude(llm.URL)
	m.Run("setup", "claude", "--yes")
	d := sitDown(m.Serve())
	// dunst counts a notification before its window is there to be clicked.
	click := func() {
		rig.Eventually(t, func() error {
			if output(m, "xdotool", "mousemove", "40", "20", "click", "1"); output(m, "dunstctl", "count", "displayed") != "0" {
				return errors.New("the notification is still shown")
			}
			return nil
		})
	}

	t.Log("answering elsewhere takes it down")
	_, q := d.asker("cat <secret >out &")
	d.awaitNotifications(1)
	d.Run("answer", q.ID, "no")
	d.awaitNotifications(0)
	if got := d.lastNotification(); got != "cat &lt;secret &gt;out &amp;" {
		t.Errorf("the body is %q", got)
	}

	t.Log("an ask of several questions keeps it until the last is answered")
	asked, err := d.Client.Raise(t.Context(), question.Ask{
		Agent: question.Agent{Kind: "script", Session: "s"}, Key: "k", Source: "test", Prompts: []question.Prompt{{Question: "One?"}, {Question: "Two?"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	d.awaitNotifications(1)
	d.Run("answer", asked[0].ID, "done")
	_, q = d.asker("Another?") // its notification comes after whatever the answer did
	d.awaitNotifications(2)
	d.Run("answer", asked[1].ID, "done")
	d.Run("answer", q.ID, "done")
	d.awaitNotifications(0)

	t.Log("a click lands in the agent's pane, and answers nothing")
	pane := claude.Open(d.tmux, "--permission-mode", "default")
	llm.Scene("deploy", model.Use("Bash", map[string]string{"command": "touch deployed"}))
	pane.Submit("play deploy")
	q = d.AwaitOpen(1)[0]
	d.awaitNotifications(1)
	click()
	d.awaitShowing(pane)
	d.AwaitState(q.ID, question.Open)

	t.Log("there is none for the pane that the person is looking at")
	d.tmux.Run("set", "-g", "focus-events", "on", ";", "switch-client", "-t", d.shell.ID)
	d.screen.Submit("beckon ask 'In view?'")
	d.AwaitOpen(2)
	d.shell.Await("Waiting for an answer")

	t.Log("with no terminal, a click opens the page")
	d.Start("ask", "From a cron job?")
	q = d.AwaitOpen(3)[2]
	d.awaitNotifications(1)
	click()
	awaitEqual(t, "http://"+d.PageURL().Host+"/#q="+q.ID+"\n", func() string {
		opened, _ := os.ReadFile(m.Home + "/opened")
		return string(opened)
	})
	if history := output(m, "dunstctl", "history"); strings.Contains(history, "In view?") {
		t.Errorf("the pane in view had a notification:\n%s", history)
	}

	t.Log("it comes once they look away, and a daemon that stops takes it down")
	d.tmux.Run("switch-client", "-t", pane.ID)
	d.awaitNotifications(1)
	d.Stop()
	d.awaitNotifications(0)
	if got := d.lastNotification(); got != "In view?" {
		t.Errorf("the last notification was %q", got)
	}
}

func TestTheDesktopsIdleTime(t *testing.T) {
	t.Parallel()
	x := rig.NewMachine(t)
	bus, display := "DBUS_SESSION_BUS_ADDRESS="+startBus(x), "DISPLAY="+startDisplay(x)
	x.Env = append(x.Env, bus, display)
	own(x, "org.gnome.Mutter.IdleMonitor", "mutter", "--x11", "--sm-disable")

	// Each daemon is given one sensor's variable, and the last has none to go by.
	var machines []*rig.Machine
	for _, variable := range []string{bus, display, "NOTHING="} {
		m := rig.NewMachine(t)
		m.Env = append(m.Env, variable)
		m.Configure("[notify]\nidle = \"2s\"\n")
		machines = append(machines, m.Serve())
	}
	for _, m := range machines[:2] {
		awaitPresence(m, "idle")
		awaitEqual(t, "here", func() string {
			output(x, "xdotool", "key", "a")
			return presence(m)
		})
	}
	if got := presence(machines[2]); got != "here" {
		t.Errorf("with no sensor, the person is %s", got)
	}
}

// logind needs a real login, so this stands in for it, with the names and types of org.freedesktop.login1(5).
func TestALockedScreenIsAway(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	address := startBus(m)
	conn, err := dbus.Connect(address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	const name, sessionPath = "org.freedesktop.login1", dbus.ObjectPath("/org/freedesktop/login1/session/_32")
	display := struct {
		ID   string
		Path dbus.ObjectPath
	}{"2", sessionPath}
	_, userErr := prop.Export(conn, dbus.ObjectPath(fmt.Sprint("/org/freedesktop/login1/user/_", os.Getuid())), prop.Map{name + ".User": {"Display": {Value: display}}})
	session, sessionErr := prop.Export(conn, sessionPath, prop.Map{name + ".Session": {"LockedHint": {Value: true}}})
	_, nameErr := conn.RequestName(name, 0)
	if err := errors.Join(userErr, sessionErr, nameErr); err != nil {
		t.Fatal(err)
	}
	m.Env = append(m.Env, "DBUS_SYSTEM_BUS_ADDRESS="+address)
	awaitPresence(m.Serve(), "locked")
	session.SetMust(name+".Session", "LockedHint", false)
	awaitPresence(m, "here")
}

func TestKeysInAnAgentsOwnTerminalAreInput(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	m.Configure("[notify]\nidle = \"2s\"\n")
	m.Serve()
	// To this Beckon, a pane of another machine's tmux is a terminal like any other.
	const joins = `echo '{"type":"agent","agent":{"kind":"toy","session":"s","pid":'$$'},"state":"working"}' | beckon plugin; cat`
	terminal := rig.NewMachine(t).Tmux().Open(append([]string{"-u", "TMUX"}, m.Env...), "sh", "-c", joins)
	awaitPresence(m, "idle")
	if agents, place := m.Run("agents"), strings.TrimPrefix(terminal.Show("#{pane_tty}"), "/dev/"); !strings.Contains(agents, " "+place) {
		t.Errorf("its place should be %s:\n%s", place, agents)
	}
	awaitEqual(t, "here", func() string {
		terminal.Keys("Enter")
		return presence(m)
	})
}
