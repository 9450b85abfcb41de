package codexui

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Screen is one capture of the terminal that Codex runs in. Only Text is
// needed; each of the others rules out something that text alone cannot.
type Screen struct {
	// Text is the visible rows, as `tmux capture-pane -p` prints them, with or
	// without the styling of -e.
	Text string
	// Cursor is nil when it is not known.
	Cursor *Cursor
	// Title is the title that Codex gave the terminal.
	Title string
}

// Cursor is the terminal's cursor. X and Y count cells, from 0.
type Cursor struct {
	X, Y   int
	Hidden bool
}

// style holds the attributes that Codex draws with under every colour theme.
type style uint8

const (
	bold style = 1 << iota
	dim
	italic
)

// row is a line of the screen, with the style of each of its bytes.
type row struct {
	text   string // without trailing spaces
	styles []style
}

func (r row) blank() bool { return r.text == "" }

func (r row) indent() int { return len(r.text) - len(strings.TrimLeft(r.text, " ")) }

// flush reports whether the row starts in the first column, as the first row of
// everything that Codex draws does, except the editor.
func (r row) flush() bool { return !r.blank() && r.text[0] != ' ' }

func (r row) rule() bool { return r.flush() && strings.Trim(r.text, "─") == "" }

func (r row) styleAt(i int) style {
	if i >= len(r.styles) {
		return 0
	}
	return r.styles[i]
}

// view is a decoded Screen.
type view struct {
	rows   []row // without trailing blank ones
	styled bool
	// coloured is unset under NO_COLOR, where early releases drop every style of
	// a cell that would have had a colour.
	coloured bool
	cursor   *Cursor
	// alert is set when the title says that Codex is waiting for a person.
	alert bool
}

func decode(s Screen) (*view, Reason) {
	if len(s.Text) > utf8.UTFMax*MaxScreenCharacters || utf8.RuneCountInString(s.Text) > MaxScreenCharacters {
		return nil, CaptureLimitExceeded
	}
	text := strings.TrimSuffix(strings.TrimPrefix(s.Text, "\ufeff"), "\n")
	if strings.Count(text, "\n") >= MaxScreenLines {
		return nil, CaptureLimitExceeded
	}
	if !utf8.ValidString(text) {
		return nil, UnsafeControl
	}
	v := &view{cursor: s.Cursor, alert: strings.Contains(s.Title, "] Action Required")}
	var pen style // carries over line ends
	for line := range strings.SplitSeq(text, "\n") {
		r, ok := v.decodeRow(strings.TrimSuffix(line, "\r"), &pen)
		if !ok {
			return nil, UnsafeControl
		}
		v.rows = append(v.rows, r)
	}
	v.rows = trimBlank(v.rows)
	return v, ""
}

// decodeRow accepts the two escapes that tmux writes: styles and hyperlinks.
func (v *view) decodeRow(line string, pen *style) (row, bool) {
	text, styles := make([]byte, 0, len(line)), make([]style, 0, len(line))
	for {
		run, rest, escaped := strings.Cut(line, "\x1b")
		if strings.ContainsFunc(run, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
			return row{}, false
		}
		text = append(text, run...)
		for range len(run) {
			styles = append(styles, *pen)
		}
		if !escaped {
			return row{strings.TrimRight(string(text), " "), styles}, true
		}
		var ok bool
		if strings.HasPrefix(rest, "]8;") {
			var link string
			if link, line, ok = strings.Cut(rest, "\x1b\\"); !ok || strings.ContainsFunc(link, unicode.IsControl) {
				return row{}, false
			}
			continue
		}
		var params string
		params, line, ok = strings.Cut(rest, "m")
		if !ok || !strings.HasPrefix(params, "[") || strings.Trim(params[1:], "0123456789;:") != "" {
			return row{}, false
		}
		*pen, v.styled = pen.apply(params[1:]), true
		v.coloured = v.coloured || colourPattern().MatchString(params)
	}
}

var colourPattern = lazyPattern(`[\[;](3[0-8]|9[0-7])\b`)

// apply returns s after the parameters of one SGR sequence.
func (s style) apply(params string) style {
	colour, skip := false, 0
	for p := range strings.SplitSeq(params, ";") {
		switch {
		case colour && p == "2": // red, green and blue follow
			colour, skip = false, 3
		case colour: // an index follows
			colour, skip = false, 1
		case skip > 0:
			skip--
		case p == "38" || p == "48" || p == "58":
			colour = true
		case p == "" || p == "0":
			s = 0
		case p == "1":
			s |= bold
		case p == "2":
			s |= dim
		case p == "3":
			s |= italic
		case p == "22":
			s &^= bold | dim
		case p == "23":
			s &^= italic
		}
	}
	return s
}

// flushAbove returns the nearest flush row above row i, or -1.
func (v *view) flushAbove(i int) int {
	for at, r := range slices.Backward(v.rows[:i]) {
		if r.flush() {
			return at
		}
	}
	return -1
}

func trimBlank(rows []row) []row {
	for len(rows) > 0 && rows[len(rows)-1].blank() {
		rows = rows[:len(rows)-1]
	}
	return rows
}

func join(rows []row) string {
	var b strings.Builder
	for _, r := range rows {
		b.WriteString(r.text)
		b.WriteByte('\n')
	}
	return b.String()
}

// digest hashes a list of values so that no other list gives the same bytes.
func digest(parts ...any) string {
	h := sha256.New()
	for _, p := range parts {
		s := fmt.Sprint(p)
		fmt.Fprintf(h, "%d:%s", len(s), s)
	}
	return hex.EncodeToString(h.Sum(nil))
}
