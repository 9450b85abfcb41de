//go:build agents

package dsh_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// The headless profile has no ask_user_question and no screen, so Beckon is the only way to a person.
func TestHeadless(t *testing.T) {
	d := newDesk(t)
	first := ask(twoQuestions)
	first.Text = "I have two designs."
	d.llm.Scene("all", first,
		ask(`{"question":"Any name?","options":["a <b>",2]}`),
		ask(`{"questions":[]}`),
		runs(touch("allowed")),
		runs(touch("denied")))
	harness := d.harness.Headless("play all")

	t.Log("a single and a multiple choice, across a crash of the daemon")
	open := d.AwaitOpen(2)
	if q := open[0]; q.Agent.Kind != "dsh" || !strings.HasPrefix(q.Agent.Session, "session-") || q.Agent.Dir != d.Project ||
		q.Context != "I have two designs." || q.OnScreen || q.ExpiresAt.IsZero() {
		t.Errorf("the question is %+v", q)
	}
	d.Run("answer", open[0].ID, "SQLite")
	d.Daemon.Kill()
	d.Serve()
	d.Run("answer", open[1].ID, "--option", "1", "--option", "2", "--text", "and fuzz && more")
	d.wantResult(`{"answers":[{"id":"db","selected":["SQLite"]},{"id":"checks","selected":["Lint","Unit, fast"],"custom":"and fuzz && more"}]}`)
	d.AwaitState(open[0].ID, question.Delivered)
	d.AwaitState(open[1].ID, question.Delivered)

	t.Log("sloppy arguments are asked, and a skip fits the closed schema")
	d.Run("answer", d.AwaitOpen(1)[0].ID, "--skip")
	d.wantResult(`{"answers":[{"id":"q1","selected":[]}]}`)
	d.wantResultWith("there is nothing to ask")

	t.Log("an approval shows its command")
	approval := d.AwaitOpen(1)[0]
	if approval.Kind != question.KindApproval || approval.Detail != "touch allowed" || approval.OnScreen || !approval.ExpiresAt.IsZero() ||
		!strings.Contains(approval.Question, "danger-full-access: It lies outside") {
		t.Errorf("the approval is %+v", approval)
	}
	d.wantFile("allowed", false)
	d.Run("answer", approval.ID, "Allow")
	d.nextResult()
	d.wantFile("allowed", true)
	d.AwaitState(approval.ID, question.Delivered)

	t.Log("a denial's reason reaches the model")
	d.Run("answer", d.AwaitOpen(1)[0].ID, "--option", "2", "--text", "Use the cache folder")
	d.wantResultWith("the user rejected")
	d.wantFile("denied", false)
	requests := d.llm.Requests()
	if texts := strings.Join(requests[len(requests)-1].Texts, "\n"); !strings.Contains(texts, "Use the cache folder") {
		t.Errorf("beside the result the model received %q", texts)
	}
	if result := harness.Wait(); result.Status != 0 {
		t.Errorf("the Harness ended with status %d", result.Status)
	}
	if unsettled := d.Questions(question.Unconfirmed, question.Undelivered, question.Withdrawn); len(unsettled) > 0 {
		t.Errorf("not delivered: %+v", unsettled)
	}
	if listed := d.Run("list", "--all", "--turns", "--json"); strings.Contains(listed, `"turn"`) {
		t.Errorf("a run with nobody at it raised a turn: %s", listed)
	}
}

// Plugins and daemons are upgraded at different times.
func TestWithTheLastRelease(t *testing.T) {
	for name, downgrade := range map[string]func(*desk){
		"its plugin": func(d *desk) {
			patches := content(d.file("cordis.patch.yml"))
			rig.Start(d.T, d.Command(rig.Released(d.T), "setup", "dsh", "--yes")).Wait()
			d.WriteFile(d.file("cordis.patch.yml"), patches)
			if !strings.Contains(content(d.file("beckon.mjs")), "beckon hook dsh") {
				d.T.Fatal("the released plugin is not installed")
			}
		},
		"its daemon": func(d *desk) {
			d.Stop()
			for _, suffix := range []string{"", "-wal", "-shm"} {
				os.Remove(d.BeckonHome + "/beckon.db" + suffix)
			}
			rig.Start(d.T, d.Command(rig.Released(d.T), "serve"))
			rig.Eventually(d.T, func() error { return d.Command(rig.Released(d.T), "list").Run() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			downgrade(d)
			d.llm.Scene("all", ask(oneQuestion), runs(touch("allowed")), runs(touch("denied")), ask(oneQuestion))
			harness := d.harness.Headless("play all")
			for _, step := range []struct {
				detail, result string
				reply          question.Reply
			}{
				{"", `{"answers":[{"id":"db","selected":["SQLite"]}]}`, question.Reply{Options: []int{1}}},
				{"touch allowed", "", question.Reply{Options: []int{question.Allow}, SawAll: true}},
				{"touch denied", "the user rejected", question.Reply{Options: []int{question.Deny}, Text: "Not there"}},
			} {
				q := d.AwaitOpen(1)[0]
				if _, err := d.Client.Answer(t.Context(), q.ID, step.reply); err != nil || q.Detail != step.detail {
					t.Fatalf("answering %+v: %v", q, err)
				}
				d.wantResultWith(step.result)
				d.AwaitState(q.ID, question.Delivered)
			}
			d.wantFile("allowed", true)
			d.wantFile("denied", false)
			q := d.AwaitOpen(1)[0]
			if heard := d.llm.Heard("Not there"); heard != 1 {
				t.Errorf("the model heard the reason %d times", heard)
			}
			if err := harness.Cmd.Process.Signal(syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			d.wantWithdrawn(q, "agent_gone")
		})
	}
}

func TestHeadlessWithDaemonDown(t *testing.T) {
	d := newDesk(t)
	d.Stop()
	d.llm.Scene("both", ask(oneQuestion), runs(touch("unasked")))
	harness := d.harness.Headless("play both")
	d.wantResultWith("Ask the user in plain prose")
	d.wantResultWith("no approval channel is available")
	d.wantFile("unasked", false)
	if result := harness.Wait(); result.Status != 0 {
		t.Errorf("the Harness ended with status %d", result.Status)
	}
}

func TestKilledHarness(t *testing.T) {
	d := newDesk(t)
	d.llm.Scene("two", ask(twoQuestions))
	harness := d.harness.Headless("play two")
	open := d.AwaitOpen(2)
	d.Run("answer", open[0].ID, "SQLite")
	if err := harness.Cmd.Process.Signal(syscall.SIGKILL); err != nil { // not its children
		t.Fatal(err)
	}
	d.wantWithdrawn(open[1], "agent_gone")
	d.AwaitState(open[0].ID, question.Undelivered)
}

func TestSubagentDoesNotAsk(t *testing.T) {
	d := newDesk(t)
	d.llm.Scene("parent", model.Use("subagent", `{"description":"Child","prompt":"play child","run_in_background":false}`))
	d.llm.Scene("child", ask(oneQuestion))
	harness := d.harness.Headless("play parent")
	if got := d.nextResult(); !strings.HasPrefix(got, "Error") || !strings.Contains(got, "ask") {
		t.Errorf("the subagent received %q", got)
	}
	harness.Wait()
	if asked := d.Questions(); len(asked) > 0 {
		t.Errorf("asked: %+v", asked)
	}
}
