package jsonlimit_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/question"
)

func TestEntriesAreCountedBeforeTheyAreDecoded(t *testing.T) {
	list := func(n int, entry string) string { return "[" + strings.Repeat(entry+",", n-1) + entry + "]" }
	many := list(5000, "{}")
	for name, c := range map[string]struct {
		text string
		want question.Reason
	}{
		"a list at the limit":             {`{"list":` + list(4096, "{}") + `}`, ""},
		"a list past it":                  {`{"list":` + list(4097, "{}") + `}`, question.OverLimit},
		"many short lists":                {`{"list":` + list(1000, list(1000, "0")) + `}`, question.OverLimit},
		"commas and quotes in a text":     {`{"text":"\\\"` + strings.Repeat(`[,\"`, 200_000) + `"}`, ""},
		"a member that stays raw":         {`{"memo":{"a":` + many + `,"b":` + many + `}}`, ""},
		"a list after that member":        {`{"memo":{"a":1},"list":` + many + `}`, question.OverLimit},
		"a list after its last member":    {`{"list":[{"memo":1},` + many + `]}`, question.OverLimit},
		"a text that reads like its name": {`{"text":"memo","list":` + many + `}`, question.OverLimit},
		"endless nesting":                 {strings.Repeat("[", 1<<20), question.OverLimit},
		"broken JSON":                     {`]{"text":"\`, question.Invalid},
	} {
		var v struct {
			List []any
			Memo json.RawMessage
		}
		if err := jsonlimit.Unmarshal([]byte(c.text), &v, "memo"); question.ReasonOf(err) != c.want {
			t.Errorf("%s: %v, want %q", name, err, c.want)
		}
	}
}
