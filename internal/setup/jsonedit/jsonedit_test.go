package jsonedit_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/setup/jsonedit"
)

func TestSetFollowsTheLayoutAndRemoveUndoesIt(t *testing.T) {
	for name, tc := range map[string]struct{ doc, want string }{
		"absent":           {"", "{\n  \"s\": {\n    \"b\": 1\n  }\n}\n"},
		"four spaces":      {"{\n    \"z\": 1.50\n}", "{\n    \"z\": 1.50,\n    \"s\": {\n        \"b\": 1\n    }\n}"},
		"tabs":             {"{\n\t\"s\": {\n\t\t\"a\": 0\n\t}\n}\n", "{\n\t\"s\": {\n\t\t\"a\": 0,\n\t\t\"b\": 1\n\t}\n}\n"},
		"one line":         {`{"z":"\u00e9<"}`, `{"z":"\u00e9<", "s": {"b":1}}`},
		"short object":     {"{\n  \"s\": { \"a\": 0 }\n}", "{\n  \"s\": { \"a\": 0, \"b\": 1 }\n}"},
		"line comment":     {"{\"s\": {\n  \"a\": 0 // why, \"}\"\n}}", "{\"s\": {\n  \"a\": 0, // why, \"}\"\n  \"b\": 1\n}}"},
		"trailing comma":   {"{\"s\": {\n  \"a\": 0, // why\n}}", "{\"s\": {\n  \"a\": 0, // why\n  \"b\": 1,\n}}"},
		"only a comment":   {"{\n  \"s\": {\n    // none\n  }\n}", "{\n  \"s\": {\n    // none\n    \"b\": 1\n  }\n}"},
		"comments outside": {"// top\n{} // end", "// top\n{\n  \"s\": {\n    \"b\": 1\n  }\n} // end"},
		"a name twice":     {`{"s":{"a":0},"s":{"c":0}}`, `{"s":{"a":0},"s":{"c":0, "b": 1}}`},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := jsonedit.Set(tc.doc, "s/b", 1)
			if diff := cmp.Diff(tc.want, got); err != nil || diff != "" {
				t.Fatalf("Set: %v\n%s", err, diff)
			}
			if again, err := jsonedit.Set(got, "s/b", 1.0); err != nil || again != got {
				t.Errorf("a second Set gave %q, %v", again, err)
			}
			if back, err := jsonedit.Remove(got, "s/b"); err != nil || back != tc.doc {
				t.Errorf("Remove gave %q, %v; want %q", back, err, tc.doc)
			}
		})
	}
}

func TestRemoveAmongOthers(t *testing.T) {
	for doc, want := range map[string]string{
		"{\n  \"b\": 1,\n  \"c\": 2\n}":           "{\n  \"c\": 2\n}",
		"{\"a\": 0, // why\n \"b\": 1}":           "{\"a\": 0 // why\n }",
		"{\"a\": 0, // why\n \"b\": 1, \"c\": 2}": "{\"a\": 0, // why\n  \"c\": 2}",
		`{"b": 1 /* , */ , "c": 2}`:               `{ /* , */  "c": 2}`,
		`{"c": {}}`:                               `{"c": {}}`,
	} {
		if got, err := jsonedit.Remove(doc, "b"); err != nil || got != want {
			t.Errorf("Remove(%q) = %q, %v; want %q", doc, got, err, want)
		}
	}
}

func TestRefusalsNameTheLineAndQuoteNothing(t *testing.T) {
	for doc, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":  "line 3",
		"{\n\"key\": sk-secret}":  "line 2",
		"{\n\"key\": \"secret\n}": "line 3",
		"{\n\n\"s\": []}":         "line 3: the value here should be an object",
		"[]":                      "line 1: the value here should be an object",
	} {
		_, err := jsonedit.Set(doc, "s/b", 1)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("Set(%q): %v, want %q", doc, err, want)
		}
	}
}

func TestSyntax(t *testing.T) {
	const comment, comma = "{\"a\": \"//\"\n// why\n}", "{\n\n\"a\": [1,]}"
	for _, tc := range []struct {
		syntax    jsonedit.Syntax
		doc, want string
	}{
		{jsonedit.Syntax{}, comment, "line 2: a comment"},
		{jsonedit.Syntax{Comments: true}, comment, ""},
		{jsonedit.Syntax{Comments: true}, comma, "line 3: a comma"},
		{jsonedit.Syntax{Comments: true, TrailingCommas: true}, comma, ""},
	} {
		if err := tc.syntax.Check(tc.doc); (err == nil) != (tc.want == "") || err != nil && !strings.HasPrefix(err.Error(), tc.want) {
			t.Errorf("%+v.Check(%q) = %v, want %q", tc.syntax, tc.doc, err, tc.want)
		}
	}
}

func TestAnyLayoutSurvivesARoundTrip(t *testing.T) {
	gaps := []string{"", " ", "\n", "\n\t", "\r\n  ", " /* ,} */ ", " // ,]\n", "\n\n// a\n  "}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var doc strings.Builder
		for token := range strings.FieldsSeq(`{ "a" : 1 , "list" : [ 2 , 3 ,? ] ,? }`) {
			if token, optional := strings.CutSuffix(token, "?"); !optional || random.IntN(2) == 0 {
				doc.WriteString(gaps[random.IntN(len(gaps))] + token)
			}
		}
		added, err := jsonedit.Set(doc.String(), "list/-", 4)
		if err == nil {
			added, err = jsonedit.Set(added, "new/-/x", "y")
		}
		var got any
		if err == nil {
			err = jsonedit.Get(added, "", &got)
		}
		want := map[string]any{"a": 1.0, "list": []any{2.0, 3.0, 4.0}, "new": []any{map[string]any{"x": "y"}}}
		if err != nil || !cmp.Equal(got, any(want)) {
			t.Fatalf("%q reads as %v, %v", added, got, err)
		}
		back, err := jsonedit.Remove(added, "new/0/x")
		if err == nil {
			back, err = jsonedit.Remove(back, "list/2")
		}
		if err != nil || back != doc.String() {
			t.Fatalf("%q became %q, then %q, %v", &doc, added, back, err)
		}
	}
}
