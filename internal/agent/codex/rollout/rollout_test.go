package rollout_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
	"github.com/beckon/beckon/internal/source/files"
)

func item(thread, fields string) string {
	return `{"type":"event_msg","payload":{"type":"item_completed","thread_id":"` + thread + `","item":{` + fields + "}}}\n"
}

func user(text string) string {
	return item("t", `"type":"UserMessage","content":[{"text":"`+text+`"}]`)
}

// read sets the file's content, and describes the entries that are new.
func read(t *testing.T, r *rollout.Reader, content string) (entries []string, err error) {
	t.Helper()
	if err := os.WriteFile(r.Path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	err = r.Read(func(e rollout.Entry) {
		switch {
		case e.Kind == codexui.UserSaid:
			entries = append(entries, "user "+e.Text)
		case e.Result != nil && e.Result.Allowed != nil:
			entries = append(entries, fmt.Sprint(e.Result.Item, " allowed ", *e.Result.Allowed))
		default:
			entries = append(entries, fmt.Sprintf("%+v", e))
		}
	})
	return entries, err
}

func newReader(t *testing.T) *rollout.Reader {
	return rollout.NewReader(filepath.Join(t.TempDir(), "rollout.jsonl"), "t")
}

func TestEachLineIsReadOnceAndWhole(t *testing.T) {
	r, content := newReader(t), user("one")+"\x00 torn {\"event_msg\"\n"+user("两")
	var got []string
	for end := range len(content) + 1 {
		entries, err := read(t, r, content[:end])
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, entries...)
	}
	if diff := cmp.Diff([]string{"user one", "user 两"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if _, err := read(t, r, user("one")); !errors.Is(err, files.ErrRewritten) {
		t.Errorf("reading a shorter file: %v", err)
	}
}

func TestEntries(t *testing.T) {
	huge := strings.Repeat("x", 9<<20)
	got, err := read(t, newReader(t), strings.Join([]string{
		item("t", `"type":"CommandExecution","id":"output","aggregated_output":"`+huge+`"`),
		user(huge),
		item("parent", `"type":"UserMessage","content":[{"text":"copied by a fork"}]`),
		item("t", `"type":"CommandExecution","id":"exit 1","status":"failed","exit_code":1`),
		item("t", `"type":"CommandExecution","id":"never began","status":"failed"`),
		item("t", `"type":"FileChange","id":"edit","status":"declined"`),
		item("t", `"type":"McpToolCall","id":"refused","status":"failed","error":{"message":"user rejected MCP tool call"}`),
		item("t", `"type":"McpToolCall","id":"broke","status":"failed","error":{"message":"tool call error"}`),
	}, ""))
	want := []string{"user ", "exit 1 allowed true", "edit allowed false", "refused allowed false", "broke allowed true"}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
