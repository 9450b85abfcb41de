package slack

import (
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/chattest"
	"github.com/beckon/beckon/question"
)

func TestCards(t *testing.T) {
	for _, s := range chattest.Samples() {
		view := chattest.Draw(s.Question, New(Options{}))
		chattest.Golden(t, s.Name, render(view, "en"))
		if s.Name == "approval" {
			chattest.Golden(t, s.Name+"-zh", render(view, "zh"))
		}
	}
}

func TestTheLargestCardsFitAndKeepTheirControls(t *testing.T) {
	p := New(Options{})
	for _, s := range chattest.Largest() {
		view := chattest.Draw(s.Question, p)
		if !p.Fits(view) || chattest.Bare(view) || (len(view.Choices) > 0) != (s.State == question.Open) {
			t.Errorf("%s does not fit, or is left bare: %.300v", s.Name, view)
		}
		if s.Kind.Grants() && slices.ContainsFunc(view.Choices, func(c chat.Choice) bool { return c.Position != question.Deny }) {
			t.Errorf("%s is cut, and can be allowed", s.Name)
		}
	}
}

func TestSizeIsCountedAfterEscaping(t *testing.T) {
	for text, want := range map[string]bool{"a": true, "问": true, "<": false} {
		view := chat.View{Blocks: []chat.Block{{Style: chat.Code, Text: chat.Text{En: strings.Repeat(text, 12_000)}}}}
		if got := New(Options{}).Fits(view); got != want {
			t.Errorf("12,000 of %q: fits is %v, want %v", text, got, want)
		}
	}
}
