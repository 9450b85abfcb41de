package feishu

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/internal/chat/chattest"
	"github.com/beckon/beckon/question"
)

func TestCards(t *testing.T) {
	for _, s := range chattest.Samples() {
		chattest.Golden(t, s.Name, render(chattest.Draw(s.Question, new(Platform))))
	}
}

// countTags counts as Feishu does, and not as Fits does.
func countTags(value any) (n int) {
	switch v := value.(type) {
	case map[string]any:
		if v["tag"] != nil {
			n++
		}
		for _, inner := range v {
			n += countTags(inner)
		}
	case []any:
		for _, inner := range v {
			n += countTags(inner)
		}
	}
	return n
}

func TestTheLargestCardsFitAndKeepTheirOptions(t *testing.T) {
	samples := chattest.Largest()
	for _, s := range chattest.Samples() {
		if s.Name == "choice-open" || s.Name == "multiple" { // the most rows, each at its dearest
			s.Options = nil
			for i := range maxRows {
				s.Options = append(s.Options, question.Option{Label: fmt.Sprint(`{"tag":`, i), Description: "Described"})
			}
			samples = append(samples, s)
		}
	}
	for _, s := range samples {
		view := chattest.Draw(s.Question, new(Platform))
		content := encode(render(view))
		var decoded any
		if err := json.Unmarshal([]byte(content), &decoded); err != nil {
			t.Fatal(err)
		}
		request := encode(map[string]string{"content": content, "msg_type": "interactive", "uuid": strings.Repeat("u", 50), "receive_id": strings.Repeat("o", 50)})
		if tags := countTags(decoded); tags > 180 || len(request) > 30_000 {
			t.Errorf("%s has %d elements and %d bytes", s.Name, tags, len(request))
		}
		want := len(s.Options)
		if s.State != question.Open {
			want = 0
		} else if s.Kind.Grants() {
			want = 1 // Deny
		} else if strings.HasPrefix(s.Name, "hidden") {
			want = 50 // each character is spelled out in six; the rest are chosen by a reply
		}
		if len(view.Choices) != want || chattest.Bare(view) || strings.Contains(content, "callback") != (want > 0) {
			t.Errorf("%s offers %d options, want %d: %.300s", s.Name, len(view.Choices), want, content)
		}
	}
}
