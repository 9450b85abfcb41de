package menu

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestAPasteMayBeCutAnywhere(t *testing.T) {
	const text = "数据\r\x1b]0;\x03"
	const rest = text + ansi.BracketedPasteEnd + "\r"
	for cut := range len(rest) {
		first, unread := decode(ansi.BracketedPasteStart + rest[:cut])
		second, _ := decode(unread + rest[cut:])
		l, sent := &line{check: func(string) error { return nil }}, 0
		for _, k := range append(first, second...) {
			if l.press(k) {
				sent++
			}
		}
		if got := strings.Join(l.typed, ""); got != text || sent != 1 {
			t.Errorf("cut at %d: %q was sent %d times", cut, got, sent)
		}
	}
}
