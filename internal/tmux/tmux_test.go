//go:build agents

package tmux_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/tmux"
)

// server is a tmux server of the test's own.
type server struct {
	t           *testing.T
	dir, socket string
}

func newServer(t *testing.T) *server {
	dir, err := os.MkdirTemp("/tmp", "tm") //nolint:usetesting // t.TempDir is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	s := &server{t: t, dir: dir, socket: filepath.Join(dir, "socket")}
	t.Cleanup(func() { os.RemoveAll(dir) })
	s.run("-f", "/dev/null", "new-session", "-d", "-s", "main", "-x", "90", "-y", "20", "cat")
	t.Cleanup(func() { s.run("kill-server") })
	return s
}

func (s *server) run(args ...string) string {
	s.t.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-S", s.socket}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "LANG=C.UTF-8", "SHELL=/bin/sh"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// window starts a script in a window that is not the current one.
func (s *server) window(script string) (pane string, pid int) {
	s.t.Helper()
	pane, number, _ := strings.Cut(s.run("new-window", "-d", "-P", "-F", "#{pane_id} #{pane_pid}", "-c", s.dir, script), " ")
	pid, _ = strconv.Atoi(number)
	eventually(s.t, func() bool { return strings.Contains(s.run("capture-pane", "-p", "-t", pane), "ready") })
	return pane, pid
}

func (s *server) find(pid int) tmux.Pane {
	s.t.Helper()
	p, err := tmux.Find(s.t.Context(), []string{s.dir + "/stale", s.socket}, pid)
	if err != nil {
		s.t.Fatal(err)
	}
	return p
}

func send(t *testing.T, p tmux.Pane, in tmux.Input) {
	t.Helper()
	if sent, err := p.Send(t.Context(), in, func(tmux.Snapshot) bool { return true }); !sent || err != nil {
		t.Errorf("sending %+v: %v, %v", in, sent, err)
	}
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); <-time.After(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the condition never held")
		}
	}
}

func look(t *testing.T, c tmux.Pane) tmux.Snapshot {
	t.Helper()
	s, err := c.Look(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFind(t *testing.T) {
	s, other := newServer(t), newServer(t)
	t.Setenv("TMUX_TMPDIR", s.dir)
	_, told := s.window("echo ready; exec cat")
	_, untold := s.window("exec env -u TMUX sh -c 'echo ready; exec cat'")
	find := func(pid int, sockets ...string) error {
		_, err := tmux.Find(t.Context(), sockets, pid)
		return err
	}
	if err := find(told); err != nil {
		t.Errorf("by the process's own socket: %v", err)
	}
	if err := find(told, other.socket); !errors.Is(err, tmux.ErrNoPane) {
		t.Errorf("outside the configured sockets: %v", err)
	}
	if err := find(untold); !errors.Is(err, tmux.ErrNoPane) {
		t.Errorf("with no way to its socket: %v", err)
	}
	if err := find(os.Getpid(), s.socket); !errors.Is(err, tmux.ErrNoPane) {
		t.Errorf("a process outside tmux: %v", err)
	}
	usual := filepath.Join(s.dir, fmt.Sprint("tmux-", os.Getuid()))
	if err := errors.Join(os.Mkdir(usual, 0o700), os.Link(s.socket, usual+"/default"), find(untold)); err != nil {
		t.Errorf("in the user's folder: %v", err)
	}
}

func TestTypingDisturbsNothing(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	_, pid := s.window("echo ready; exec cat")
	s.run("set-buffer", "the person's", ";", "set-hook", "-g", "client-attached", "set-environment ATTACHED 1")
	state := func() string {
		return s.run("list-panes", "-a", "-F", "#{pane_width}x#{pane_height} #{window_active} #{pane_active}", ";",
			"list-buffers", ";", "show-environment")
	}
	before := state()
	send(t, s.find(pid), tmux.Input{Paste: "text", Memo: "memo"})
	if after := state(); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestLook(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.run("set-hook", "-g", "after-capture-pane", "display-message -p noise")
	pane, pid := s.window(`printf '\033]2;标题 #{x}\033\\first\n\033[2m问\033[m ready'; exec cat`)
	c := s.find(pid)
	got := look(t, c)
	if !strings.HasPrefix(got.Text, "first\n\x1b[2m问") || strings.Count(got.Text, "\n") < 19 {
		t.Errorf("text is %q", got.Text)
	}
	got.Text = ""
	if want := (tmux.Snapshot{Width: 90, CursorX: 8, CursorY: 1, Title: "标题 #{x}", Foreground: true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}

	s.run("copy-mode", "-t", pane, ";", "select-pane", "-d", "-t", pane, ";", "set", "-w", "-t", pane, "synchronize-panes")
	if got := look(t, c); !got.InMode || !got.InputOff || !got.Synchronized || !got.LastKey.IsZero() {
		t.Errorf("got %+v", got)
	}
	s.run("kill-pane", "-t", pane)
	if _, err := c.Look(t.Context()); err == nil {
		t.Error("a pane that has gone can be looked at")
	}
}

func TestAStoppedProcessIsNotInTheForeground(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.window(`sh -c 'echo $$ >pid; echo ready; exec cat'; :`)
	text, _ := os.ReadFile(s.dir + "/pid")
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	c := s.find(pid)
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGCONT} {
		if err := syscall.Kill(pid, signal); err != nil {
			t.Fatal(err)
		}
		eventually(t, func() bool { return look(t, c).Foreground == (signal == syscall.SIGCONT) })
	}
}

func TestLastKeyIsAPersons(t *testing.T) {
	t.Parallel()
	s, desk := newServer(t), newServer(t)
	pane, pid := s.window("echo ready; exec cat")
	c := s.find(pid)
	s.run("select-window", "-t", pane)
	terminal, _ := desk.window("exec env -u TMUX tmux -S " + s.socket + " attach")
	eventually(t, func() bool { return time.Now().After(look(t, c).LastKey) })
	typed := time.Now()
	desk.run("send-keys", "-t", terminal, "hello")
	eventually(t, func() bool { return strings.Contains(look(t, c).Text, "hello") })
	if got := look(t, c).LastKey; got.Before(typed) {
		t.Errorf("the last key was by %v, but one came at %v", got, typed)
	}
	s.run("select-window", "-t", "main:0")
	if got := look(t, c).LastKey; !got.IsZero() {
		t.Errorf("keys in another pane count: %v", got)
	}
}

func TestAPasteStaysText(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	_, pid := s.window(`stty raw -echo; printf '\033[?2004hready'; exec cat >typed`)
	c := s.find(pid)
	if sent, err := c.Send(t.Context(), tmux.Input{Paste: "a\x1b[201~\r"}, func(tmux.Snapshot) bool { return true }); sent || err == nil {
		t.Error("the end marker was pasted")
	}
	if sent, err := c.Send(t.Context(), tmux.Input{Key: tmux.Tab}, func(tmux.Snapshot) bool { return false }); sent || err != nil {
		t.Errorf("a key that was held back: %v, %v", sent, err)
	}
	var want string
	for _, text := range []string{`-b "it's" ; display $HOME #{pane_id} ~ \; 中文 %if {`, ";", " "} {
		send(t, c, tmux.Input{Paste: text, Memo: "memo"})
		want += "\x1b[200~" + text + "\x1b[201~"
	}
	send(t, c, tmux.Input{Key: tmux.Enter})
	var typed []byte
	eventually(t, func() bool {
		typed, _ = os.ReadFile(s.dir + "/typed")
		return strings.HasSuffix(string(typed), "\r")
	})
	if string(typed) != want+"\r" {
		t.Errorf("the program read %q, want %q", typed, want+"\r")
	}
	if got := look(t, s.find(pid)).Memo; got != "memo" {
		t.Errorf("the pane has the memo %q", got)
	}
	if err := c.Forget(t.Context()); err != nil || look(t, c).Memo != "" {
		t.Errorf("the memo stays: %v", err)
	}
}

// Control clients in this pattern crash the server within a second.
func TestTheServerSurvivesManyTypists(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	var typists sync.WaitGroup
	for range 4 {
		pane, pid := s.window("echo ready; exec cat")
		p := s.find(pid)
		typists.Go(func() {
			for range 50 {
				send(t, p, tmux.Input{Paste: "x"})
			}
		})
		s.run("copy-mode", "-t", pane, ";", "send-keys", "-X", "-t", pane, "cancel")
	}
	typists.Wait()
}
