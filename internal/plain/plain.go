// Package plain makes untrusted text safe to look at. Characters that would
// steer a terminal, reorder a line or hide in it are spelled out.
//
// [Text] and [Line] are for prose. [Exact], [ExactLine] and [Diff] are for what
// a person allows, where a character that nobody sees can change what runs.
// [For] says which of them each field of a question needs. The web page follows
// the same rules, and both are tested against testdata/cases.json.
package plain

import (
	"fmt"
	"strings"
	"unicode"
)

// Text returns s with its line breaks and tabs, and with every other control or invisible character spelled out.
func Text(s string) string {
	s = strings.ToValidUTF8(strings.ReplaceAll(s, "\r\n", "\n"), "\uFFFD")
	if !strings.ContainsFunc(s, hidden) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case !hidden(r):
			b.WriteRune(r)
		case r < 0x80:
			fmt.Fprintf(&b, `\x%02x`, r)
		case r <= 0xFFFF:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
	}
	return b.String()
}

// Line is Text on one line, with each run of white space as one space.
func Line(s string) string { return strings.Join(strings.Fields(Text(s)), " ") }

func hidden(r rune) bool {
	switch r {
	case '\n', '\t', '\u200c', '\u200d': // the joiners are part of emoji and of several scripts
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point)
}
