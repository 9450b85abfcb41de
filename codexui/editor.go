package codexui

import (
	"slices"
	"strconv"
	"strings"
)

// The editor takes the place of the main composer, and all of it is indented.
// A short pane loses the rows above it, then blank rows, options and the footer.
//
//   - Queued follow-up inputs
//     ↳ a queued message
//
//     1 of 3                                 with several pending
//     Which database?                        the title, in any number of rows
//
//     › 1. Postgres                          or the text field alone
//     2. Other
//     Vim: Normal   in Vim mode
//     enter submit   ^] skip   shift+→ main prompt   shift+← next question
const (
	textPlaceholder      = "Type your answer"
	otherPlaceholder     = "Other"
	longOtherPlaceholder = "Other (write an answer)"

	inset = 2 // columns, on each side
)

var (
	progressPattern = lazyPattern(`^  ([1-9]\d{0,5}) of ([1-9]\d{0,5})$`)
	optionPattern   = lazyPattern(`^  (›| ) ([1-9]\d?)\.( |$)`)
	tipPattern      = lazyPattern(`^(.+) (submit|skip|main prompt|prev question|next question|queued messages)$`)
	vimPattern      = lazyPattern(`^ {10,}(Vim: \w+|[A-Z]+)$`)
)

// footer holds the keys that the editor names, by what they do.
type footer struct {
	keys map[string]string
	// cut is set when a tip is cut short, or Codex says that the list is.
	cut bool
}

func (f footer) has(action string) bool { return f.keys[action] != "" }

func (f footer) back() string { return f.keys["main prompt"] + f.keys["prev question"] }

// read adds the tips of a row, and reports whether it has nothing else.
func (f *footer) read(r row) bool {
	if r.indent() != inset {
		return false
	}
	for tip := range strings.SplitSeq(r.text[inset:], "   ") {
		switch m := tipPattern().FindStringSubmatch(tip); {
		case m != nil:
			f.keys[m[2]] = keyLabel(m[1])
		case strings.HasSuffix(tip, "…"), strings.HasPrefix(tip, "option "), strings.HasSuffix(tip, " to read the entire option"):
			f.cut = true
		default:
			return false
		}
	}
	return true
}

// editor is the open editor, as far as the screen alone can take it apart.
type editor struct {
	*view
	top         int // its first row
	step, total int // zero when out of view
	footer      footer
	hasFooter   bool
	squeezed    bool  // the rows above it have had to give way
	body        []row // the title, and the options or the text field
	bodyAt      int
	gap         int // rows between the body and the footer

	options  []option // with Other last; nil for a text field
	selected int
}

type option struct {
	at, column int // where its label starts: a row of body, and a byte in it
	label      string
}

func (v *view) findEditor() (*editor, bool) {
	above := v.flushAbove(len(v.rows))
	if above >= 0 && !v.rows[above].header() && !v.rows[above].status() {
		return nil, false
	}
	e := &editor{view: v, top: v.editorTop(above), squeezed: v.stackTop(len(v.rows)) <= margin || above < 0}
	if e.top >= len(v.rows) {
		return nil, false
	}
	end := e.readFooter()
	e.bodyAt = e.top
	first := v.rows[e.top]
	if m := progressPattern().FindStringSubmatch(first.text); m != nil && end > e.top && e.numbered(first) {
		e.step, _ = strconv.Atoi(m[1])
		e.total, _ = strconv.Atoi(m[2])
		e.bodyAt++
	}
	for e.bodyAt < end && v.rows[e.bodyAt].blank() {
		e.bodyAt++
	}
	e.body = v.rows[e.bodyAt:end]
	if n := len(e.body); n > 0 && vimPattern().MatchString(e.body[n-1].text) {
		e.body = e.body[:n-1]
	}
	e.body = trimBlank(e.body)
	e.gap = end - e.bodyAt - len(e.body)
	if e.total == 0 && e.whole() {
		e.step, e.total = 1, 1
	}
	e.readOptions()
	return e, len(e.body) > 0 && e.step <= e.total
}

// numbered tells "2 of 3" from a title that says the same.
func (e *editor) numbered(first row) bool {
	if e.styled {
		return first.styleAt(inset)&dim != 0
	}
	return e.squeezed || e.footer.cut || e.footer.has("prev question") || e.footer.has("next question")
}

// editorTop skips what hangs under the flush row above: the rest of a header,
// details of the status, and queued messages, which may hold blank rows.
func (v *view) editorTop(above int) int {
	at, messages := above+1, false
	for ; above >= 0 && at < len(v.rows) && !v.rows[at].blank(); at++ {
		messages = messages || strings.HasPrefix(v.rows[at].text, "  ↳")
	}
	for ; at < len(v.rows); at++ {
		r := v.rows[at]
		message := r.indent() > inset || strings.HasPrefix(r.text, "  ↳") && (!v.styled || r.styleAt(inset)&dim != 0)
		if !r.blank() && (!messages || !message) {
			break
		}
	}
	return at
}

// readFooter reads the last rows of the screen, and returns where the footer
// starts: at the end, when there is none.
func (e *editor) readFooter() int {
	e.footer = footer{keys: map[string]string{}}
	for at := len(e.rows) - 1; at > e.top && e.footer.read(e.rows[at]); at-- {
		if e.footer.has("submit") || strings.HasSuffix(e.rows[at].text, " entire option") {
			e.hasFooter = !e.coloured || e.footer.cut || e.rows[at].styleAt(inset)&bold != 0
			return at
		}
	}
	e.footer = footer{}
	return len(e.rows)
}

// whole reports whether the footer is all there and agrees with the progress
// row, which a short pane may have dropped.
func (e *editor) whole() bool {
	f := e.footer
	return e.hasFooter && !f.cut && (f.back() != "" || !e.squeezed) &&
		(f.back() == "" || f.has("prev question") == (e.step > 1)) &&
		f.has("next question") == (e.step < e.total) &&
		// With no progress row, only a spare row shows that nothing was dropped.
		(e.total > 0 || e.gap > 0)
}

// readOptions reads the list from its last row up, since a title may hold a
// list of its own. A label's further rows are indented past its number.
func (e *editor) readOptions() {
	var list []option
	var marked []int
	end, want := len(e.body), 0
	for at := end - 1; at > 0; at-- {
		r := e.body[at]
		m := optionPattern().FindStringSubmatch(r.text)
		if m == nil {
			if !r.blank() && r.indent() < len("    1. ") {
				return
			}
			continue
		}
		n, _ := strconv.Atoi(m[2])
		if want != 0 && n != want {
			return
		}
		if m[1] == "›" && (!e.coloured || r.styleAt(inset)&bold != 0) {
			marked = append(marked, n-1)
		}
		list = append(list, option{at, len(m[0]), join(e.body[at:end])[len(m[0]):]})
		if end, want = at, n-1; n == 1 {
			break
		}
	}
	if want == 0 && len(list) > 1 && len(marked) == 1 {
		slices.Reverse(list)
		e.options, e.selected = list, marked[0]
	}
}

// field returns the last row of the text field, and the column at which its
// text starts. It reports false while a named option has the focus.
func (e *editor) field() (text string, at Cursor, focused bool) {
	last := len(e.body) - 1
	column, cells := inset, inset
	if e.options != nil {
		other := e.options[len(e.options)-1]
		if e.selected != len(e.options)-1 {
			return "", Cursor{}, false
		}
		cells = otherColumn(len(e.options))
		if column = cells; other.at == last {
			column = other.column
		}
	}
	text = e.body[last].text
	return text[min(column, len(text)):], Cursor{X: cells, Y: e.bodyAt + last}, true
}

// otherColumn is the cell at which the text of the nth option starts.
func otherColumn(n int) int { return inset + len("> . ") + len(strconv.Itoa(n)) }

// hasDraft reports whether the field holds anything. Its placeholder is dim,
// with the cursor at its start; typed text is neither.
func (e *editor) hasDraft() bool {
	text, start, focused := e.field()
	placeholder := textPlaceholder
	if e.options != nil {
		other := e.options[len(e.options)-1]
		if !focused { // a draft stands in for the label, in the same style
			return !shows(other.label, otherPlaceholder, false) && !shows(other.label, longOtherPlaceholder, false)
		}
		if other.at != len(e.body)-1 {
			return true
		}
		if placeholder = otherPlaceholder; len(text) > len(placeholder) {
			placeholder = longOtherPlaceholder
		}
	}
	last := e.body[len(e.body)-1]
	switch {
	case e.cursor != nil && *e.cursor != start:
		return true
	case e.coloured, e.styled && e.options == nil:
		return text == "" || !strings.HasPrefix(placeholder, text) || last.styleAt(len(last.text)-1)&dim == 0
	}
	return text != placeholder || e.gap > 1
}

// cursorAgrees reports whether the cursor is where this editor would have it:
// hidden on a named option, and otherwise within it.
func (e *editor) cursorAgrees() bool {
	if e.cursor == nil {
		return true
	}
	_, _, focused := e.field()
	return e.cursor.Hidden != focused && (e.cursor.Hidden || e.cursor.Y >= e.bodyAt)
}

// showsQuestion reports whether the editor is on q. A draft in a text field
// may have any number of rows, so the title may then end at any blank row.
func (e *editor) showsQuestion(q Question, p Profile, draft bool) bool {
	labels := q.shownLabels()
	if e.options != nil {
		return len(labels) == len(e.options)-1 && shows(join(e.body[:e.options[0].at]), q.Title, p.MarkdownTitles) &&
			slices.EqualFunc(e.options[:len(labels)], labels, func(o option, label string) bool {
				return shows(o.label, label, p.MarkdownLabels)
			})
	}
	if len(labels) > 0 {
		return false
	}
	if !draft {
		return shows(join(e.body[:len(e.body)-1]), q.Title, p.MarkdownTitles)
	}
	for end := len(e.body); end > 0 && end >= len(e.body)-maxFieldRows-1; end-- {
		if (end == len(e.body) || e.body[end].blank()) && shows(join(e.body[:end]), q.Title, p.MarkdownTitles) {
			return true
		}
	}
	return false
}

// maxFieldRows is the height at which the text field starts to scroll.
const maxFieldRows = 8
