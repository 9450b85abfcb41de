package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/question"
)

// Machine is one person's scratch home, with a Beckon that can be started and killed.
type Machine struct {
	T          testing.TB
	Home       string
	BeckonHome string
	CodexHome  string // not created
	Project    string // the working directory of every command
	Env        []string
	Binary     string // the beckon that it runs, which is the one under test unless a test says otherwise
	Client     *client.Client
	Daemon     *Process // the last one started
}

// NewMachine makes a scratch home. Its Beckon listens on a port of the system's choice.
func NewMachine(t testing.TB) *Machine {
	t.Helper()
	home, err := os.MkdirTemp("/tmp", "bk") //nolint:usetesting // t.TempDir is too long for a socket's path
	if err == nil {
		home, err = filepath.EvalSymlinks(home)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	m := &Machine{T: t, Binary: binary, Home: home, BeckonHome: home + "/.beckon", CodexHome: home + "/.codex", Project: home + "/demo"}
	m.Env = []string{
		"DBUS_SYSTEM_BUS_ADDRESS=unix:path=/nonexistent", // or Beckon would ask this machine whether its screen is locked
		"HOME=" + home, "BECKON_HOME=" + m.BeckonHome, "CODEX_HOME=" + m.CodexHome, "TMUX_TMPDIR=" + home + "/tmp",
		"TMPDIR=" + home + "/tmp", "PATH=" + searchPath(), "LANG=C.UTF-8", "SHELL=/bin/sh",
	}
	if Racing {
		m.watchForRaces()
	}
	for _, dir := range []string{m.BeckonHome, m.Project, home + "/tmp"} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	m.Configure("")
	if m.Client, err = client.New(client.Options{Socket: m.BeckonHome + "/beckon.sock"}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Client.Close)
	return m
}

// watchForRaces fails the test for a race in any beckon on the machine, even one that an agent ran.
func (m *Machine) watchForRaces() {
	m.Env = append(m.Env, "GORACE=atexit_sleep_ms=0 log_path="+m.Home+"/tmp/race")
	m.T.Cleanup(func() {
		reports, _ := filepath.Glob(m.Home + "/tmp/race.*")
		for _, path := range reports {
			report, _ := os.ReadFile(path)
			m.T.Errorf("%s", report)
		}
	})
}

// Configure writes config.toml, adding a [web] table if it has none.
func (m *Machine) Configure(toml string) {
	m.T.Helper()
	if !strings.Contains(toml, "[web]") {
		toml += "\n[web]\nlisten = \"127.0.0.1:0\"\n"
	}
	m.WriteFile(m.BeckonHome+"/config.toml", toml)
}

// WriteFile writes a private file, and the directories above it.
func (m *Machine) WriteFile(path, content string) {
	m.T.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path, []byte(content), 0o600)
	}
	if err != nil {
		m.T.Fatal(err)
	}
}

// Command prepares any program to run on the machine.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = m.Project, append([]string{}, m.Env...)
	return cmd
}

// Start starts a beckon command.
func (m *Machine) Start(args ...string) *Process {
	m.T.Helper()
	return Start(m.T, m.Command(m.Binary, args...))
}

// Run runs a beckon command that must succeed, and returns its output.
func (m *Machine) Run(args ...string) string {
	m.T.Helper()
	result := m.Start(args...).Wait()
	if result.Status != 0 {
		m.T.Fatalf("beckon %q: status %d\n%s%s", args, result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Serve starts the daemon and waits until it takes calls. Daemon.Kill is kill -9.
func (m *Machine) Serve() *Machine {
	m.T.Helper()
	daemon := m.Start("serve")
	m.Daemon = daemon
	m.T.Cleanup(func() {
		if log := daemon.Stderr.String(); m.T.Failed() && log != "" {
			m.T.Logf("beckon serve:\n%s", log)
		}
	})
	Eventually(m.T, func() error {
		select {
		case <-daemon.Done():
			m.T.Fatal("beckon serve ended")
		default:
		}
		if !strings.Contains(daemon.Stdout.String(), "beckon open") {
			return fmt.Errorf("beckon serve is not ready: %s", &daemon.Stderr)
		}
		return nil
	})
	return m
}

// Stop ends the daemon as a service manager would.
func (m *Machine) Stop() {
	m.T.Helper()
	if err := m.Daemon.Cmd.Process.Signal(syscall.SIGTERM); err != nil {
		m.T.Fatal(err)
	}
	if result := m.Daemon.Wait(); result.Status != 0 {
		m.T.Fatalf("beckon serve ended with status %d", result.Status)
	}
}

// Questions returns the questions in any of the states, or all, oldest first.
func (m *Machine) Questions(states ...question.State) []question.Question {
	m.T.Helper()
	var all []question.Question
	for q, err := range m.Client.List(m.T.Context(), states...) {
		if err != nil {
			m.T.Fatal(err)
		}
		all = append(all, q)
	}
	return all
}

// AwaitOpen waits until exactly n questions are open, and returns them.
func (m *Machine) AwaitOpen(n int) (open []question.Question) {
	m.T.Helper()
	Eventually(m.T, func() error {
		if open = m.Questions(question.Open); len(open) != n {
			return fmt.Errorf("%d questions are open, want %d: %+v", len(open), n, open)
		}
		return nil
	})
	return open
}

// AwaitState waits until a question is in the state, and returns it.
func (m *Machine) AwaitState(id string, want question.State) (q question.Question) {
	m.T.Helper()
	Eventually(m.T, func() (err error) {
		if q, err = m.Client.Get(m.T.Context(), id); err != nil || q.State == want {
			return err
		}
		err = fmt.Errorf("question %q is %s (%s), want %s", q.Question, q.State, q.Note.Text, want)
		if q.State.Final() {
			m.T.Fatal(err)
		}
		return err
	})
	return q
}
