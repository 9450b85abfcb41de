package tmux

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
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
	// Memo is what was given with the last Paste, by any process.
	Memo string
}

// Look captures the pane. It fails once the process has left it.
func (c *Conn) Look(ctx context.Context) (Snapshot, error) {
	select {
	case <-c.changed:
	default:
	}
	const format = "#{pane_width} #{cursor_x} #{cursor_y} #{cursor_flag} #{?pane_in_mode,1,0} #{pane_input_off} " +
		"#{pane_synchronized}"
	out, err := c.run(ctx,
		c.on("capture-pane -p -e"),
		c.on("display-message -p", format),
		c.on("display-message -p", "#{pane_title}"),
		c.on("display-message -p", "#{"+memoOption+"}"),
		"list-clients -F "+quote("#{client_control_mode} #{pane_id} #{client_activity}"))
	if err != nil {
		return Snapshot{}, err
	}
	text := func(i int) string { return strings.Join(out[i], "\n") }
	s := Snapshot{Text: text(0) + "\n", Title: text(2), Memo: text(3), LastKey: lastKey(out[4], c.pane.id)}
	var cursorShown bool
	if _, err := fmt.Sscan(text(1), &s.Width, &s.CursorX, &s.CursorY, &cursorShown, &s.InMode, &s.InputOff, &s.Synchronized); err != nil {
		return Snapshot{}, fmt.Errorf("reading the state of pane %s: %w", c.pane.id, err)
	}
	proc, err := readProcess(c.pane.pid)
	if err != nil || proc.tty != c.pane.tty {
		return Snapshot{}, errors.Join(ErrNoPane, err)
	}
	s.CursorHidden, s.Foreground = !cursorShown, proc.foreground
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

// Paste sends text as one bracketed paste, and leaves memo on the pane, where
// it outlives this process. It refuses text with a control character, which
// could end the paste and turn the rest into keys.
func (c *Conn) Paste(ctx context.Context, text, memo string) error {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return errors.New("refusing to paste a control character")
	}
	buffer := "beckon-" + rand.Text()
	_, err := c.run(ctx,
		c.on("set-option -p", memoOption, memo),
		"set-buffer -b "+buffer+" -- "+quote(text),
		c.on("paste-buffer -p -d -b "+buffer))
	return err
}

// Forget removes the memo.
func (c *Conn) Forget(ctx context.Context) error {
	_, err := c.run(ctx, c.on("set-option -p -u", memoOption))
	return err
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

// Press sends one key. After an error, it may have gone all the same.
func (c *Conn) Press(ctx context.Context, key Key) error {
	_, err := c.run(ctx, c.on("send-keys", string(key)))
	return err
}

// on aims a command at the pane.
func (c *Conn) on(command string, args ...string) string {
	command += " -t " + quote(c.pane.id) + " --"
	for _, arg := range args {
		command += " " + quote(arg)
	}
	return command
}
