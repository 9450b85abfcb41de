package rig

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Tmux is a machine's own tmux server. It listens on the default socket under
// the machine's TMUX_TMPDIR, where the machine's Beckon looks for it.
type Tmux struct {
	m      *Machine
	Socket string
}

// Tmux starts the machine's tmux server. Call it once.
func (m *Machine) Tmux() *Tmux {
	m.T.Helper()
	dir := fmt.Sprintf("%s/tmp/tmux-%d", m.Home, os.Getuid())
	tm := &Tmux{m, dir + "/default"}
	m.WriteFile(m.Home+"/tmux.conf", "set -g status off\nset -g default-terminal tmux-256color\nset -g remain-on-exit on\n")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		m.T.Fatal(err)
	}
	Start(m.T, m.Command("tmux", "-u", "-D", "-S", tm.Socket, "-f", m.Home+"/tmux.conf"))
	Eventually(m.T, func() error { return m.Command("tmux", "-N", "-S", tm.Socket, "show-options", "-g", "status").Run() })
	return tm
}

// Run runs a tmux command that must succeed, and returns its output.
func (tm *Tmux) Run(args ...string) string {
	tm.m.T.Helper()
	return tm.feed("", args...)
}

func (tm *Tmux) feed(stdin string, args ...string) string {
	tm.m.T.Helper()
	cmd := tm.m.Command("tmux", append([]string{"-u", "-N", "-S", tm.Socket}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		tm.m.T.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

// Pane is one terminal, of 100 columns and 34 rows.
type Pane struct {
	Tmux *Tmux
	ID   string // such as "%0"
	PID  int    // of the program that it was opened with
}

// Open runs a program in a new session, in the machine's project, with env
// added to the machine's. If the test fails, the pane's last screen is logged.
func (tm *Tmux) Open(env []string, program string, args ...string) *Pane {
	t := tm.m.T
	t.Helper()
	open := []string{"new-session", "-d", "-P", "-F", "#{pane_id} #{pane_pid}", "-x", "100", "-y", "34", "-c", tm.m.Project, "env"}
	open = append(append(append(open, env...), program), args...)
	p := &Pane{Tmux: tm}
	if _, err := fmt.Sscan(tm.Run(open...), &p.ID, &p.PID); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("pane %s:\n%s", p.ID, strings.TrimRight(p.Screen(), "\n"))
		}
		p.Kill()
	})
	return p
}

// Kill is kill -9 for the pane's program and its children. It returns once they have gone.
func (p *Pane) Kill() {
	p.Tmux.m.T.Helper()
	if p.Show("#{pane_dead}") == "0" { // otherwise its id may be another's by now
		KillGroup(p.Tmux.m.T, p.PID)
	}
}

// KillGroup is kill -9 for a process group. The signal takes effect only when each
// process is next scheduled, and until then it holds its locks, so this waits.
func KillGroup(t testing.TB, leader int) {
	t.Helper()
	Eventually(t, func() error {
		if syscall.Kill(-leader, syscall.SIGKILL) != nil {
			return nil // none is left
		}
		processes, err := exec.Command("ps", "-A", "-o", "pgid=", "-o", "stat=").Output()
		for line := range strings.Lines(string(processes)) {
			// A zombie has let go of everything, unless some of its threads are left ("l").
			group, state, _ := strings.Cut(strings.TrimSpace(line), " ")
			if group == strconv.Itoa(leader) && (!strings.Contains(state, "Z") || strings.Contains(state, "l")) {
				return fmt.Errorf("a process of group %d is in state %s", leader, state)
			}
		}
		return err
	})
}

// Keys presses keys, named as tmux names them.
func (p *Pane) Keys(keys ...string) {
	p.Tmux.m.T.Helper()
	p.Tmux.Run(append([]string{"send-keys", "-t", p.ID}, keys...)...)
}

// Paste pastes text, in brackets if the program has asked for them.
func (p *Pane) Paste(text string) {
	p.Tmux.m.T.Helper()
	p.Tmux.feed(text, "load-buffer", "-b", "rig"+p.ID, "-", ";", "paste-buffer", "-p", "-d", "-b", "rig"+p.ID, "-t", p.ID)
}

// Resize changes the size of the terminal.
func (p *Pane) Resize(columns, rows int) {
	p.Tmux.m.T.Helper()
	p.Tmux.Run("resize-window", "-t", p.ID, "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows))
}

// Show expands a tmux format, such as "#{pane_title}".
func (p *Pane) Show(format string) string {
	p.Tmux.m.T.Helper()
	return strings.TrimSuffix(p.Tmux.Run("display-message", "-p", "-t", p.ID, format), "\n")
}

// Screen returns what the terminal shows. The flags are capture-pane's.
func (p *Pane) Screen(flags ...string) string {
	p.Tmux.m.T.Helper()
	return p.Tmux.Run(append([]string{"capture-pane", "-p", "-t", p.ID}, flags...)...)
}

// Await waits until the screen shows the text.
func (p *Pane) Await(text string) {
	p.Tmux.m.T.Helper()
	p.awaitShown(text, true)
}

// AwaitGone waits until the screen does not show the text.
func (p *Pane) AwaitGone(text string) {
	p.Tmux.m.T.Helper()
	p.awaitShown(text, false)
}

func (p *Pane) awaitShown(text string, want bool) {
	p.Tmux.m.T.Helper()
	Eventually(p.Tmux.m.T, func() error {
		if shown := strings.Contains(p.Screen(), text); shown != want {
			return fmt.Errorf("pane %s shows %q: %t, want %t", p.ID, text, shown, want)
		}
		return nil
	})
}

// Submit pastes one short line, waits until it shows, and presses Enter.
func (p *Pane) Submit(text string) {
	p.Tmux.m.T.Helper()
	before := strings.Count(p.Screen(), text)
	p.Paste(text)
	Eventually(p.Tmux.m.T, func() error {
		if strings.Count(p.Screen(), text) <= before {
			return fmt.Errorf("pane %s does not show the paste %q", p.ID, text)
		}
		return nil
	})
	p.Keys("Enter")
}
