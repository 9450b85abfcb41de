package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Exact returns a command, a path or a rule with everything spelled out that an
// eye cannot tell from nothing, from a plain space or from a plain line end,
// as in ⟨U+200D⟩, ⟨CR⟩ and ⟨TAB⟩. No two texts have the same result.
//
// A backslash would not do for the spelling: commands are full of them.
func Exact(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	// Views trim their text, so white space at either edge would be lost.
	if s != "" && (s[0] == ' ' || s[0] == '\n') {
		b.WriteString(spelling(rune(s[0])))
		s = s[1:]
	}
	s, ended := strings.CutSuffix(s, "\n")
	for line := range strings.Lines(s) {
		line, more := strings.CutSuffix(line, "\n")
		writeLine(&b, line, false)
		if more {
			b.WriteByte('\n')
		}
	}
	if ended {
		b.WriteString(spelling('\n'))
	}
	return b.String()
}

// ExactLine is Exact on one line.
func ExactLine(s string) string { return strings.ReplaceAll(Exact(s), "\n", spelling('\n')) }

// Diff is Exact for a unified diff, which must stay readable. It leaves the tabs
// within a line and the blank lines of context, and marks a CRLF with a small ␍.
func Diff(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for line := range strings.Lines(s) {
		line, more := strings.CutSuffix(line, "\n")
		// After a backslash, a carriage return changes what the next line means.
		crlf := more && strings.HasSuffix(line, "\r") && !strings.HasSuffix(line, "\\\r")
		if crlf {
			line = line[:len(line)-1]
		}
		if line == " " {
			b.WriteString(line)
		} else {
			writeLine(&b, line, true)
		}
		if crlf {
			b.WriteRune(crlfMark)
		}
		if more {
			b.WriteByte('\n')
		}
	}
	return b.String()
}

// The characters that begin a spelling. They are spelled out themselves, so that no text can imitate one.
const (
	openingMark = '⟨'
	crlfMark    = '␍'
)

func writeLine(b *strings.Builder, line string, keepTabs bool) {
	end := len(strings.TrimRight(line, " \t"))
	var previous rune // the last character, if it was shown as itself
	for i, r := range line {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(line[i:], "\uFFFD"):
			fmt.Fprintf(b, "⟨0x%02X⟩", line[i])
			r = 0
		case i < end && (r == '\t' && keepTabs || visible(r, previous)):
			b.WriteRune(r)
		default:
			b.WriteString(spelling(r))
			r = 0
		}
		previous = r
	}
}

func spelling(r rune) string {
	switch r {
	case '\t':
		return "⟨TAB⟩"
	case '\n':
		return "⟨LF⟩"
	case '\r':
		return "⟨CR⟩"
	case ' ':
		return "⟨SP⟩"
	}
	return fmt.Sprintf("⟨U+%04X⟩", r)
}

// visible reports whether an eye can tell that r is there, after previous.
func visible(r, previous rune) bool {
	switch {
	case r < utf8.RuneSelf:
		return ' ' <= r && r <= '~'
	case r == openingMark, r == crlfMark, strings.ContainsRune(inkless, r),
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector):
		return false
	case unicode.IsMark(r) || joinsHangul(r):
		// Scripts such as Thai cannot be read without their own marks. On anything
		// but their letters, a mark is a speck or nothing.
		onLetter := previous >= utf8.RuneSelf && unicode.In(previous, unicode.L, unicode.M)
		return onLetter && r != previous && !unicode.Is(unicode.Inherited, r)
	}
	return unicode.In(r, unicode.L, unicode.N, unicode.P, unicode.S)
}

// inkless are the letters, marks and symbols that are drawn as a blank by
// design. Unicode gives them no property in common; only their names say so.
const inkless = "\u2800\u2d7f\u303f\ufffc\U00013441\U00013442\U00016fe4\U0001d159"

// joinsHangul reports whether r is a vowel or a final of a Korean syllable, which takes no room of its own.
func joinsHangul(r rune) bool { return 0x1160 <= r && r <= 0x11ff || 0xd7b0 <= r && r <= 0xd7fb }
