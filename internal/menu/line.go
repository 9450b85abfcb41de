package menu

import (
	"context"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/beckon/beckon/internal/plain"
)

// Write returns what the person types or pastes before Enter. A pasted line
// break is text. While check refuses the text, the person is told why and can go
// on editing. With an error, it returns what had been written by then.
func (t *Terminal) Write(ctx context.Context, title string, check func(string) error) (string, error) {
	l := &line{title: title, help: "enter send · esc leave", accent: t.accent, check: check}
	err := t.run(ctx, l)
	return l.text(), err
}

// Pause shows a notice until Enter or Escape, and returns what was typed
// meanwhile. After a prompt was cut short, it keeps the keys that were meant
// for that from the next prompt, and from the shell.
func (t *Terminal) Pause(ctx context.Context, notice string) string {
	l := &line{title: notice, help: "nothing is sent · enter go on", accent: t.accent, check: func(string) error { return nil }}
	_ = t.run(ctx, l) // however it ends, the pause is over
	return l.text()
}

type line struct {
	title   string
	help    string
	accent  func(string) string
	check   func(string) error
	typed   []string // one character each
	problem error    // with the text, when Enter was last pressed
}

func (l *line) text() string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.Join(l.typed, ""))
}

func (l *line) frame(width, height int) []string {
	text := plain.Text(strings.NewReplacer("\r", "\n", "\t", " ").Replace(strings.Join(l.typed, "")))
	rows := strings.Split(ansi.Hardwrap(l.accent("> ")+text+l.accent("▏"), width, true), "\n")
	help := l.help
	if l.problem != nil {
		help = plain.Line(l.problem.Error())
	}
	rows = append(rows, strings.Split(ansi.Wrap(help, width, ""), "\n")...)
	return append([]string{ansi.Truncate(l.title, width, "…")}, rows[max(len(rows)-(height-2), 0):]...)
}

func (l *line) press(k key) (done bool) {
	l.problem = nil
	switch {
	case k.pasted || !strings.ContainsFunc(k.text, unicode.IsControl):
		l.typed = append(l.typed, k.text)
	case k.text == "\x7f" || k.text == "\b":
		l.typed = l.typed[:max(len(l.typed)-1, 0)]
	case k.text == "\x15": // Ctrl-U
		l.typed = nil
	case k.text == enter:
		l.problem = l.check(l.text())
		return l.problem == nil
	}
	return false
}
