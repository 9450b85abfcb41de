// Package mask hides the secrets that it can recognise in text that is bound
// for a third party. It does no I/O, and it is best effort.
//
// Hiding a secret must never hide what a command does. So, except on a line
// that a diff does not add, only characters that mean nothing to a shell are
// hidden; and since even those can spell a program or a host, every result
// says whether it is still enough to approve.
package mask

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Report says what was hidden.
type Report struct {
	Hidden int // how many values
	// Risky says that what is hidden could change what an approval does, so the masked text must not offer Allow.
	Risky bool
}

// Mask is safe for concurrent use. Mask text before cutting or escaping it.
type Mask struct{ own []string }

// minOwn keeps a stand-in secret such as "test" from being hidden wherever that word stands.
const minOwn = 8

// New returns a mask that also hides the given values, which are Beckon's own secrets.
func New(own ...string) *Mask {
	return &Mask{own: slices.DeleteFunc(slices.Clone(own), func(secret string) bool { return len(secret) < minOwn })}
}

// Text masks what nothing will run: prose, a plan, a label, an answer.
func (m *Mask) Text(text string) (string, Report) {
	return hide(text, m.find(text, nil))
}

// Detail masks a command, or any other detail of an approval. A command can be
// written to look like a diff, so the looks of one gain it nothing.
func (m *Mask) Detail(text string) (string, Report) {
	found := m.find(text, envValues(text, false))
	masked, report := hide(text, found)
	if report.Hidden > 0 && !report.Risky {
		report.Risky = !onlyCredentials(outline(text, found), 0)
	}
	return masked, report
}

// Diff masks text that its source says is a unified diff. On the lines that it
// does not add, values are hidden whole, and that is never risky.
func (m *Mask) Diff(text string) (string, Report) {
	found := m.find(text, envValues(text, true))
	return hide(text, merge(widenUnadded(text, found), nil))
}

// kind is what a hidden run is, as far as its risk goes.
type kind uint8

const (
	unsafe      kind = iota // it could be anything, such as a host or a program
	token                   // the body of a token with a known prefix and no dot
	headerValue             // a credential in an HTTP header
	urlPassword
	unadded // it is on a line that a diff does not add
)

// run is a stretch of text to hide.
type run struct {
	start, end int
	prefix     int // how many bytes before start are the value's too, and stay in view
	kind       kind
	more       bool // it belongs to the same value as the run before
	named      bool // only its name gave it away, so where it ends is a guess
}

// find returns the runs to hide, in order and apart, with the given ones among them.
func (m *Mask) find(text string, given []run) []run {
	scanned := scan(text)
	more := slices.Grow(keyTails(text), len(given))
	for _, value := range given {
		if value.kind != unadded {
			more = appendValue(more, scanned, text, value.start, value.end)
		} else if !isToken(scanned, value.start, value.end) {
			more = append(more, value)
		}
	}
	for _, secret := range m.own {
		for at := 0; ; at += len(secret) {
			i := strings.Index(text[at:], secret)
			if i < 0 {
				break
			}
			at += i
			more = appendValue(more, scanned, text, at, at+len(secret))
		}
	}
	if len(more) == 0 {
		return scanned
	}
	slices.SortFunc(more, order)
	return merge(scanned, more)
}

// appendValue adds the harmless runs of text[start:end], unless that is a known token, whose prefix stays in view.
func appendValue(found, known []run, text string, start, end int) []run {
	if isToken(known, start, end) {
		return found
	}
	return appendRuns(found, text, start, end)
}

func isToken(known []run, start, end int) bool {
	i, ok := slices.BinarySearchFunc(known, end, func(r run, end int) int { return cmp.Compare(r.end, end) })
	return ok && known[i].start-known[i].prefix == start && !known[i].named
}

// appendRuns adds the harmless runs of text[start:end] as one value, and leaves its punctuation in view.
func appendRuns(found []run, text string, start, end int) []run {
	for more := false; start < end; start++ {
		if stop := skip(text[:end], start, word); stop > start {
			found = append(found, run{start: start, end: stop, more: more})
			start, more = stop, true
		}
	}
	return found
}

// order puts the longer of two runs that start together first.
func order(a, b run) int { return cmp.Or(a.start-b.start, b.end-a.end) }

// merge makes one list of two that are in order, and joins the runs that overlap.
func merge(a, b []run) []run {
	merged := make([]run, 0, max(len(a), len(b)))
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && order(b[0], a[0]) < 0 {
			a, b = b, a
		}
		r := a[0]
		a = a[1:]
		if len(merged) == 0 || r.start >= merged[len(merged)-1].end {
			merged = append(merged, r)
			continue
		}
		last := &merged[len(merged)-1]
		if last.end = max(last.end, r.end); last.kind != unadded {
			last.kind = unsafe
		}
	}
	return merged
}

// hide writes each run as dots and its length, which reads the same in every language.
func hide(text string, found []run) (string, Report) {
	if len(found) == 0 {
		return text, Report{}
	}
	var report Report
	var out strings.Builder
	out.Grow(len(text))
	shown := 0
	for _, r := range found {
		out.WriteString(text[shown:r.start])
		out.WriteString("•••(")
		out.WriteString(strconv.Itoa(utf8.RuneCountInString(text[r.start:r.end])))
		out.WriteByte(')')
		shown = r.end
		if !r.more || report.Hidden == 0 {
			report.Hidden++
		}
		if r.kind == unsafe || r.kind == token && inAddress(text[:r.start-r.prefix], text[r.end:]) {
			report.Risky = true
		}
	}
	out.WriteString(text[shown:])
	return out.String(), report
}

// inAddress reports whether what stands between two texts is part of a host's name or of a path.
func inAddress(before, after string) bool {
	if strings.HasSuffix(before, "://") && isUser(after) {
		return false
	}
	next := charAt(after, 0)
	return oneOf(charAt(before, len(before)-1), "./@") || next == '/' || oneOf(next, ".:") && !oneOf(charAt(after, 1), " \r\n\"*")
}

// isUser reports whether a text is what follows the user of a URL: a password perhaps, and an @.
func isUser(after string) bool {
	if password, ok := strings.CutPrefix(after, ":"); ok {
		after = strings.TrimLeft(password[skip(password, 0, dotted|percent):], marks)
	}
	return strings.HasPrefix(after, "@")
}
