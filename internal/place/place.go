// Package place finds the terminal that an agent runs in, names it for people,
// and brings it to the front. It never sends a key.
package place

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/tmux"
)

// patience bounds the wait for tmux, since a question may be waiting for its place.
const patience = time.Second

// ErrNoTerminal reports a process that runs in no terminal.
var ErrNoTerminal = errors.New("it runs in no terminal")

// Terminal is where a process runs.
type Terminal struct {
	Name   string // "work:2.0" in tmux, and otherwise the device's, such as "pts/3"
	Device string // such as /dev/pts/3

	pid  int
	pane *tmux.Pane // nil outside tmux
}

// Of names the terminal of a process, or returns "" if it has none. It looks in
// these tmux servers or, given none, in the user's. It runs tmux about twice, so
// call it once for an agent and keep the result.
func Of(ctx context.Context, sockets []string, pid int) string {
	t, _ := Find(ctx, sockets, pid) // an agent with no place is still worth showing
	return t.Name
}

// Own names the terminal of this process. It asks no tmux server but the one that it runs in.
func Own(ctx context.Context) string {
	if socket, _, _ := strings.Cut(os.Getenv("TMUX"), ","); socket != "" {
		return Of(ctx, []string{socket}, os.Getpid())
	}
	info, _ := proc.Find(os.Getpid()) // at worst it has no terminal
	return strings.TrimPrefix(devicePath(info.Terminal), "/dev/")
}

// Find returns the terminal of a process.
func Find(ctx context.Context, sockets []string, pid int) (Terminal, error) {
	info, err := proc.Find(pid)
	if err != nil {
		return Terminal{}, err
	}
	device := devicePath(info.Terminal)
	if device == "" {
		return Terminal{}, ErrNoTerminal
	}
	t := Terminal{Name: strings.TrimPrefix(device, "/dev/"), Device: device, pid: pid}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if pane, err := tmux.Find(ctx, sockets, pid); err == nil {
		t.pane = &pane
		if name, err := pane.Name(ctx); err == nil {
			t.Name = name
		}
	}
	return t, nil
}

// inTmux also holds for a pane of a server that was not looked in.
func (t Terminal) inTmux() bool { return t.pane != nil || tmux.Getenv(t.pid, "TMUX") != "" }

// LastKey returns when a key was last read from the terminal. That can be eight
// seconds early: Linux notes no more, so as not to give away how a person types.
// It is zero in tmux, where a program's keys cannot be told from a person's.
func (t Terminal) LastKey() time.Time {
	var st unix.Stat_t
	if t.inTmux() || unix.Stat(t.Device, &st) != nil {
		return time.Time{}
	}
	return time.Unix(st.Atim.Unix())
}

// attention is how long after a key the person is taken to be still looking, where nothing better is known.
const attention = 30 * time.Second

// Watched reports whether the person seems to be looking at the terminal.
func (t Terminal) Watched(ctx context.Context) bool {
	if t.pane == nil {
		return time.Since(t.LastKey()) < attention
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	clients := t.pane.Clients(ctx)
	if len(clients) == 0 {
		return false
	}
	c := clients[0]
	return c.Shows(*t.pane) && c.Focused && (c.ReportsFocus || time.Since(c.LastKey) < attention)
}

// devicePath finds a terminal by its device number, as ttyname(3) does.
func devicePath(number uint64) string {
	if number == 0 {
		return ""
	}
	for _, pattern := range []string{"/dev/pts/[0-9]*", "/dev/ttys[0-9]*", "/dev/tty[0-9]*"} {
		paths, _ := filepath.Glob(pattern) // it fails only for a bad pattern
		for _, path := range paths {
			var st unix.Stat_t
			if unix.Stat(path, &st) == nil && uint64(st.Rdev) == number { //nolint:unconvert,nolintlint // it is narrower on macOS, and only there
				return path
			}
		}
	}
	return ""
}
