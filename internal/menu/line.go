package menu

import (
	"context"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/beckon/beckon/internal/plain"
)

// Write returns what the person types or pastes before Enter. A pasted line break is text.
func (t *Terminal) Write(ctx context.Context, title string) (string, error) {
	l := &line{title: title, accent: t.accent}
	err := t.run(ctx, l)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.Join(l.typed, "")), err
}

type line struct {
	title  string
	accent func(string) string
	typed  []string // one character each
}

func (l *line) frame(width, height int) []string {
	text := plain.Text(strings.NewReplacer("\r", "\n", "\t", " ").Replace(strings.Join(l.typed, "")))
	rows := strings.Split(ansi.Hardwrap(l.accent("> ")+text+l.accent("▏"), width, true), "\n")
	rows = rows[max(len(rows)-(height-3), 0):]
	return append(append([]string{ansi.Truncate(l.title, width, "…")}, rows...), ansi.Truncate("enter send · esc leave", width, "…"))
}

func (l *line) press(k key) (done bool) {
	switch {
	case k.pasted || !strings.ContainsFunc(k.text, unicode.IsControl):
		l.typed = append(l.typed, k.text)
	case k.text == "\x7f" || k.text == "\b":
		l.typed = l.typed[:max(len(l.typed)-1, 0)]
	case k.text == "\x15": // Ctrl-U
		l.typed = nil
	}
	return !k.pasted && k.text == "\r"
}
