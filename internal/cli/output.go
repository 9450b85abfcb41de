package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/beckon/beckon/internal/plain"
)

// style is the parameters of an SGR sequence.
type style string

const (
	normal style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// output writes for people. Text from outside goes through package plain first.
type output struct {
	io.Writer
	width  int // of the terminal; 0 if there is none
	colour bool
}

func outputOf(cmd *cobra.Command) output {
	out := output{Writer: cmd.OutOrStdout()}
	if file, ok := out.Writer.(*os.File); ok && isTerminal(file) {
		out.width, _, _ = term.GetSize(int(file.Fd()))
		out.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return out
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (o output) linef(format string, args ...any) { fmt.Fprintf(o, format+"\n", args...) }

func (o output) paint(s style, text string) string {
	if !o.colour || s == normal || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[m"
}

// wrapMark begins a row that continues the one above, where the text has no line break.
const wrapMark = "┆ "

// block prints text behind a margin on every row, so that none of it can pass
// for a line of ours. It wraps long lines itself, since the terminal would go
// on at its left edge.
func (o output) block(s style, margin, text string) {
	for line := range strings.Lines(plain.Text(text)) {
		o.entry(o.paint(faint, margin), s, strings.TrimSuffix(line, "\n"))
	}
}

// entry prints a lead of ours, and then one line of text, which must be safe.
func (o output) entry(lead string, s style, line string) {
	indent := ansi.StringWidth(lead)
	rows := []string{line}
	if o.width > 0 {
		rows = wrap(line, max(o.width-indent, 10))
	}
	for _, row := range rows {
		o.linef("%s%s", lead, o.paint(s, row))
		lead = strings.Repeat(" ", max(indent-2, 0)) + o.paint(faint, wrapMark)
	}
}

// wrap cuts a line into rows, before a space where there is one near, so that
// no space is lost at a row's end. Terminals disagree on the width of a joined
// emoji, so each of its parts is counted.
func wrap(line string, width int) (rows []string) {
	line = strings.ReplaceAll(line, "\t", "    ")
	for {
		end, space, used := len(line), 0, 0
		for i, r := range line {
			if r == ' ' && used > width/2 && line[i-1] != ' ' {
				space = i
			}
			if used += runeWidth(r); used > width {
				end = cmp.Or(space, i)
				break
			}
		}
		if rows, line = append(rows, line[:end]), line[end:]; line == "" {
			return rows
		}
	}
}

func runeWidth(r rune) int {
	if r < utf8.RuneSelf || r == '\ufe0f' { // the selector makes a narrow symbol a wide emoji
		return 1
	}
	return ansi.StringWidth(string(r))
}

func (o output) header(names ...string) []string {
	for i, name := range names {
		names[i] = o.paint(faint, name)
	}
	return names
}

// table aligns rows by their width on screen, and cuts them to the terminal's.
func (o output) table(rows [][]string) {
	for _, line := range align(rows) {
		o.linef("%s", o.fit(line))
	}
}

func align(rows [][]string) (lines []string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell)
			if i < len(row)-1 {
				line.WriteString(strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
			}
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return lines
}

func (o output) fit(line string) string {
	if o.width == 0 {
		return line
	}
	return ansi.Truncate(line, o.width, "…")
}

// printJSON writes a value on one line.
func printJSON(w io.Writer, value any) error {
	text, err := encodeJSON(value)
	if err == nil {
		_, err = io.WriteString(w, text+"\n")
	}
	return err
}

// encodeJSON also escapes the control and format characters that JSON lets
// through, since it is often read in a terminal.
func encodeJSON(value any) (string, error) {
	var raw, safe strings.Builder
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	for _, r := range strings.TrimSpace(raw.String()) {
		if r < 0x7f || !unicode.In(r, unicode.Cc, unicode.Cf) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.String(), nil
}

// age words the time since t in one unit.
func age(t time.Time) string {
	switch d := max(time.Since(t), 0); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}

// clock words a time near now as a person would.
func clock(t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format("15:04")
	}
	return t.Format("15:04 on Mon 2 Jan")
}

// count words a number of things, such as "1 agent" or "2 agents".
func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}
