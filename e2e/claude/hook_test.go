package claude_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/question"
)

// The tests in this file stand in for Claude Code, to bring about what the real one cannot be made to do.

const (
	touch    = `"tool_name":"Bash","tool_input":{"command":"touch made"}`
	database = `"tool_name":"AskUserQuestion","tool_input":` + oneQuestion
)

func payload(m *rig.Machine, event string, fields ...string) string {
	head := fmt.Sprintf(`"hook_event_name":%q,"session_id":"s1","cwd":%q,"transcript_path":%q`, event, m.Project, m.Home+"/s1.jsonl")
	return "{" + strings.Join(append([]string{head}, fields...), ",") + "}"
}

func hook(m *rig.Machine, stdin string, flags ...string) *exec.Cmd {
	cmd := m.Command(rig.Binary(), append([]string{"hook", "claude"}, flags...)...)
	cmd.Stdin = strings.NewReader(stdin)
	return cmd
}

func request(m *rig.Machine, fields ...string) *rig.Process {
	return rig.Start(m.T, hook(m, payload(m, "PermissionRequest", fields...)))
}

func tell(m *rig.Machine, event string, fields ...string) {
	m.T.Helper()
	wantSilence(m.T, rig.Start(m.T, hook(m, payload(m, event, fields...))))
}

func wantSilence(t testing.TB, p *rig.Process) {
	t.Helper()
	if got := p.Wait(); got != (rig.Result{}) {
		t.Errorf("%q ended with %+v, want no output and status 0", p.Cmd.Args, got)
	}
}

func wantDecision(t testing.TB, p *rig.Process, part string) {
	t.Helper()
	if got := p.Wait(); got.Status != 0 || !json.Valid([]byte(got.Stdout)) || !strings.Contains(got.Stdout, part) {
		t.Errorf("the hook ended with %+v, want one decision with %s", got, part)
	}
}

func awaitSessions(m *rig.Machine, n int) {
	m.T.Helper()
	rig.Eventually(m.T, func() error {
		var status health.Status
		if err := json.Unmarshal([]byte(m.Run("status", "--json")), &status); err != nil || len(status.Agents) == n {
			return err
		}
		return fmt.Errorf("the agents are %+v, want %d", status.Agents, n)
	})
}

func served(t *testing.T) *rig.Machine {
	t.Parallel()
	return rig.NewMachine(t).Serve()
}

func TestWhatTheHookDoesNotKnow(t *testing.T) {
	m := served(t)
	for _, stdin := range []string{
		"", "not JSON", "null", "[]", "{}", `{"hook_event_name":7}`, `{"hook_event_name":"PermissionRequest",` + touch + `}`,
		payload(m, "PermissionRequest", touch)[:60],
		payload(m, "SomethingNew", touch),
		payload(m, "PermissionRequest"),
		payload(m, "PermissionRequest", `"tool_name":"Bash","tool_input":"ls"`),
		payload(m, "PermissionRequest", `"tool_name":"AskUserQuestion","tool_input":{"questions":[]}`),
		payload(m, "PermissionRequest", `"tool_name":"AskUserQuestion","tool_input":{"questions":"Which?"}`),
		payload(m, "PermissionRequest", `"tool_name":"AskUserQuestion","tool_input":{"questions":[`+databaseQuestion+`,`+databaseQuestion+`]}`),
	} {
		wantSilence(t, rig.Start(t, hook(m, stdin)))
	}
	wantSilence(t, rig.Start(t, hook(m, payload(m, "PermissionRequest", touch), "--no-such-flag")))
	wantSilence(t, rig.Start(t, hook(m, "", "extra")))
	if all := m.Questions(); len(all) > 0 {
		t.Errorf("Beckon has %+v", all)
	}
}

func TestHookWithNoDaemon(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	wantSilence(t, request(m, touch))

	m.Serve().Daemon.Kill() // leaves its socket behind
	wantSilence(t, request(m, touch))

	deaf, err := net.Listen("unix", m.Home+"/beckon.sock")
	if err != nil {
		t.Fatal(err)
	}
	defer deaf.Close()
	wantSilence(t, rig.Start(t, hook(m, payload(m, "PreToolUse", touch), "--home", m.Home)))
}

func TestHookFindsItsHomeByFlag(t *testing.T) {
	m := served(t)
	cmd := hook(m, payload(m, "PermissionRequest", touch), "--home", m.BeckonHome)
	cmd.Env = []string{"HOME=" + m.Project}
	waiting := rig.Start(t, cmd)
	m.Run("answer", m.AwaitOpen(1)[0].ID, "Allow")
	wantDecision(t, waiting, `"allow"`)
}

func TestPrintingIsNoProof(t *testing.T) {
	m := served(t)
	waiting := request(m, database)
	q := m.AwaitOpen(1)[0]
	m.Run("answer", q.ID, "SQLite")
	wantDecision(t, waiting, `"SQLite"`)
	m.AwaitState(q.ID, question.Answered)
	tell(m, "SessionEnd")
	m.AwaitState(q.ID, question.Unconfirmed)
}

func TestEventsSettleACallWhoseBeginningWasMissed(t *testing.T) {
	m := served(t)
	waiting := request(m, database)
	q := m.AwaitOpen(1)[0]
	tell(m, "PostToolUse", touch, `"tool_use_id":"other"`)
	tell(m, "PostToolUse", database, `"tool_use_id":"t1","tool_response":{"answers":{"Which database?":"DuckDB"}}`)
	wantAnswer(t, m.AwaitState(q.ID, question.Elsewhere), question.Answer{Custom: "DuckDB", By: "terminal"})
	wantSilence(t, waiting)

	// The rest of the news about the first call is none about the second.
	waiting = request(m, database)
	q = m.AwaitOpen(1)[0]
	tell(m, "PostToolBatch", `"tool_calls":[{`+database+`,"tool_use_id":"t1","tool_response":"answered"}]`)
	m.Run("answer", q.ID, "SQLite")
	wantDecision(t, waiting, `"SQLite"`)
	tell(m, "PostToolUse", database, `"tool_use_id":"t2","tool_response":{"answers":{"Which database?":"SQLite"}}`)
	m.AwaitState(q.ID, question.Delivered)
}

func TestAnotherHookRewritesTheCall(t *testing.T) {
	m := served(t)
	tell(m, "PreToolUse", `"tool_name":"Bash","tool_input":{"command":"original"},"tool_use_id":"t1"`)
	m.WriteFile(m.Home+"/s1.jsonl", `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t1"}]}}`+"\n")
	waiting := request(m, touch)
	q := m.AwaitOpen(1)[0]
	m.WriteFile(m.Home+"/s1.jsonl", `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t1"}]}}`+"\n"+
		`{"type":"call-started","toolUseId":"t1"}`+"\n")
	wantAnswer(t, m.AwaitState(q.ID, question.Elsewhere), allow)
	wantSilence(t, waiting)
}

func TestTerminatedHookWithdraws(t *testing.T) {
	m := served(t)
	waiting := request(m, touch)
	q := m.AwaitOpen(1)[0]
	if err := waiting.Cmd.Process.Signal(syscall.SIGTERM); err != nil { // as at the hook's timeout
		t.Fatal(err)
	}
	wantSilence(t, waiting)
	wantNote(t, m.AwaitState(q.ID, question.Withdrawn), "cancelled")
	if late := m.Start("answer", q.ID, "Allow").Wait(); late.Status != 3 {
		t.Errorf("a late approval ended with %+v, want status 3", late)
	}
}

func TestClosedStdoutWithdraws(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux reports a closed stdout")
	}
	m := served(t)
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	cmd := hook(m, payload(m, "PermissionRequest", touch))
	cmd.Stdout = w
	waiting := rig.Start(t, cmd)
	q := m.AwaitOpen(1)[0]
	r.Close()
	wantSilence(t, waiting)
	m.AwaitState(q.ID, question.Withdrawn)
}

func TestAnswerStoredBeforeACrashArrives(t *testing.T) {
	m := served(t)
	waiting := request(m, touch)
	q := m.AwaitOpen(1)[0]
	signal := func(s syscall.Signal) {
		if err := waiting.Cmd.Process.Signal(s); err != nil {
			t.Fatal(err)
		}
	}
	signal(syscall.SIGSTOP)
	m.Daemon.Kill()
	m.Serve().Run("answer", q.ID, "Allow")
	m.Daemon.Kill()
	m.Serve()
	signal(syscall.SIGCONT)
	wantDecision(t, waiting, `"allow"`)
	if all := m.Questions(); len(all) != 1 {
		t.Errorf("Beckon has %+v, want one question", all)
	}
}

func TestSubagentIsNotHeldForADaemonThatStaysDown(t *testing.T) {
	m := served(t)
	m.Run("away")
	waiting := request(m, touch, `"agent_id":"a1"`)
	q := m.AwaitOpen(1)[0]
	m.Daemon.Kill()
	wantSilence(t, waiting)
	m.Serve().AwaitState(q.ID, question.Withdrawn)
}

func TestACardHasTheDirectoryOfItsOwnCall(t *testing.T) {
	m := served(t)
	m.Env = append(m.Env, "CLAUDE_PROJECT_DIR="+m.Project)
	worktree := m.Home + "/worktree"
	wantSilence(t, rig.Start(t, hook(m, strings.Replace(payload(m, "PermissionRequest", touch, `"agent_id":"a1"`), m.Project, worktree, 1))))
	agents, err := m.Client.Agents(t.Context())
	if q := m.AwaitOpen(1)[0]; q.Agent.Dir != worktree || err != nil || len(agents) != 1 || agents[0].Dir != m.Project {
		t.Errorf("the card is of %+v, and the agents are %+v (%v)", q.Agent, agents, err)
	}

	// A route fits a question by either directory.
	rig.Start(t, hook(m, strings.Replace(payload(m, "PermissionRequest", touch), m.Project, m.Home+"/added", 1)))
	if agent := m.AwaitOpen(2)[1].Agent; agent.Dir != m.Home+"/added" || agent.MainDir != m.Project {
		t.Errorf("after a cd out of the project, the card is of %+v", agent)
	}
}

func TestANotificationAloneAnnouncesADialog(t *testing.T) {
	m := served(t)
	tell(m, "SessionStart")
	tell(m, "Notification", `"notification_type":"idle_prompt","message":"Claude is waiting for your input"`)
	tell(m, "Notification", `"notification_type":"elicitation_dialog","message":"Claude Code needs your input"`)
	q := m.AwaitOpen(1)[0]
	if len(q.Can) > 0 || q.Question != "Claude Code needs your input" {
		t.Errorf("the announcement is %+v", q)
	}
	tell(m, "PostToolUse", touch, `"tool_use_id":"t1"`)
	m.AwaitState(q.ID, question.Elsewhere)
}

func TestStatusListsASessionWhileItLives(t *testing.T) {
	m := served(t)
	tell(m, "SessionStart")
	awaitSessions(m, 1)
	m.Stop()
	awaitSessions(m.Serve(), 1)
	tell(m, "SessionEnd")
	tell(m, "PostToolUse", touch, `"tool_use_id":"late"`)
	awaitSessions(m, 0)
}

// BenchmarkHook times the hook from start to exit on the event that every tool call waits for.
func BenchmarkHook(b *testing.B) {
	for _, daemon := range []string{"up", "down"} {
		b.Run("daemon="+daemon, func(b *testing.B) {
			m := rig.NewMachine(b)
			if daemon == "up" {
				m.Serve()
			}
			var times measure.Latencies
			floor := measure.Version(b, m.Command, rig.Binary())
			for b.Loop() {
				measure.Breathe()
				floor.Sample()
				measure.Breathe()
				cmd := hook(m, payload(m, "PreToolUse", touch, fmt.Sprintf(`"tool_use_id":"t%d"`, len(times))))
				start := time.Now()
				if err := cmd.Run(); err != nil {
					b.Fatal(err)
				}
				times.Since(start)
			}
			times.Report(b, "hook")
			floor.Report()
			if daemon == "up" {
				awaitSessions(m, 1) // so the events did arrive
			}
		})
	}
}
