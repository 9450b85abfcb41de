// Package menu asks a person at a terminal to choose from a list, to write a
// line, or to read a long text. It draws below what is already on the screen,
// and leaves no trace.
//
// A terminal UI framework would add a tenth to the binary, and time to every
// start of a hook, for these three prompts.
package menu

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// ErrLeft is returned when the person presses Escape or Ctrl-C. A prompt whose
// context ends returns that context's cause instead.
var ErrLeft = errors.New("left the menu")

// Terminal is a person's keyboard and screen.
type Terminal struct {
	in     *os.File
	out    io.Writer
	accent func(string) string
	input  chan string
	rows   int // drawn by the last frame
}

// Open starts reading the keyboard, for the rest of the process's life. The
// accent marks what is in focus.
func Open(in *os.File, out io.Writer, accent func(string) string) *Terminal {
	t := &Terminal{in: in, out: out, accent: accent, input: make(chan string)}
	go func() {
		defer close(t.input)
		buf := make([]byte, 4096)
		for {
			n, err := in.Read(buf)
			if err != nil {
				return
			}
			t.input <- string(buf[:n])
		}
	}()
	return t
}

// key is a key's sequence, or a piece of text that was pasted.
type key struct {
	text   string
	pasted bool
}

// The keys that several prompts take.
const (
	enter = "\r"
	up    = "\x1b[A"
	down  = "\x1b[B"
)

// prompt is one question on the screen.
type prompt interface {
	frame(width, height int) []string
	press(key) (done bool)
}

// Height returns how many rows the screen has.
func (t *Terminal) Height() int {
	_, height := t.size()
	return height
}

func (t *Terminal) size() (width, height int) {
	width, height, _ = term.GetSize(int(t.in.Fd()))
	return max(width, 20), max(height, 6)
}

func (t *Terminal) run(ctx context.Context, p prompt) error { return t.runLive(ctx, p, nil, nil) }

// runLive also calls update whenever changed delivers, and ends when that returns false.
func (t *Terminal) runLive(ctx context.Context, p prompt, changed <-chan struct{}, update func() bool) error {
	cooked, err := term.MakeRaw(int(t.in.Fd()))
	if err != nil {
		return err
	}
	fmt.Fprint(t.out, ansi.SetModeBracketedPaste, ansi.HideCursor)
	defer func() {
		t.draw(nil)
		fmt.Fprint(t.out, ansi.ResetModeBracketedPaste, ansi.ShowCursor)
		_ = term.Restore(int(t.in.Fd()), cooked) // it fails only if the terminal is gone
	}()
	for unread := ""; ; {
		width, height := t.size()
		t.draw(p.frame(width-1, height))
		var input string
		select {
		case input = <-t.input:
		case <-changed:
			if update() {
				continue
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if input == "" {
			return ErrLeft
		}
		var keys []key
		keys, unread = decode(unread + input)
		for _, k := range keys {
			switch {
			case !k.pasted && (k.text == "\x1b" || k.text == "\x03"):
				return ErrLeft
			case p.press(k):
				return nil // what was typed ahead is not for the next prompt
			}
		}
	}
}

// decode splits input into keys. A long paste takes several reads, which may
// cut it anywhere, so it is left unread until its end has come.
func decode(input string) (keys []key, unread string) {
	for input != "" {
		if paste, ok := strings.CutPrefix(input, ansi.BracketedPasteStart); ok {
			text, rest, ended := strings.Cut(paste, ansi.BracketedPasteEnd)
			if !ended {
				break
			}
			for char := range strings.SplitSeq(text, "") {
				keys = append(keys, key{char, true})
			}
			input = rest
			continue
		}
		sequence, _, n, _ := ansi.DecodeSequence(input, ansi.NormalState, nil)
		keys, input = append(keys, key{text: sequence}), input[max(n, 1):]
	}
	return keys, input
}

func (t *Terminal) draw(frame []string) {
	back := "\r"
	if t.rows > 1 {
		back += ansi.CursorUp(t.rows - 1)
	}
	fmt.Fprint(t.out, back, ansi.EraseScreenBelow, strings.Join(frame, "\r\n"))
	t.rows = len(frame)
}

func cut(frame []string, width int) []string {
	for i, line := range frame {
		frame[i] = ansi.Truncate(line, width, "…")
	}
	return frame
}
