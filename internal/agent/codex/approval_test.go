package codex

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

func TestApprovalShowsAllThatItGrants(t *testing.T) {
	const command, edit, tool = appserver.CommandApproval, appserver.EditApproval, appserver.Elicitation
	for name, c := range map[string]struct {
		method, params, item string
		detail               string
		wider                []string // the description of each option from 3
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
			method: command, params: `{"networkApprovalContext":{"host":"example.com","protocol":"https"},"availableDecisions":["accept","acceptForSession",` +
				`{"applyNetworkPolicyAmendment":{"network_policy_amendment":{"host":"example.com","action":"allow"}}},` +
				`{"applyNetworkPolicyAmendment":{"network_policy_amendment":{"host":"other.com","action":"deny"}}}]}`,
			detail: "# Network access: https://example.com\n", wider: []string{"Until this Codex session ends", "in every Codex session, allow network access to: example.com"},
		},
		"rule": {
			method: command, params: `{"command":"rm 'a b'","availableDecisions":["accept","acceptForSession",{"acceptWithExecpolicyAmendment":{"execpolicy_amendment":["rm","a b"]}}]}`,
			detail: "rm 'a b'", wider: []string{`starts with: rm "a b"`, "Until this Codex session ends"},
		},
		"no command":        {method: command, params: `{"cwd":"/tmp"}`, detail: "# Directory: /tmp\n", denyOnly: true},
		"no single allow":   {method: command, params: `{"command":"ls","availableDecisions":["cancel"]}`, detail: "ls", denyOnly: true},
		"input to a shell":  {method: command, params: `{"kind":"writeStdin","command":"sh"}`, detail: "sh", denyOnly: true},
		"past the limit":    {method: command, params: `{"command":"` + strings.Repeat("x", 2<<20) + `"}`, detail: strings.Repeat("x", source.MaxDetail), denyOnly: true},
		"edit with no diff": {method: edit, params: `{}`, denyOnly: true},
		"edit": {
			method: edit, params: `{"grantRoot":"/etc"}`,
			item:   `{"changes":[{"path":"/a","kind":{"type":"delete"},"diff":"x\ny"},{"path":"/b","kind":{"type":"update","move_path":"/c"},"diff":"@@\n-1\n+2\n"}]}`,
			detail: "# Also allows, until this session ends, any write under: /etc\n--- /a\n+++ /dev/null\n-x\n-y\n\\ No newline at end of file\n--- /b\n+++ /c\n@@\n-1\n+2\n",
			wider:  []string{"change these files"},
		},
		"tool": {
			method: tool, params: `{"_meta":{"codex_approval_kind":"mcp_tool_call","persist":["session","always"]}}`, item: `{"server":"db","tool":"drop","arguments":{"id":12345678901234567890}}`,
			detail: "db.drop {\n  \"id\": 12345678901234567890\n}", wider: []string{"session ends, call db.drop with any arguments", "every Codex session, call db.drop"},
		},
		"wider sandbox": {
			method: appserver.PermissionApproval, params: `{"cwd":"/work","permissions":{"network":{"enabled":true},"fileSystem":null}}`,
			detail: "# Allow grants these to every command until this turn ends\n{\n  \"network\": {\n    \"enabled\": true\n  }\n}",
			wider:  []string{"Until this Codex session ends"},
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
			a := promptOf(r, "/work").Ask
			a.Key, a.Agent = "k", question.Agent{Kind: "codex", Session: "a"}
			questions, err := a.Questions()
			if err != nil {
				t.Fatal(err)
			}
			q := questions[0]
			if q.Detail != c.detail || q.Incomplete != c.denyOnly {
				t.Errorf("detail %.200q, incomplete %t; want %.200q, %t", q.Detail, q.Incomplete, c.detail, c.denyOnly)
			}
			describes := func(o question.Option, want string) bool { return strings.Contains(o.Description, want) }
			if !slices.EqualFunc(q.Options[question.AllowWider:], c.wider, describes) {
				t.Errorf("options %+v, want the wider ones %q", q.Options, c.wider)
			}
		})
	}
}

func TestEachApprovalOfAnItemHasItsOwnKey(t *testing.T) {
	keys := map[string]bool{}
	requests := []appserver.Request{{ItemID: "a", StartedAt: 1}, {ItemID: "a", StartedAt: 2}, {ItemID: "a", StartedAt: 2, ApprovalID: "b"}}
	for _, r := range requests {
		keys[keyOf(r, proc.ID{})] = true
	}
	if len(keys) != len(requests) {
		t.Errorf("keys: %v", keys)
	}
}

func TestWhoWonARequest(t *testing.T) {
	record := func(option int, sent bool) inbox.Record {
		var r inbox.Record
		r.Name, r.Options, r.Memo = "q", []question.Option{{Label: "Allow"}, {Label: "Deny"}, {}}, []byte(`{"timed":true}`)
		r.State, r.Answer = question.Answered, &question.Answer{Options: []int{option}, Selected: []string{r.Options[option].Label}}
		if sent {
			r.SentAt = time.Now()
		}
		return r
	}
	input := func(r inbox.Record, output string) question.Report {
		return ask{r}.reports(judgeInput(ask{r}, output))[0]
	}
	judgeApproval := func(r inbox.Record, allowed bool) question.Report {
		return ask{r}.reports(new(thread).judgeApproval(r, memo{}, allowed))[0]
	}
	grant := func(r inbox.Record, output string) question.Report { return ask{r}.reports(judgeGrant(r, output))[0] }
	for name, c := range map[string]struct {
		got  question.Report
		want question.State
	}{
		"wider and ran":           {judgeApproval(record(question.AllowWider, true), true), question.Delivered},
		"allowed but declined":    {judgeApproval(record(question.Allow, true), false), question.Elsewhere},
		"denied but ran":          {judgeApproval(record(question.Deny, true), true), question.Elsewhere},
		"the same but never sent": {judgeApproval(record(question.Allow, false), true), question.Elsewhere},
		"granted for the turn":    {grant(record(question.Allow, true), `{"permissions":{"network":{"enabled":true}},"scope":"turn"}`), question.Delivered},
		"granted for less long":   {grant(record(question.AllowWider, true), `{"permissions":{"network":{"enabled":true}},"scope":"turn"}`), question.Elsewhere},
		"nothing granted":         {grant(record(question.Allow, true), `{"permissions":{"network":null},"scope":"turn"}`), question.Elsewhere},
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

func TestWhatCannotBeAnsweredWholeIsAnnounced(t *testing.T) {
	for name, r := range map[string]appserver.Request{
		"a shape that is not known": {Method: appserver.CommandApproval, Command: "ls", Garbled: true},
		"an address to visit":       {Method: appserver.Elicitation, Mode: "url", URL: "https://example.org"},
		"a nested form":             {Method: appserver.Elicitation, Mode: "form", Schema: []byte(`{"properties":{"a":{"type":"object"}}}`)},
		"two questions with one id": {Method: appserver.UserInput, Questions: []appserver.Question{{ID: "a", Question: "A?"}, {ID: "a", Question: "B?"}}},
	} {
		a := promptOf(r, "").Ask
		a.Key, a.Agent = "k", question.Agent{Kind: "codex", Session: "a"}
		if questions, err := a.Questions(); err != nil || len(questions[0].Can) > 0 {
			t.Errorf("%s: %+v, %v", name, questions, err)
		}
	}
}

func TestHookShowsAPatchAsADiff(t *testing.T) {
	p := hookPrompt("apply_patch", []byte(`{"command":"*** Begin Patch\n*** Update File: .env\n@@\n-A=1\n+A=2\n*** Add File: a b\n+x\n*** End Patch"}`))
	if want := "--- .env\n+++ .env\n@@\n-A=1\n+A=2\n--- /dev/null\n+++ \"a b\"\n+x\n"; p.Detail != want {
		t.Errorf("the detail is %q, want %q", p.Detail, want)
	}
}
