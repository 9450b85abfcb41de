package agents

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var testDSHRow = row{ID: dshRowID, Name: `/home/my "self"/#1: 家/beckon.mjs`, Config: dshRowConfig{
	Command: []string{"/opt/a&b/beckon", "hook", "dsh"}, Env: map[string]string{"BECKON_HOME": "/srv/beckon"},
}}

const theirPatches = `- id: sandbox-policy # mine
  config:
    mode: !!js process.env.MODE ?? 'workspace-write'
    root:   !!js "process.cwd()"
`

func TestDSHAddThenRemove(t *testing.T) {
	for name, test := range map[string]struct{ before, after string }{
		"no file":            {"", ""},
		"tags and comments":  {before: "# Head\n\n" + theirPatches + "\n# Tail\n"},
		"indented":           {before: "  - id: a\n    disabled: true\n"},
		"dash on its own":    {before: "-\n  id: a\n"},
		"document markers":   {before: "---\n" + theirPatches + "...\n"},
		"block text":         {before: "- id: a\n  text: |\n    - insert:\n        - id: beckon\n"},
		"anchors":            {before: "- &a {id: a}\n- *a\n"},
		"another insert":     {before: "- insert:\n  - id: beckon-lookalike\n    name: x\n"},
		"a patch of our row": {before: "- id: beckon\n  disabled: true\n"},
		"empty list":         {before: "# Patches go here 补丁\n[] # none yet\n"},
		"flow list":          {before: "[\n  {id: 家, disabled: !!js 'a ? 1 : 0'}\n]\n"},
		"no final newline":   {"- id: a", "- id: a\n"},
		"comments alone":     {"# nothing\n", "# nothing\n[]\n"},
		"a bare start":       {"---\n", "---\n[]\n"},
	} {
		t.Run(name, func(t *testing.T) {
			added, err := testDSHRow.addTo(test.before)
			if err != nil {
				t.Fatal(err)
			}
			wantRow(t, added, testDSHRow)
			if again, err := testDSHRow.addTo(added); again != added || err != nil {
				t.Errorf("a second run gave %q, %v", again, err)
			}

			moved := row{ID: dshRowID, Name: "/elsewhere.mjs", Config: dshRowConfig{Command: []string{"beckon"}}}
			updated, err := moved.addTo(added)
			if err != nil {
				t.Fatal(err)
			}
			wantRow(t, updated, moved)

			want := test.before
			if test.after != "" {
				want = test.after
			}
			if removed, err := removeRow(updated); removed != want || err != nil {
				t.Errorf("removing gave %q, %v; want %q", removed, err, want)
			}
		})
	}
}

func wantRow(t *testing.T, text string, want row) {
	t.Helper()
	p, err := parsePatches(text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	var got row
	if _, _, ours := p.find(); ours == nil || ours.Decode(&got) != nil {
		t.Fatalf("no row in\n%s", text)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the row (-want +got):\n%s", diff)
	}
}

func TestDSHRemoveAfterAPersonsEdits(t *testing.T) {
	const ours = "- insert:\n    - id: beckon\n      name: x\n"
	for name, test := range map[string]struct{ before, want string }{
		"patches follow": {ours + "\n# About the next\n" + theirPatches, "\n# About the next\n" + theirPatches},
		"a row joins it": {ours + "    - id: mine\n", "- insert:\n    - id: mine\n"},
		"reformatted":    {theirPatches + "- insert:\n  # why\n  - name: x\n    config: {\n      command: [a]\n    }\n    id: 'beckon'\n", theirPatches},
		"there twice":    {ours + theirPatches + ours, theirPatches},
		"not there":      {theirPatches, theirPatches},
	} {
		if got, err := removeRow(test.before); got != test.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
}

func TestDSHFilesThatAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"- id: a\n\t- b: [\n":                 "line 2",
		"# c\nid: a\n":                        "line 2: the Harness wants a list",
		"- id: a\n---\n- id: b\n":             "line 2: a second YAML document",
		"- text: |\n    no newline":           "add this patch yourself",
		"[{insert: [{id: beckon, name: x}]}]": "line 1: cannot take Beckon's row out",
	} {
		if got, err := testDSHRow.addTo(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want an error with %q", text, got, err, want)
		}
	}
}
