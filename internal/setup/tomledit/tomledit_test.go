package tomledit_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/setup/tomledit"
)

var keys = []tomledit.Key{{Name: "n", Value: 1}, {Name: "env.H", Value: "x"}}

func TestRemoveUndoesSet(t *testing.T) {
	const table = "[s.b]\nn = 1\nenv.H = \"x\""
	for name, tc := range map[string]struct{ doc, want string }{
		"empty":              {"", table + "\n"},
		"comments":           {"# top\na = 1 # why\n", "# top\na = 1 # why\n\n" + table + "\n"},
		"no final newline":   {"a = 1", "a = 1\n\n" + table},
		"blank lines":        {"a = 1\n\n\n", "a = 1\n\n\n\n" + table + "\n"},
		"sibling":            {"[s.a]\nn = 2\n", "[s.a]\nn = 2\n\n" + table + "\n"},
		"dotted sibling":     {"s.a.n = 2\n", "s.a.n = 2\n\n" + table + "\n"},
		"header in a string": {"a = '''\n[s.b]\nn = 5\n'''\n", "a = '''\n[s.b]\nn = 5\n'''\n\n" + table + "\n"},
		"inline parent":      {"s = { a = {n = 2} }\n", "s = { a = {n = 2}, b.n = 1, b.env.H = \"x\" }\n"},
		"empty inline":       {"s = {}\n", "s = {b.n = 1, b.env.H = \"x\"}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := tomledit.Set(tc.doc, "s.b", keys...)
			if diff := cmp.Diff(tc.want, got); err != nil || diff != "" {
				t.Fatalf("Set: %v\n%s", err, diff)
			}
			if again, err := tomledit.Set(got, "s.b", keys...); err != nil || again != got {
				t.Errorf("a second Set gave %q, %v", again, err)
			}
			if back, err := tomledit.Remove(got, "s.b"); err != nil || back != tc.doc {
				t.Errorf("Remove gave %q, %v; want %q", back, err, tc.doc)
			}
		})
	}
}

func TestTableThatIsThere(t *testing.T) {
	for name, tc := range map[string]struct{ doc, set, removed string }{
		"header": {
			"[s.b] # ours\n  n   = [\n 5,\n] # why\n  own = 1\n\n# next\n[z]\n",
			"[s.b] # ours\n  n   = 1 # why\n  own = 1\n  env.H = \"x\"\n\n# next\n[z]\n", "\n# next\n[z]\n",
		},
		"quoted, with a sub-table": {
			"a = 1\n\n[s.\"b\"]\n\n[s.b.env]\nK = 'v'\n",
			"a = 1\n\n[s.\"b\"]\nn = 1\n\n[s.b.env]\nK = 'v'\nH = \"x\"\n", "a = 1\n",
		},
		"dotted":          {"[s]\nb.n = 0x1\nc.n = 2\n", "[s]\nb.n = 0x1\nb.env.H = \"x\"\nc.n = 2\n", "[s]\nc.n = 2\n"},
		"inline":          {"[s]\nb = { env = { K = 1 } }\n", "[s]\nb = { env = { K = 1, H = \"x\" }, n = 1 }\n", "[s]\n"},
		"first in braces": {"s = { b = {n = 2}, c = 1 }", "s = { b = {n = 1, env.H = \"x\"}, c = 1 }", "s = { c = 1 }"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := tomledit.Set(tc.doc, "s.b", keys...)
			if diff := cmp.Diff(tc.set, got); err != nil || diff != "" {
				t.Fatalf("Set: %v\n%s", err, diff)
			}
			if got, err = tomledit.Remove(got, "s.b"); err != nil || got != tc.removed {
				t.Errorf("Remove gave %q, %v; want %q", got, err, tc.removed)
			}
		})
	}
}

func TestStringsStayText(t *testing.T) {
	const text = "a \"b\" \\ 'c'\n[x]\x7f\x00 中文 😀"
	doc, err := tomledit.Set("", "t", tomledit.Key{Name: "k", Value: []string{text, ""}})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := tomledit.Get(doc, "t.k"); err != nil || !cmp.Equal(got, []any{text, ""}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	for doc, want := range map[string]string{
		"a = 1\nb = \n":    "line 2",
		"a = 1\n\na = 2\n": "line 3",
		"s = 5\n":          "other than a table",
		"[[s]]\n":          "other than a table",
	} {
		if _, err := tomledit.Set(doc, "s.b", keys...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Set(%q): %v, want %q", doc, err, want)
		}
	}
}
