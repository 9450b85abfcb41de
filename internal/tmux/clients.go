package tmux

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// Client is a terminal that is attached to a server.
type Client struct {
	Socket string
	Device string // such as /dev/pts/3
	PID    int
	Pane   string // the id of the pane that it shows
	// LastKey is the start of the second in which it last sent anything. Keys
	// that a program sends to a pane do not count.
	LastKey time.Time
	// Focused is false once the terminal has reported that it lost the focus,
	// which it does only where ReportsFocus is set.
	Focused, ReportsFocus bool
}

// Clients returns the terminals attached to these servers or, given none, to
// the user's, the most recently used first. A server that fails is passed over.
func Clients(ctx context.Context, sockets []string) []Client {
	if len(sockets) == 0 {
		sockets = ownSockets(os.Getpid())
	}
	var clients []Client
	for _, socket := range sockets {
		const format = "#{client_control_mode} #{client_tty} #{client_pid} #{pane_id} #{client_activity} #{focus-events} #{client_flags},"
		out, _ := command(ctx, socket, "list-clients", "-F", format).Output()
		for line := range strings.Lines(string(out)) {
			c := Client{Socket: socket}
			var control bool
			var second int64
			var flags string
			if _, err := fmt.Sscan(line, &control, &c.Device, &c.PID, &c.Pane, &second, &c.ReportsFocus, &flags); err != nil || control {
				continue
			}
			c.LastKey, c.Focused = time.Unix(second, 0), slices.Contains(strings.Split(flags, ","), "focused")
			clients = append(clients, c)
		}
	}
	slices.SortStableFunc(clients, func(a, b Client) int { return b.LastKey.Compare(a.LastKey) })
	return clients
}

// Clients returns the terminals attached to the pane's server, the most recently used first.
func (p Pane) Clients(ctx context.Context) []Client { return Clients(ctx, []string{p.socket}) }

// Shows reports whether p is the client's current pane.
func (c Client) Shows(p Pane) bool { return c.Socket == p.socket && c.Pane == p.id }

// Name returns what tmux's own commands call the pane, such as "work:2.0".
func (p Pane) Name(ctx context.Context) (string, error) {
	out, err := command(ctx, p.socket, "display-message", "-p", "-t", p.id, "#{session_name}:#{window_index}.#{pane_index}").Output()
	return strings.TrimSuffix(string(out), "\n"), err
}

// ShowIn makes the client show the pane: its session, its window and itself.
func (p Pane) ShowIn(ctx context.Context, c Client) error {
	if out, err := command(ctx, p.socket, "switch-client", "-c", c.Device, "-t", p.id).CombinedOutput(); err != nil {
		return fmt.Errorf("tmux: %w: %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}

// AttachCommand returns the command line that shows the pane in a terminal of its own.
func (p Pane) AttachCommand() []string {
	return []string{"tmux", "-S", p.socket, "attach-session", "-t", p.id}
}

// Getenv returns a variable of the environment that a process was started
// with, which names the terminal that it runs in.
func Getenv(pid int, name string) string {
	for _, variable := range environment(pid) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}
