package codex

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/agent/codex/rollout"
	"github.com/beckon/beckon/internal/inbox"
)

func TestHistoryOfRealRollouts(t *testing.T) {
	for file, want := range map[string][]string{
		"0.155.1-identical_second_answered":     {`call_a#0 pending, perhaps ["SQLite"]`, `call_b#0 pending, perhaps ["SQLite"]`},
		"0.155.1-after_main_prompt_steer":       {`call_a#0 heard "Postgres"`, `call_a#1 overtaken`},
		"0.177.3-late_answer_via_queue_command": {`call_a#0 heard "SQLite"`, `call_a#1 pending, perhaps []`},
		"0.177.3-rejected_calls":                nil,
	} {
		t.Run(file, func(t *testing.T) {
			l := newHistory(&asks{byKey: map[string]ask{"call_a": make([]inbox.Record, 2)}})
			reader := rollout.NewReader("testdata/"+file+".jsonl", threadOf(t, file))
			if err := reader.Read(l.add); err != nil || l.prompted.IsZero() {
				t.Fatalf("no prompt was read: %v", err)
			}
			var got []string
			for _, s := range l.questions(func(*asyncQuestion) bool { return true }) {
				fate := "overtaken"
				if s.pending() {
					fate = fmt.Sprintf("pending, perhaps %q", s.ambiguous)
				} else if len(s.answers) > 0 {
					fate = fmt.Sprintf("heard %q", s.answers[0].text)
				}
				got = append(got, fmt.Sprintf("%s#%d %s", s.ref.ItemID, s.ref.Index, fate))
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func threadOf(t *testing.T, file string) string {
	f, err := os.Open("testdata/" + file + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	var first struct{ Payload struct{ ID string } }
	if err := json.NewDecoder(f).Decode(&first); err != nil {
		t.Fatal(err)
	}
	return first.Payload.ID
}
