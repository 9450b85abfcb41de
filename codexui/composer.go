package codexui

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// With the editor closed, Codex draws these under its transcript, in order. In
// a short pane it drops the messages and their headers first, then the count.
//
//   - Working (3s • esc to interrupt)          status, during a turn
//   - Messages to be submitted after next …    steered messages
//   - Queued follow-up inputs
//     ↳ a queued message
//     ? 3 questions · 18s                      the count
//     shift+← to answer                      its hint
//     › Ask Codex to do anything                 the main composer, later between rules
//     model · directory                        the status line
const (
	queuedHeader        = "• Queued follow-up inputs"
	steeredHeader       = "• Messages to be submitted"
	composerPlaceholder = "Ask Codex to do anything"

	// margin is the blank rows above the first of them when they fill the pane.
	margin = 2
)

func lazyPattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	statusPattern = lazyPattern(`^\S.* \((\d+[hm] )*\d+s( •.*|\).*| ?…)$`)
	countPattern  = lazyPattern(`^  \? ([1-9]\d{0,5}) questions?(?: · (\d{1,2})s)?$`)
	// listPattern is the selected row of a dialog, and dialogPattern its footer.
	listPattern   = lazyPattern(`^\d+\. `)
	dialogPattern = lazyPattern(`(?i)\b(enter|esc)\b`)
)

func (r row) status() bool { return statusPattern().MatchString(r.text) }

// heads reports whether the row is this header, or its first row when wrapped.
func (r row) heads(header string) bool {
	return strings.HasPrefix(r.text, header) || len(r.text) >= len("• Queued") && strings.HasPrefix(header, r.text)
}

func (r row) header() bool { return r.heads(queuedHeader) || r.heads(steeredHeader) }

// composer is the main composer, with the focus.
type composer struct {
	top   int // its first row, or the rule above that
	draft bool
}

// findComposer looks at the last flush row, since nothing but the composer's
// own rows, a rule and the status line come after it. Past prompts and the
// selected row of a dialog begin with the same mark.
func (v *view) findComposer() (composer, bool) {
	at := v.flushAbove(len(v.rows))
	ruled := at >= 0 && v.rows[at].rule()
	if ruled {
		at = v.flushAbove(at)
	}
	if at < 0 || ruled && (at == 0 || !v.rows[at-1].rule()) {
		return composer{}, false
	}
	r := v.rows[at]
	mark, text, _ := strings.Cut(r.text, " ")
	if mark != "›" && mark != "»" && mark != "!" {
		return composer{}, false
	}
	if c := v.cursor; c != nil && (c.Hidden || c.Y < at) {
		return composer{}, false
	}
	empty := text != "" && strings.HasPrefix(composerPlaceholder, text)
	if v.styled {
		// Only the composer's mark is bold without the space after it.
		if r.styleAt(0)&(bold|dim) != bold || r.styleAt(len(mark))&bold != 0 {
			return composer{}, false
		}
		empty = text != "" && r.styleAt(len(mark)+1)&dim != 0
	} else if !ruled && !v.statusLineBelow(at, text, empty) {
		return composer{}, false
	}
	if c := v.cursor; c != nil && (c.X != 2 || c.Y != at) {
		empty = false
	}
	if ruled {
		at--
	}
	return composer{top: at, draft: !empty || mark == "!"}, true
}

// statusLineBelow tells, without styling, the composer from a dialog and from a
// past prompt that has a view or nothing under it.
func (v *view) statusLineBelow(at int, text string, empty bool) bool {
	last := len(v.rows)
	for last > at && !v.rows[last-1].blank() {
		last--
	}
	if last == at {
		return false
	}
	footer := join(v.rows[last:])
	return empty || !listPattern().MatchString(text) && !dialogPattern().MatchString(footer) &&
		(strings.Contains(footer, " · ") || strings.Contains(footer, "context left"))
}

// count is the collapsed form of the pending questions.
type count struct {
	questions, seconds int
	key                string // "" when the hint is out of view or cut short
	rows               []row
	// proved is unset when the model's own words could look the same.
	proved bool
}

func (v *view) findCount(c composer) (count, bool) {
	above := v.flushAbove(c.top)
	for at := c.top - 1; at > above; at-- {
		r := v.rows[at]
		m := countPattern().FindStringSubmatch(r.text)
		if m == nil {
			continue
		}
		found := count{rows: v.rows[at : at+1]}
		found.questions, _ = strconv.Atoi(m[1])
		found.seconds, _ = strconv.Atoi(m[2])
		if hint := v.rows[at+1]; hint.indent() == 4 {
			found.key, found.rows = hintKey(hint.text[4:]), v.rows[at:at+2]
		}
		if v.styled {
			// Markdown has no way to put a dim mark before a bright count.
			found.proved = true
			return found, r.styleAt(2) == dim && r.styleAt(4)&dim == 0
		}
		// The transcript would have more after it, and no status row before it.
		below := v.rows[at+len(found.rows) : c.top]
		if slices.ContainsFunc(below, func(r row) bool { return !r.blank() && r.indent() <= 4 }) {
			return count{}, false
		}
		top := v.stackTop(at)
		found.proved = v.alert || v.rows[top].status()
		return found, above < 0 || top < at
	}
	return count{}, false
}

// hintKey returns the key in "shift+← to answer". A narrow pane cuts the hint
// with no ellipsis.
func hintKey(hint string) string {
	at := strings.LastIndex(hint, " to")
	if at < 0 || !strings.HasPrefix(" to answer", hint[at:]) {
		return ""
	}
	return keyLabel(hint[:at])
}

// keyLabel spells a key as Profile.Keys does.
func keyLabel(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, " ", ""), "⌥", "alt")
}

// stackTop returns the first of the status and header rows that lead down to
// row at, or at itself.
func (v *view) stackTop(at int) int {
	for {
		above := v.flushAbove(at)
		switch {
		case above >= 0 && v.rows[above].status():
			return above
		case above < 0 || !v.rows[above].header():
			return at
		}
		at = above
	}
}

// couldHideCount reports whether a count might be there unseen: squeezed out of
// a full pane, or under a menu that opens upwards from the composer.
func (v *view) couldHideCount(c composer) bool {
	if v.alert || v.stackTop(c.top) <= margin {
		return true
	}
	gap, above := v.rows[c.top-1], v.flushAbove(c.top)
	return !gap.blank() && gap.indent() < 4 && (above < 0 || !v.rows[above].status() && !v.rows[above].header())
}
