// Package tmux finds the pane that a process runs in, reads it and types in it.
// It needs tmux 3.2 or later.
//
// It never attaches, so it changes no size, layout or focus. Control mode would
// announce a pane's output, but a server can crash, with every session in it,
// when a notification falls due while a control client connects (seen in 3.3a).
package tmux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/beckon/beckon/internal/proc"
)

// replyTimeout keeps one stopped server from holding everything up.
const replyTimeout = 10 * time.Second

// ErrNoPane reports that a process is in no pane of the servers that were tried.
var ErrNoPane = errors.New("the process is in no tmux pane")

// Pane is the pane of one process.
type Pane struct {
	socket, id string
	process    proc.ID
}

// Find returns the pane whose terminal is the process's own. It tries these
// sockets or, given none, the user's servers.
func Find(ctx context.Context, sockets []string, pid int) (Pane, error) {
	info, err := proc.Find(pid)
	if err != nil {
		return Pane{}, err
	}
	if len(sockets) == 0 {
		sockets = ownSockets(pid)
	}
	family := ancestors(pid)
	for _, socket := range sockets {
		// A socket outlives its server, so one that fails is passed over.
		for line := range strings.Lines(listPanes(ctx, socket)) {
			p := Pane{socket: socket, process: info.ID}
			var first int
			var tty string
			if _, err := fmt.Sscan(line, &p.id, &first, &tty); err != nil {
				continue
			}
			// Descent alone would also fit a Codex in an editor's own terminal.
			if slices.Contains(family, first) && isDevice(tty, info.Terminal) {
				return p, nil
			}
		}
	}
	return Pane{}, cmp.Or(ctx.Err(), ErrNoPane)
}

func listPanes(ctx context.Context, socket string) string {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	out, _ := command(ctx, socket, "list-panes", "-a", "-F", "#{pane_id} #{pane_pid} #{pane_tty}").Output()
	return string(out)
}

// command never starts a server, and speaks UTF-8 whatever the locale.
func command(ctx context.Context, socket string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "tmux", append([]string{"-N", "-u", "-S", socket}, args...)...)
	cmd.WaitDelay = time.Second // the server holds the client's pipes too
	return cmd
}

// ownSockets returns the socket that the process was told it runs under, and
// those in the folder where tmux keeps the user's.
func ownSockets(pid int) []string {
	var sockets []string
	for _, variable := range environment(pid) {
		if value, ok := strings.CutPrefix(variable, "TMUX="); ok {
			socket, _, _ := strings.Cut(value, ",")
			sockets = append(sockets, socket)
		}
	}
	dir := filepath.Join(cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp"), fmt.Sprint("tmux-", os.Getuid()))
	entries, _ := os.ReadDir(dir) // missing until tmux has run
	for _, e := range entries {
		if path := filepath.Join(dir, e.Name()); e.Type()&fs.ModeSocket != 0 && !slices.Contains(sockets, path) {
			sockets = append(sockets, path)
		}
	}
	return sockets
}

// ancestors returns pid, its parent, and so on.
func ancestors(pid int) []int {
	var all []int
	for pid > 1 && !slices.Contains(all, pid) {
		all = append(all, pid)
		info, err := proc.Find(pid)
		if err != nil {
			break
		}
		pid = info.Parent
	}
	return all
}

func isDevice(path string, device uint64) bool {
	var st unix.Stat_t
	return unix.Stat(path, &st) == nil && uint64(st.Rdev) == device //nolint:unconvert,nolintlint // narrower on macOS
}
