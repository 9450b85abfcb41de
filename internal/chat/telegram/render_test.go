package telegram

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/chat/chattest"
	"github.com/beckon/beckon/question"
)

func TestCards(t *testing.T) {
	for _, s := range chattest.Samples() {
		view := chattest.Draw(s.Question, new(Platform))
		chattest.Golden(t, s.Name, render(view, "en"))
		if s.Name == "approval" {
			chattest.Golden(t, s.Name+"-zh", render(view, "zh"))
		}
	}
}

func TestTheLargestCardsFitAndKeepTheirControls(t *testing.T) {
	for _, s := range chattest.Largest() {
		view := chattest.Draw(s.Question, new(Platform))
		m := render(view, "en")
		keys := len(slices.Concat(m.Keyboard...))
		if len(utf16.Encode([]rune(m.Text))) > 4096 || len(m.Entities) > 100 || keys > 100 {
			t.Errorf("%s does not fit: %d entities, %d buttons, %.300q", s.Name, len(m.Entities), keys, m.Text)
		}
		if chattest.Bare(view) || (keys > 0) != (s.State == question.Open) {
			t.Errorf("%s is left bare: %.300q", s.Name, m.Text)
		}
		if s.Kind.Grants() && keys != 1 {
			t.Errorf("%s is cut, and has more than Deny: %v", s.Name, m.Keyboard)
		}
	}
}

func TestWhatTelegramWouldLinkIsSetAsCode(t *testing.T) {
	crowd := strings.Repeat("@everyone ", maxDefused) + "@you"
	for text, want := range map[string][]string{
		"see src/main.go, me@example.com, https://example.com/a": {"bold see src/main.go, me@example.com, https://example.com/a"},
		"😀 /away@some_bot or (@ann_b)":                           {"code /away@some_bot", "code @ann_b"},
		"in node_modules/@types or //@ann":                       {"code @types", "code @ann"},
		"请运行/away":                                               {"code /away"},
		crowd:                                                    {"code " + crowd},
	} {
		m := message{Text: "😀 before"}
		m.write(text, "bold")
		var got []string
		for _, e := range m.Entities {
			got = append(got, string(e.Type)+" "+string(utf16.Decode(utf16.Encode([]rune(m.Text))[e.Offset:][:e.Length])))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}
