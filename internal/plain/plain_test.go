package plain_test

import (
	"testing"

	"github.com/beckon/beckon/internal/plain"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\r\nc 数据 👩‍💻":         "a\tb\nc 数据 👩‍💻",
		"\x1b]0;title\a\x1b[2J":    `\x1b]0;title\x07\x1b[2J`,
		"rm -rf ~\recho safe":      `rm -rf ~\x0decho safe`,
		"gpj.\u202eexe\u2066":      `gpj.\u202eexe\u2066`,
		"\u009b2J\u2028\U000e0041": `\u009b2J\u2028\U000e0041`,
		"\x9b2J":                   "\uFFFD2J",
		"rm\u3164x\u034f":          `rm\u3164x\u034f`,
	} {
		if got := plain.Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
	if got := plain.Line(" a\n\tb\x00 "); got != `a b\x00` {
		t.Errorf("Line = %q", got)
	}
}
