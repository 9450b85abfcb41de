package menu

import (
	"context"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"
)

// Entry is one line of a list. Its label must be safe to print.
type Entry struct {
	Label string
	Value int
	Alone bool // in a multiple choice, it goes with no other
}

// Choose returns the value of one entry.
func (t *Terminal) Choose(ctx context.Context, title string, entries []Entry) (int, error) {
	l := &list{title: title, entries: entries, accent: t.accent}
	err := t.run(ctx, l)
	return entries[l.focus].Value, err
}

// ChooseSeveral returns the values of the ticked entries, or with none ticked, of the one in focus.
func (t *Terminal) ChooseSeveral(ctx context.Context, title string, entries []Entry) ([]int, error) {
	l := &list{title: title, entries: entries, accent: t.accent, ticked: make([]bool, len(entries))}
	if err := t.run(ctx, l); err != nil {
		return nil, err
	}
	if focus := entries[l.focus]; focus.Alone || !slices.Contains(l.ticked, true) {
		return []int{focus.Value}, nil
	}
	var values []int
	for i, e := range entries {
		if l.ticked[i] {
			values = append(values, e.Value)
		}
	}
	return values, nil
}

type list struct {
	title      string
	entries    []Entry
	accent     func(string) string
	ticked     []bool // nil in a single choice
	focus, top int
}

// maxRows leaves room on the screen for the question above the list.
const maxRows = 12

func (l *list) frame(width, height int) []string {
	rows := min(len(l.entries), height-3, maxRows)
	l.top = min(max(l.top, l.focus-rows+1), l.focus, len(l.entries)-rows)
	frame := []string{l.title}
	for i := l.top; i < l.top+rows; i++ {
		line := l.box(i) + l.entries[i].Label
		if i == l.focus {
			frame = append(frame, l.accent("> "+line))
		} else {
			frame = append(frame, "  "+line)
		}
	}
	help := "↑↓ move · enter choose · esc leave"
	if l.ticked != nil {
		help = "↑↓ move · space tick · enter send · esc leave"
	}
	if rows < len(l.entries) {
		help = fmt.Sprintf("%d of %d · %s", l.focus+1, len(l.entries), help)
	}
	frame = append(frame, help)
	for i, line := range frame {
		frame[i] = ansi.Truncate(line, width, "…")
	}
	return frame
}

func (l *list) box(i int) string {
	switch {
	case l.ticked == nil || l.entries[i].Alone:
		return ""
	case l.ticked[i]:
		return "[x] "
	}
	return "[ ] "
}

func (l *list) press(k key) (done bool) {
	if k.pasted {
		return false
	}
	switch n := len(l.entries); k.text {
	case "\x1b[A", "\x1b[Z", "k", "\x10":
		l.focus = (l.focus + n - 1) % n
	case "\x1b[B", "\t", "j", "\x0e":
		l.focus = (l.focus + 1) % n
	case " ", "x":
		if l.box(l.focus) != "" {
			l.ticked[l.focus] = !l.ticked[l.focus]
		}
	}
	return k.text == "\r"
}
