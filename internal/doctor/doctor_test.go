package doctor

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/question"
)

func TestADaemonOfAnotherReleaseIsAProblem(t *testing.T) {
	t.Setenv("BECKON_URL", "")
	findings := daemon(new(setup.Session), health.Status{Version: "0.0.1"}, nil)
	if last := findings[len(findings)-1]; last.Level != setup.Problem || !strings.Contains(last.Text, "running 0.0.1, but") || last.Fix == "" {
		t.Errorf("%+v", findings)
	}
}

func TestRunningAgentsAreCountedAndEachGetsItsOwnAdvice(t *testing.T) {
	agent := func(kind, title, route, notRelayed, fix string) health.Agent {
		return health.Agent{Agent: question.Agent{Kind: kind, Title: title, Dir: "/" + title}, Version: "1.0", Route: route, NotRelayed: notRelayed, Fix: fix}
	}
	got := running([]health.Agent{
		agent("codex", "a", "its server", "", ""), agent("codex", "b", "tmux", "approvals", "Upgrade Codex."),
		agent("codex", "c", "its server", "", ""), agent("claude", "d", "hooks", "plans", ""),
	})
	want := []Finding{
		{Subject: "codex 1.0", Text: "2 running; reached by its server"},
		note("codex 1.0", "1 running; reached by tmux; not relayed: approvals", "Upgrade Codex."),
		note("claude 1.0", "1 running; reached by hooks; not relayed: plans", "Answer those in its terminal."),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
