package codex

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

func TestApprovalShowsAllThatItGrants(t *testing.T) {
	const command, edit, tool = appserver.CommandApproval, appserver.EditApproval, appserver.ToolApproval
	for name, c := range map[string]struct {
		method, params, item string
		detail, wider        string
		denyOnly             bool
	}{
		"command":           {method: command, params: `{"command":"ls","cwd":"/work","environmentId":"local"}`, detail: "ls"},
		"forged directory":  {method: command, params: `{"command":"ls","cwd":"/tmp\nls"}`, detail: "# Directory: \"/tmp\\nls\"\nls"},
		"other environment": {method: command, params: `{"command":"ls","environmentId":"prod"}`, detail: "# Environment: prod\nls"},
		"permissions": {
			method: command, params: `{"command":"ls","additionalPermissions":{"network":{"enabled":true}}}`,
			detail: "# Further permissions: {\"network\":{\"enabled\":true}}\nls",
		},
		"network": {
			method: command, params: `{"networkApprovalContext":{"host":"example.com","protocol":"https"},"availableDecisions":["accept","acceptForSession"]}`,
			detail: "# Network access: https://example.com\n", wider: "Until this Codex session ends",
		},
		"rule": {
			method: command, params: `{"command":"rm 'a b'","availableDecisions":["accept",{"acceptWithExecpolicyAmendment":{"execpolicy_amendment":["rm","a b"]}}]}`,
			detail: "rm 'a b'", wider: `starts with: rm "a b"`,
		},
		"no command":        {method: command, params: `{"cwd":"/tmp"}`, detail: "# Directory: /tmp\n", denyOnly: true},
		"no single allow":   {method: command, params: `{"command":"ls","availableDecisions":["cancel"]}`, detail: "ls", denyOnly: true},
		"input to a shell":  {method: command, params: `{"kind":"writeStdin","command":"sh"}`, detail: "sh", denyOnly: true},
		"past the limit":    {method: command, params: `{"command":"` + strings.Repeat("x", 2<<20) + `"}`, detail: strings.Repeat("x", maxDetail), denyOnly: true},
		"edit with no diff": {method: edit, params: `{}`, denyOnly: true},
		"edit": {
			method: edit, params: `{"grantRoot":"/etc"}`,
			item:   `{"changes":[{"path":"/a","kind":{"type":"delete"},"diff":"x\ny"},{"path":"/b","kind":{"type":"update","move_path":"/c"},"diff":"@@\n-1\n+2\n"}]}`,
			detail: "# Also allows, until this session ends, any write under: /etc\n--- /a\n+++ /dev/null\n-x\n-y\n--- /b\n+++ /c\n@@\n-1\n+2\n",
			wider:  "change these files",
		},
		"tool": {
			method: tool, params: `{"_meta":{"persist":["session","always"]}}`, item: `{"server":"db","tool":"drop","arguments":{"id":12345678901234567890}}`,
			detail: "db.drop {\n  \"id\": 12345678901234567890\n}", wider: "db.drop with any arguments",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := appserver.Request{Method: c.method}
			if err := json.Unmarshal([]byte(c.params), &r); err != nil {
				t.Fatal(err)
			}
			if err := json.Unmarshal([]byte(cmp.Or(c.item, "null")), &r.Item); err != nil {
				t.Fatal(err)
			}
			a := askOf(r, "/work")
			a.Key, a.Agent = "k", question.Agent{Kind: "codex", Session: "a"}
			questions, err := a.Questions()
			if err != nil {
				t.Fatal(err)
			}
			q := questions[0]
			if q.Detail != c.detail || q.Incomplete != c.denyOnly {
				t.Errorf("detail %.200q, incomplete %t; want %.200q, %t", q.Detail, q.Incomplete, c.detail, c.denyOnly)
			}
			if offered := len(q.Options) == 3; offered != (c.wider != "") || offered && !strings.Contains(q.Options[2].Description, c.wider) {
				t.Errorf("options %+v, want a third only with %q", q.Options, c.wider)
			}
		})
	}
}

func TestEachApprovalOfAnItemHasItsOwnKey(t *testing.T) {
	keys := map[string]bool{}
	requests := []appserver.Request{{ItemID: "a", StartedAt: 1}, {ItemID: "a", StartedAt: 2}, {ItemID: "a", StartedAt: 2, ApprovalID: "b"}}
	for _, r := range requests {
		keys[keyOf(r)] = true
	}
	if len(keys) != len(requests) {
		t.Errorf("keys: %v", keys)
	}
}

func TestWhoWonARequest(t *testing.T) {
	record := func(option int, sent bool) inbox.Record {
		var r inbox.Record
		r.Name, r.Options, r.Memo = "q", []question.Option{{Label: "Allow"}, {Label: "Deny"}, {}}, []byte(`{"timed":true}`)
		r.Answer = &question.Answer{Options: []int{option}, Selected: []string{r.Options[option].Label}}
		if sent {
			r.SentAt = time.Now()
		}
		return r
	}
	input := func(r inbox.Record, output string) question.Report { return judgeInput(ask{r}, output)[0] }
	for name, c := range map[string]struct {
		got  question.Report
		want question.State
	}{
		"wider and ran":           {judgeApproval(record(question.AllowWider, true), true), question.Delivered},
		"allowed but declined":    {judgeApproval(record(question.Allow, true), false), question.Elsewhere},
		"denied but ran":          {judgeApproval(record(question.Deny, true), true), question.Elsewhere},
		"the same but never sent": {judgeApproval(record(question.Allow, false), true), question.Elsewhere},
		"our answer":              {input(record(0, true), `{"answers":{"q":{"answers":["Allow"]}}}`), question.Delivered},
		"another answer":          {input(record(0, true), `{"answers":{"q":{"answers":["Deny"]}}}`), question.Elsewhere},
		"Codex's deadline":        {input(record(0, false), `{"answers":{}}`), question.Expired},
		"just past the deadline":  {input(record(0, true), `{"answers":{}}`), question.Undelivered},
		"interrupted":             {input(record(0, true), "aborted by user after 2.0s"), question.Undelivered},
	} {
		if c.got.State != c.want {
			t.Errorf("%s: %s, want %s", name, c.got.State, c.want)
		}
	}
}
