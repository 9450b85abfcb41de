package headline_test

import (
	"strings"
	"testing"

	"github.com/beckon/beckon/internal/headline"
	"github.com/beckon/beckon/question"
)

func approval(header, detail string) question.Question {
	return question.Question{
		Kind: question.KindApproval, Header: header, Question: "Run this command? Claude describes it as: tidy up",
		Detail: detail, Agent: question.Agent{Dir: "/src/shop"},
	}
}

func TestAHeadlineLeadsWithWhatMatters(t *testing.T) {
	const edit = "--- /src/shop/cart.py\n+++ /src/shop/cart.py\n@@ -1 +1 @@\n-a\n+b\n"
	for want, q := range map[string]question.Question{
		"Which database?":                       {Kind: question.KindQuestion, Header: "Storage", Question: " Which\ndatabase? "},
		"mcp__commander__delete: {}":            approval("mcp__commander__delete", "{}"),
		"rm -rf build":                          approval("Bash", "rm  -rf build\n"),
		"make deploy":                           approval("Command", "# Directory: /tmp\n/bin/bash -lc 'make deploy'"),
		"grep 'a' b":                            approval("Command", `/bin/zsh -lc "grep 'a' b"`),
		"bash -c 'ls'; rm 'x'":                  approval("Bash", "bash -c 'ls'; rm 'x'"),
		"./bash -c 'ls'":                        approval("Bash", "./bash -c 'ls'"),
		"# Network access: https://a.test":      approval("Command", "# Network access: https://a.test\n"),
		`echo a: \⟨CR⟩⟨LF⟩touch x`:              approval("Bash", "echo a: \\\r\ntouch x"),
		"--- a⟨LF⟩+++ a⟨LF⟩ touch x":            approval("Bash", "--- a\n+++ a\n touch x"),
		`WebFetch: { "url": "a" }`:              approval("WebFetch", "{\n  \"url\": \"a\"\n}"),
		"Edit cart.py":                          approval("Edit", edit),
		"Edit cart.py and 1 more":               approval("Edit", edit+edit),
		"Edit x.go":                             approval("edit", "diff --git a/x.go b/x.go\n--- a/x.go\n+++ b/x.go\n+a\n"),
		"Create docs/a b.md":                    approval("Write", "--- /dev/null\n+++ \"/src/shop/docs/a b.md\"\n+a\n"),
		"Delete /etc/hosts":                     approval("Edit", "--- /etc/hosts\n+++ /dev/null\n-a\n"),
		"Rename a to b":                         approval("Edit", "--- /src/shop/a\n+++ /src/shop/b\n"),
		"Codex needs you":                       {Kind: question.KindApproval, Question: "Codex needs you"},
		"Plan: Add a cache":                     {Kind: question.KindPlan, Question: "Go ahead?", Detail: "# Plan\n\n## Add a cache\n1. Measure"},
		"Finished: Drop 0042?":                  {Kind: question.KindTurn, Question: "Drop 0042?", Detail: "Done.\n\nDrop 0042?"},
		"Failed: Overloaded":                    {Kind: question.KindTurn, Question: "Overloaded", Failed: true},
		strings.Repeat("数", 99) + "…":           approval("Bash", strings.Repeat("数", 300_000)),
		"echo " + strings.Repeat("a", 9) + " …": approval("Bash", "echo aaaaaaaaa"+strings.Repeat(" ", 5000)+"; touch x"),
	} {
		if got := headline.Of(q); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := headline.InChinese(approval("Edit", edit)); got != "修改 cart.py" {
		t.Errorf("in Chinese: %q", got)
	}
}
