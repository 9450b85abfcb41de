package codexui

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	// maxLabelBytes is the longest label that Codex shows. It drops a longer one,
	// and numbers the rest without it.
	maxLabelBytes = 512
	// maxPasteCharacters is the longest paste that Codex shows as text.
	maxPasteCharacters = 1000
)

func (q Question) shownLabels() []string {
	var labels []string
	for _, label := range q.Options {
		if len(label) <= maxLabelBytes {
			labels = append(labels, label)
		}
	}
	return labels
}

// Fits reports whether text, once pasted as the answer to q in a pane this
// wide, can be read back from one row, so that [VerifyInjectedText] can pass.
// No text that fits holds a byte that could end a paste or act as a key.
func (q Question) Fits(text string, paneWidth int) bool {
	start := inset
	if n := len(q.shownLabels()); n > 0 {
		start = otherColumn(n + 1)
	}
	const cursor = 1
	return utf8.ValidString(text) && strings.TrimSpace(text) != "" && !strings.ContainsFunc(text, unreadable) &&
		utf8.RuneCountInString(text) <= maxPasteCharacters &&
		start+ansi.StringWidth(text)+cursor+inset <= paneWidth
}

// unreadable reports whether a character may not come back from the screen as
// it went in. Codex and tmux disagree on the width of composed emoji, and of
// those newer than the system's tables.
func unreadable(r rune) bool {
	skinTone, recentEmoji := 0x1f3fb <= r && r <= 0x1f3ff, 0x1fa70 <= r && r <= 0x1faff
	return !unicode.IsGraphic(r) || unicode.In(r, unicode.Variation_Selector, unicode.Regional_Indicator) ||
		skinTone || recentEmoji
}

// shows reports whether drawn is how Codex draws source. Where it wraps differs
// by release, so white space counts for nothing.
func shows(drawn, source string, markdown bool) bool {
	rest, ok := draws(drawn, source, markdown)
	return ok && rest == ""
}

// draws reports whether drawn starts as source would, and returns what it holds
// beyond that. With ok unset, rest is empty if drawn merely stops early.
func draws(drawn, source string, markdown bool) (rest string, ok bool) {
	drawn = strings.Map(visible, drawn)
	rest, ok = align(drawn, source, markdown)
	if markdown && (!ok || rest != "") && strings.Contains(source, "&") {
		return align(drawn, html.UnescapeString(source), true)
	}
	return rest, ok
}

// visible drops white space, and what tmux may not keep.
func visible(r rune) rune {
	if r > ' ' && r < unicode.MaxASCII {
		return r
	}
	if unicode.IsSpace(r) || unreadable(r) && !unicode.Is(unicode.Regional_Indicator, r) {
		return -1
	}
	return r
}

// ornaments are what Codex draws for a list's bullet, a rule and a table.
const ornaments = "•—━─│"

// align walks source along drawn. In Markdown it lets go of the characters that
// may be markup, and of no others, so that "x < 5" is never "x > 5".
func align(drawn, source string, markdown bool) (rest string, ok bool) {
	for line := range strings.Lines(source) {
		markers := 0
		if markdown {
			markers = blockMarkers(line)
		}
		for i, r := range line {
			if visible(r) < 0 {
				continue
			}
			if markdown && !strings.ContainsRune(ornaments, r) {
				drawn = strings.TrimLeft(drawn, ornaments)
			}
			if next, size := utf8.DecodeRuneInString(drawn); size > 0 && next == r {
				drawn = drawn[size:]
			} else if !markdown || i >= markers && !strings.ContainsRune("*_~`[]\\|", r) {
				return drawn, false
			}
		}
	}
	if markdown {
		drawn = strings.TrimLeft(drawn, ornaments)
	}
	return drawn, true
}

// blockMarkers returns how many bytes at the start of a line may be Markdown's
// rather than the text's: a bullet, a rule, or a code fence with its language.
func blockMarkers(line string) int {
	text := strings.TrimSpace(line)
	if strings.HasPrefix(text, "```") && strings.Count(text, "`") == 3 || strings.Trim(text, "-=|: ") == "" {
		return len(line)
	}
	if text = strings.TrimLeft(line, " >"); strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "+ ") {
		return len(line) - len(text) + 1
	}
	return 0
}
