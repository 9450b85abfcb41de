package menu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/beckon/beckon/internal/plain"
)

// Entry is one line of a list. Its label must be safe to print.
type Entry struct {
	Label string
	Value int
	Alone bool // in a multiple choice, it goes with no other
}

// List is a choice to make.
type List struct {
	Title   string
	Entries []Entry // at least one
	Several bool    // more than one may be chosen
	// Read returns the values that typed text names, such as a printed number, or
	// says why it names none. If it is nil, typing is ignored.
	Read func(typed string) ([]int, error)
}

// Choose returns the values of the chosen entries: at least one, and only one unless l.Several is set.
func (t *Terminal) Choose(ctx context.Context, l List) ([]int, error) {
	c := &choice{List: l, accent: t.accent}
	if err := t.run(ctx, c); err != nil {
		return nil, err
	}
	return c.chosen(), nil
}

// Pick returns the value of one entry of a list that changes. It calls current
// at first and whenever changed delivers, and keeps the focus on its entry. It
// returns ErrLeft once the list is empty.
func (t *Terminal) Pick(ctx context.Context, changed <-chan struct{}, current func() List) (int, error) {
	c := &choice{List: current(), accent: t.accent}
	if len(c.Entries) == 0 {
		return 0, ErrLeft
	}
	err := t.runLive(ctx, c, changed, func() bool {
		focus := c.Entries[c.focus].Value
		c.List = current()
		if at := slices.IndexFunc(c.Entries, func(e Entry) bool { return e.Value == focus }); at >= 0 {
			c.focus = at
		}
		c.focus = min(c.focus, len(c.Entries)-1)
		return len(c.Entries) > 0
	})
	if err != nil {
		return 0, err
	}
	return c.chosen()[0], nil
}

var errNoSuchEntry = errors.New("that is none of these")

type choice struct {
	List
	accent     func(string) string
	focus, top int
	ticked     []int // values

	typed   []string // one character each
	named   []int    // the values that typed names
	problem error    // or why it names none
}

// maxRows leaves room on the screen for the question above the list.
const maxRows = 12

// Rows returns the most rows of the screen that the list takes.
func (l List) Rows() int { return min(len(l.Entries), maxRows) + 2 }

func (c *choice) frame(width, height int) []string {
	rows := min(len(c.Entries), height-3, maxRows)
	c.top = min(max(c.top, c.focus-rows+1), c.focus, len(c.Entries)-rows)
	frame := []string{c.Title}
	if len(c.typed) > 0 {
		frame[0] += ": " + plain.Line(strings.Join(c.typed, ""))
	}
	for i := c.top; i < c.top+rows; i++ {
		line := c.box(c.Entries[i]) + c.Entries[i].Label
		if i == c.focus && c.problem == nil {
			frame = append(frame, c.accent("> "+line))
		} else {
			frame = append(frame, "  "+line)
		}
	}
	return cut(append(frame, c.help(rows)), width)
}

func (c *choice) help(rows int) string {
	help := "↑↓ move · enter choose · esc leave"
	switch {
	case c.problem != nil:
		return plain.Line(c.problem.Error()) + " · backspace corrects"
	case c.Several:
		help = "↑↓ move · space tick · enter send · esc leave"
	}
	if rows < len(c.Entries) {
		help = fmt.Sprintf("%d of %d · %s", c.focus+1, len(c.Entries), help)
	}
	return help
}

func (c *choice) box(e Entry) string {
	switch {
	case !c.Several || e.Alone:
		return ""
	case c.isTicked(e):
		return "[x] "
	}
	return "[ ] "
}

func (c *choice) isTicked(e Entry) bool {
	return slices.Contains(c.ticked, e.Value) || slices.Contains(c.named, e.Value)
}

func (c *choice) chosen() (values []int) {
	if focus := c.Entries[c.focus]; !c.Several || focus.Alone || len(c.ticked)+len(c.named) == 0 {
		return []int{focus.Value}
	}
	for _, e := range c.Entries {
		if c.isTicked(e) {
			values = append(values, e.Value)
		}
	}
	return values
}

func (c *choice) press(k key) (done bool) {
	// Until something is typed, a few letters are keys of their own, unless a label begins with one.
	is := func(keys ...string) bool { return !k.pasted && slices.Contains(keys, k.text) }
	fresh := len(c.typed) == 0 && !c.beginsLabel(k.text)
	switch {
	case is(enter):
		return c.problem == nil
	case is(up, "\x1b[Z", "\x10"), fresh && is("k"):
		c.move(-1)
	case is(down, "\t", "\x0e"), fresh && is("j"):
		c.move(1)
	case fresh && is(" "), fresh && c.Several && is("x"):
		c.tick(c.Entries[c.focus])
	case is("\x7f", "\b"):
		c.retype(c.typed[:max(len(c.typed)-1, 0)])
	case is("\x15"): // Ctrl-U
		c.retype(nil)
	case len(c.typed) < maxTyped && (k.pasted || !strings.ContainsFunc(k.text, unicode.IsControl)):
		c.retype(append(c.typed, k.text))
	}
	return false
}

func (c *choice) beginsLabel(letter string) bool {
	return c.Read != nil && slices.ContainsFunc(c.Entries, func(e Entry) bool {
		return strings.HasPrefix(strings.ToLower(strings.TrimLeft(e.Label, "0123456789. ")), letter)
	})
}

// maxTyped keeps a stray paste from being read again at each of its characters.
const maxTyped = 1000

func (c *choice) move(by int) {
	if c.Several {
		c.ticked = append(c.ticked, c.named...)
	}
	c.retype(nil)
	c.focus = (c.focus + by + len(c.Entries)) % len(c.Entries)
}

func (c *choice) tick(e Entry) {
	switch {
	case c.box(e) == "":
	case c.isTicked(e):
		c.ticked = slices.DeleteFunc(c.ticked, func(value int) bool { return value == e.Value })
	default:
		c.ticked = append(c.ticked, e.Value)
	}
}

// retype puts the focus on what the text names. While it names nothing, Enter
// does nothing, since the entry in focus is then not what the person means.
func (c *choice) retype(typed []string) {
	if c.Read == nil {
		return
	}
	c.typed, c.named, c.problem = typed, nil, nil
	if len(typed) == 0 {
		return
	}
	named, err := c.Read(strings.Join(typed, ""))
	at := slices.IndexFunc(c.Entries, func(e Entry) bool { return slices.Contains(named, e.Value) })
	switch {
	case err != nil:
		c.problem = err
	case at < 0:
		c.problem = errNoSuchEntry
	default:
		c.named, c.focus = named, at
	}
}
