package mcp_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func serving(t *testing.T) (*rig.Machine, *client) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	return m, connect(m, "Some Editor")
}

// The SDK's client speaks the newest protocol, which has no handshake.
func TestOfficialClient(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "sdk"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: m.Command(rig.Binary(), "mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	results := make(chan string)
	go func() {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "ask_user_question", Arguments: json.RawMessage(oneQuestion)})
		if err != nil {
			results <- err.Error()
			return
		}
		data, _ := json.Marshal(result.StructuredContent)
		results <- string(data)
	}()
	q := m.AwaitOpen(1)[0]
	m.Run("answer", q.ID, "2")
	if got := <-results; got != sqlite || q.Agent.Kind != "sdk" {
		t.Errorf("agent %q got %s, want %s", q.Agent.Kind, got, sqlite)
	}
	m.AwaitState(q.ID, question.Delivered)
}

func TestBatchIsDeliveredWhole(t *testing.T) {
	m, c := serving(t)
	c.call(1, `{"questions":[{"id":"db","question":"Which?","options":[{"label":"SQLite"},{"label":"Postgres"}]},`+
		`{"id":"langs","question":"Which?","multi_select":true,"options":[{"label":"Python"},{"label":"Go"},{"label":"Rust"}]},{"id":"name","question":"Name?"}]}`)
	open := m.AwaitOpen(3)
	m.Run("answer", open[0].ID, "DuckDB <3 && \"more\"\n请")
	m.Run("answer", open[1].ID, "1, 3")
	if q := m.AwaitState(open[0].ID, question.Answered); !q.SentAt.IsZero() {
		t.Errorf("an answer went ahead of its batch: %+v", q)
	}
	m.Run("answer", open[2].ID, "--skip")
	c.wantResult(1, `{"answers":[{"id":"db","selected":[],"custom":"DuckDB <3 && \"more\"\n请"},{"id":"langs","selected":["Python","Rust"]},`+
		`{"id":"name","selected":[]}],"unanswered":[{"id":"name","reason":"skipped"}]}`)
	m.AwaitState(open[0].ID, question.Delivered)
}

func TestSloppyArgumentsAreAsked(t *testing.T) {
	m, c := serving(t)
	for i, arguments := range []string{
		`{"question":"Ship?","options":["No","Yes"]}`,
		`{"questions":{"title":"Ship?","options":[{"value":"No"},{"text":"Yes"}],"multiSelect":"false"},"wait_for_previous":true}`,
		`{"questions":"[{\"question\":\"Ship?\",\"header\":null,\"options\":[\"No\",\"Yes\"]}]"}`,
		`[{"question":"Ship?","options":["No","","Yes"]}]`,
	} {
		c.call(i+1, arguments)
		m.Run("answer", m.AwaitOpen(1)[0].ID, "--option", "2")
		c.wantResult(i+1, `{"answers":[{"id":"q1","selected":["Yes"]}]}`)
	}
}

func TestBadArgumentsAreNamedToTheModel(t *testing.T) {
	m, c := serving(t)
	for arguments, want := range map[string]string{
		`{}`:   "nothing to ask",
		`null`: "nothing to ask",
		`{"questions":[` + strings.Repeat(`"Why?",`, 32) + `"Why?"]}`: "limit of 32",
		`{"question":"` + strings.Repeat("x", 2<<20) + `"}`:           "limit of 1 MiB",
	} {
		c.call(1, arguments)
		if got := c.read().Result; !got.IsError || !strings.Contains(got.Content[0].Text, want) {
			t.Errorf("%.40s: got %+v, want an error with %q", arguments, got, want)
		}
	}
	if asked := m.Questions(); len(asked) > 0 {
		t.Errorf("asked: %+v", asked)
	}
}

func TestCallsRunSideBySide(t *testing.T) {
	m, c := serving(t)
	const calls = 200
	for id := 1; id <= calls; id++ {
		c.call(id, fmt.Sprintf(`{"questions":[{"id":"same","question":"%d"}]}`, id))
	}
	open := m.AwaitOpen(calls)
	for i := range open {
		q := open[i*7%calls]
		if _, err := m.Client.Answer(t.Context(), q.ID, question.Reply{Text: "for " + q.Question}); err != nil {
			t.Fatal(err)
		}
		if q.Agent != open[0].Agent {
			t.Fatalf("one client is two agents: %+v and %+v", q.Agent, open[0].Agent)
		}
	}
	for range calls {
		got := c.read()
		if want := fmt.Sprintf(`{"answers":[{"id":"same","selected":[],"custom":"for %d"}]}`, got.ID); got.Result.Content[0].Text != want {
			t.Errorf("call %d got %+v", got.ID, got.Result.Content)
		}
	}
	for _, q := range open {
		m.AwaitState(q.ID, question.Delivered)
	}
}

// A client that does not reset its timeout on progress cancels, and the card closes.
func TestCancellationWithdrawsOnlyThatCall(t *testing.T) {
	m, c := serving(t)
	c.call(1, `{"questions":["First?","Second?"]}`)
	doomed := m.AwaitOpen(2)
	m.Run("answer", doomed[0].ID, "too early")
	c.call(2, oneQuestion)
	kept := m.AwaitOpen(2)[1]
	c.cancel(1)
	c.cancel(1) // as opencode does
	m.AwaitState(doomed[0].ID, question.Undelivered)
	m.AwaitState(doomed[1].ID, question.Withdrawn)
	if late := m.Start("answer", doomed[1].ID, "too late").Wait(); late.Status != 3 {
		t.Errorf("a late answer: %+v", late)
	}
	m.Run("answer", kept.ID, "SQLite")
	c.wantResult(2, sqlite) // and nothing for call 1
}

func TestClientThatGoesAway(t *testing.T) {
	for name, leave := range map[string]func(*client) error{
		"closes stdin":  func(c *client) error { return c.stdin.Close() },
		"closes stdout": func(c *client) error { return c.stdout.Close() },
		"sends SIGTERM": func(c *client) error { return c.Cmd.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			m, c := serving(t)
			c.callWith(1, oneQuestion, `{"progressToken":1}`)
			c.call(2, oneQuestion)
			m.AwaitOpen(2)
			if err := leave(c); err != nil {
				t.Fatal(err)
			}
			if result := c.Wait(); result.Status != 0 {
				t.Errorf("ended with %+v", result)
			}
			if withdrawn := m.Questions(question.Withdrawn); len(withdrawn) != 2 {
				t.Errorf("the process has ended, and left %+v", m.Questions())
			}
		})
	}
}

func TestResultThatCannotBeWritten(t *testing.T) {
	m, c := serving(t)
	c.call(1, oneQuestion)
	q := m.AwaitOpen(1)[0]
	c.stdout.Close()
	m.Run("answer", q.ID, "SQLite")
	m.AwaitState(q.ID, question.Undelivered)
}

func TestDaemonDownThenRestarted(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	c := connect(m, "editor")
	c.call(1, oneQuestion)
	if got := c.read().Result; !got.IsError || !strings.Contains(got.Content[0].Text, "in plain prose") {
		t.Errorf("with no daemon: %+v", got)
	}

	m.Serve()
	c.call(2, oneQuestion)
	q := m.AwaitOpen(1)[0]
	m.Daemon.Kill()
	m.Serve()
	m.Run("answer", q.ID, "SQLite")
	c.wantResult(2, sqlite)
	m.AwaitState(q.ID, question.Delivered)
	if all := m.Questions(); len(all) != 1 {
		t.Errorf("the restart left %+v", all)
	}
}

func TestDeadlineIsNeverAChoice(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	m.Configure("[ask]\ntimeout = \"200ms\"\n")
	c := connect(m.Serve(), "editor")
	c.call(1, `{"questions":[{"id":"go","question":"Deploy?","options":[{"label":"Deploy (Recommended)"},{"label":"Wait"}]}]}`)
	c.wantResult(1, `{"answers":[{"id":"go","selected":[]}],"unanswered":[{"id":"go","reason":"expired"}]}`)
	m.AwaitState(m.Questions()[0].ID, question.Expired)
}

func TestDaemonAtAURL(t *testing.T) {
	t.Parallel()
	hub := rig.NewMachine(t).Serve()
	url, token, _ := strings.Cut(strings.TrimSpace(hub.Run("open", "--print")), "/#token=")
	c := connect(rig.NewMachine(t), "editor", "BECKON_URL="+url, "BECKON_TOKEN="+token)
	c.call(1, oneQuestion)
	q := hub.AwaitOpen(1)[0]
	hub.Run("answer", q.ID, "SQLite")
	c.wantResult(1, sqlite)
	hub.AwaitState(q.ID, question.Delivered)
}

func TestAgentIdentity(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	m.WriteFile(m.Project+"/.git/HEAD", "ref: refs/heads/storage\n")
	seen := map[string]bool{}
	for i, test := range []struct{ client, meta, kind, session, dir, branch string }{
		{"codex-mcp-client", `{"threadId":"thread-1"}`, "codex", "thread-1", m.Project, "storage"},
		{"claude-code", `{}`, "claude", "claude-1", m.Home, ""},
		{"gemini-cli-mcp-client", `{}`, "gemini", "", m.Project, "storage"},
		{"opencode", `{"threadId":"thread-1"}`, "opencode", "", m.Project, "storage"},
		{"opencode", `{}`, "opencode", "", m.Project, "storage"},
		{" My\nEditor ", `{}`, "my-editor", "", m.Project, "storage"},
		{"", `{}`, "mcp", "", m.Project, "storage"},
	} {
		connect(m, test.client, "CLAUDE_CODE_SESSION_ID=claude-1", "CLAUDE_PROJECT_DIR="+m.Home).callWith(1, oneQuestion, test.meta)
		got := m.AwaitOpen(i + 1)[i].Agent
		if got.Kind != test.kind || got.Dir != test.dir || got.Branch != test.branch || seen[got.Session] || test.session != "" && got.Session != test.session {
			t.Errorf("%+v is the agent %+v", test, got)
		}
		seen[got.Session] = true
	}
}

func BenchmarkAnswerToResult(b *testing.B) {
	m := rig.NewMachine(b).Serve()
	c := connect(m, "editor")
	var times measure.Latencies
	for id := 1; b.Loop(); id++ {
		c.call(id, oneQuestion)
		q := m.AwaitOpen(1)[0]
		start := time.Now()
		if _, err := m.Client.Answer(b.Context(), q.ID, question.Reply{Options: []int{1}}); err != nil {
			b.Fatal(err)
		}
		c.wantResult(id, sqlite)
		times.Since(start)
	}
	times.Report(b, "answer-to-result")
}
