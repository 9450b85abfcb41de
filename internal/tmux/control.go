package tmux

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

const (
	// replyTimeout is far longer than a loaded server takes.
	replyTimeout = 15 * time.Second
	maxLine      = 1 << 20
)

var errDetached = errors.New("tmux closed the connection")

// Conn is a control-mode client of one pane's server, for one goroutine at a
// time. After any error it is good only for Close.
type Conn struct {
	pane    Pane
	cmd     *exec.Cmd
	kill    context.CancelFunc
	input   io.WriteCloser
	replies chan reply
	changed chan struct{}
}

// reply is the output of one command.
type reply struct {
	lines  []string
	failed bool
}

// Attach connects to the pane's server. The caller must Close the connection.
func (p Pane) Attach(ctx context.Context) (*Conn, error) {
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	// Attaching to the pane would select it, so name its session. -E leaves the
	// session's environment alone.
	cmd := command(life, p.socket, "-C", "attach-session", "-E", "-f", "ignore-size", "-t", p.session)
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		kill()
		return nil, fmt.Errorf("attaching to tmux: %w", err)
	}
	c := &Conn{pane: p, cmd: cmd, kill: kill, input: input, replies: make(chan reply), changed: make(chan struct{}, 1)}
	go c.read(life, output)
	if _, err := c.receive(ctx, 1); err != nil {
		c.Close()
		return nil, fmt.Errorf("attaching to tmux: %w", err)
	}
	return c, nil
}

// Close detaches.
func (c *Conn) Close() {
	c.input.Close()
	c.kill()
	_ = c.cmd.Wait() // it was killed
}

// Changed is ready when the pane may differ from the last Look.
func (c *Conn) Changed() <-chan struct{} { return c.changed }

func (c *Conn) signal() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// read sorts the server's lines into replies and notifications.
func (c *Conn) read(life context.Context, output io.Reader) {
	defer c.signal()
	defer close(c.replies)
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLine)
	for attaching := true; lines.Scan(); {
		kind, rest, _ := strings.Cut(lines.Text(), " ")
		switch {
		case kind == "%begin":
			r, ok := readReply(lines, rest)
			// The flag is 0 for the attach itself, and for the user's hooks.
			if !ok || !attaching && strings.HasSuffix(rest, " 0") {
				continue
			}
			attaching = false
			select {
			case c.replies <- r:
			case <-life.Done():
				return
			}
		case kind != "%output" || strings.HasPrefix(rest, c.pane.id+" "):
			c.signal()
		}
	}
}

// readReply reads up to the line that repeats the whole of the opening guard,
// since a captured row may start with "%end" too.
func readReply(lines *bufio.Scanner, guard string) (reply, bool) {
	var r reply
	for lines.Scan() {
		line := lines.Text()
		if r.failed = line == "%error "+guard; r.failed || line == "%end "+guard {
			return r, true
		}
		r.lines = append(r.lines, line)
	}
	return r, false
}

// run sends commands as one line, which tmux runs with nothing in between, and
// returns the output of each.
func (c *Conn) run(ctx context.Context, commands ...string) ([][]string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if _, err := io.WriteString(c.input, strings.Join(commands, " ; ")+"\n"); err != nil {
		return nil, fmt.Errorf("writing to tmux: %w", err)
	}
	return c.receive(ctx, len(commands))
}

func (c *Conn) receive(ctx context.Context, n int) ([][]string, error) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	var outputs [][]string
	for range n {
		select {
		case r, ok := <-c.replies:
			if !ok {
				return nil, errDetached
			}
			if r.failed {
				return nil, fmt.Errorf("tmux: %s", strings.Join(r.lines, "; "))
			}
			outputs = append(outputs, r.lines)
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for tmux: %w", ctx.Err())
		}
	}
	return outputs, nil
}

// quote makes s one argument, in which tmux expands nothing.
func quote(s string) string {
	var b strings.Builder
	b.WriteByte('"')
	for i := range len(s) {
		fmt.Fprintf(&b, `\%03o`, s[i])
	}
	b.WriteByte('"')
	return b.String()
}
