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
	findings := daemon(health.Status{Version: "0.0.1"}, nil)
	if last := findings[len(findings)-1]; last.Level != setup.Problem || !strings.Contains(last.Text, "running 0.0.1, but") || last.Fix == "" {
		t.Errorf("%+v", findings)
	}
}

func TestRunningAgentsAreCountedAndNotNamed(t *testing.T) {
	codex := func(title, route, notRelayed string) health.Agent {
		return health.Agent{Agent: question.Agent{Kind: "codex", Title: title, Dir: "/" + title}, Version: "0.155.1", Route: route, NotRelayed: notRelayed}
	}
	got := running([]health.Agent{codex("a", "app-server", ""), codex("b", "tmux", "approvals"), codex("c", "app-server", "")})
	want := []Finding{
		{Subject: "codex 0.155.1", Text: "2 running; route: app-server"},
		note("codex 0.155.1", "1 running; route: tmux; not relayed: approvals", sharedServer),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
