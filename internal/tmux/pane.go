package tmux

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/beckon/beckon/internal/proc"
)

// memoOption is the pane option that holds the memo of the last paste.
const memoOption = "@beckon-paste"

// Snapshot is a pane at one instant.
type Snapshot struct {
	Text             string // the visible rows, with their styling
	Width            int
	CursorX, CursorY int
	CursorHidden     bool
	Title            string

	InMode       bool // copy mode or another of tmux's own has the keys
	InputOff     bool // tmux drops the pane's keys
	Synchronized bool // tmux repeats the pane's keys in other panes
	Foreground   bool // the process is running, and is the one that reads them

	// LastKey is a time by which the last key had been pressed in any terminal
	// that shows this as its current pane. Since tmux counts in whole seconds, it
	// can be up to one ahead. It is zero when there is no such terminal.
	LastKey time.Time
	// Memo is that of the last paste, by any process.
	Memo string
}

// Key is a key as tmux names it.
type Key string

// The keys that Beckon sends.
const (
	Enter      Key = "Enter"
	Tab        Key = "Tab"
	ShiftLeft  Key = "S-Left"
	ShiftRight Key = "S-Right"
	AltUp      Key = "M-Up"
	AltDown    Key = "M-Down"
)

// Input is one key or, with no Key, one bracketed paste.
type Input struct {
	Key   Key
	Paste string
	Memo  string // left on the pane with the paste, where it outlives this process
}

// Look captures the pane. It fails once the process has left it.
func (p Pane) Look(ctx context.Context) (s Snapshot, err error) {
	err = p.lookThen(ctx, func(seen Snapshot) string {
		s = seen
		return ""
	})
	return s, err
}

// Send captures the pane, and sends the input if ok agrees to what it shows.
// The client is connected by then, so next to no time passes in between. With
// an error, sent says whether the input may have gone all the same.
//
// It refuses a paste with a control character, which could end the paste and
// turn the rest into keys.
func (p Pane) Send(ctx context.Context, in Input, ok func(Snapshot) bool) (sent bool, err error) {
	if !utf8.ValidString(in.Paste) || strings.ContainsFunc(in.Paste, unicode.IsControl) {
		return false, errors.New("refusing to paste a control character")
	}
	script := fmt.Sprintf("send-keys -t %s %s\n", quote(p.id), quote(string(in.Key)))
	if in.Key == "" {
		script = fmt.Sprintf("set-option -p -t %[1]s %[2]s %[3]s ; set-buffer -b %[4]s -- %[5]s ; paste-buffer -p -d -b %[4]s -t %[1]s\n",
			quote(p.id), memoOption, quote(in.Memo), "beckon-"+rand.Text(), quote(in.Paste))
	}
	// Once begun, it is seen through, or nobody could say whether it went.
	err = p.lookThen(context.WithoutCancel(ctx), func(s Snapshot) string {
		if sent = ctx.Err() == nil && ok(s); !sent {
			return ""
		}
		return script
	})
	return sent, err
}

// Forget removes the memo.
func (p Pane) Forget(ctx context.Context) error {
	return command(ctx, p.socket, "set-option", "-p", "-u", "-t", p.id, memoOption).Run()
}

// lookThen runs one client, which prints a snapshot and then runs the commands
// that decide returns. They go by its input, so no other process can read them.
func (p Pane) lookThen(ctx context.Context, decide func(Snapshot) string) error {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	const state = "#{pane_width} #{pane_height} #{cursor_x} #{cursor_y} #{cursor_flag} " +
		"#{?pane_in_mode,1,0} #{pane_input_off} #{pane_synchronized}"
	show := func(format string) []string { return []string{"display-message", "-p", "-t", p.id, format, ";"} }
	end := rand.Text()
	cmd := command(ctx, p.socket, slices.Concat(
		show(state), show("#{pane_title}"), show("#{"+memoOption+"}"),
		[]string{"capture-pane", "-p", "-e", "-t", p.id, ";"},
		[]string{"list-clients", "-F", "#{client_control_mode} #{pane_id} #{client_activity}", ";"},
		show(end), []string{"source-file", "-"})...)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return fmt.Errorf("running tmux: %w", err)
	}
	// A server that has stopped keeps the pipe open after its client is killed.
	defer context.AfterFunc(ctx, func() { output.Close() })()
	s, err := p.readSnapshot(output, end)
	if err == nil {
		_, err = io.WriteString(input, decide(s))
	}
	input.Close()
	if failed := cmd.Wait(); failed != nil {
		return fmt.Errorf("tmux: %w: %s", failed, strings.TrimSpace(complaint.String()))
	}
	return err
}

func (p Pane) readSnapshot(output io.Reader, end string) (Snapshot, error) {
	var lines []string
	for r := bufio.NewReader(output); ; {
		line, err := r.ReadString('\n')
		if err != nil {
			return Snapshot{}, fmt.Errorf("reading pane %s: %w", p.id, err)
		}
		if line = strings.TrimSuffix(line, "\n"); line == end {
			break
		}
		lines = append(lines, line)
	}
	const header = 3 // the state, the title and the memo
	var s Snapshot
	var fields, height int
	var cursorShown bool
	if len(lines) > header {
		fields, _ = fmt.Sscan(lines[0], &s.Width, &height, &s.CursorX, &s.CursorY, &cursorShown, &s.InMode, &s.InputOff, &s.Synchronized)
	}
	if fields != 8 || len(lines) < header+height {
		return Snapshot{}, fmt.Errorf("reading pane %s: tmux's reply has an unknown shape", p.id)
	}
	info, err := proc.Find(p.process.PID)
	if err != nil || info.ID != p.process {
		return Snapshot{}, ErrNoPane
	}
	s.Title, s.Memo, s.Text = lines[1], lines[2], strings.Join(lines[header:header+height], "\n")+"\n"
	s.CursorHidden, s.Foreground, s.LastKey = !cursorShown, info.Foreground, lastKey(lines[header+height:], p.id)
	return s, nil
}

func lastKey(clients []string, pane string) time.Time {
	var last time.Time
	for _, line := range clients {
		var control bool
		var current string
		var second int64
		if _, err := fmt.Sscan(line, &control, &current, &second); err != nil || control || current != pane {
			continue
		}
		if by := time.Unix(second+1, 0); by.After(last) {
			last = by
		}
	}
	return last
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
