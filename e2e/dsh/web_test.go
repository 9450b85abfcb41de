//go:build agents

package dsh_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

const postgres = `{"answers":[{"id":"db","selected":["Postgres"]}]}`

// page is a desk whose Harness shows its own cards too.
type page struct {
	*desk
	web *rig.HarnessWeb
}

func openPage(d *desk) *page {
	d.llm.Scene("one", ask(oneQuestion))
	return &page{d, d.harness.Web()}
}

// play starts a session, and returns its card on the Harness's page.
func (p *page) play(scene, kind string) rig.HarnessFrame {
	p.T.Helper()
	return p.web.AwaitFrame(p.web.Prompt("play "+scene), kind+"/requested")
}

func (p *page) wantElsewhere(q question.Question, want *question.Answer) {
	p.T.Helper()
	if diff := cmp.Diff(want, p.AwaitState(q.ID, question.Elsewhere).Answer); diff != "" {
		p.T.Errorf("the answer given on the page (-want +got):\n%s", diff)
	}
}

func TestWebQuestions(t *testing.T) {
	p := openPage(newDesk(t))

	t.Log("Beckon wins, and the page's card closes")
	card := p.play("one", "question")
	q := p.AwaitOpen(1)[0]
	if !q.OnScreen || q.Agent.Session != card.Payload.SessionID || q.Agent.Title == "" {
		t.Errorf("the question is %+v", q)
	}
	p.Run("answer", q.ID, "DuckDB, please")
	p.wantResult(`{"answers":[{"id":"db","selected":[],"custom":"DuckDB, please"}]}`)
	p.AwaitState(q.ID, question.Delivered)
	p.web.AwaitFrame(card.Payload.SessionID, "question/resolved")
	if p.web.Answer(card, postgres) {
		t.Error("the page took a second answer")
	}

	t.Log("the page wins, over half an answer in Beckon")
	p.llm.Scene("two", ask(twoQuestions))
	card = p.play("two", "question")
	open := p.AwaitOpen(2)
	p.Run("answer", open[0].ID, "SQLite")
	both := `{"answers":[{"id":"db","selected":["Postgres"]},{"id":"checks","selected":["Lint","E2E"],"custom":"and fuzz"}]}`
	p.web.Answer(card, both)
	p.wantResult(both)
	p.wantElsewhere(open[0], &question.Answer{Options: []int{0}, Selected: []string{"Postgres"}, By: "dsh"})
	p.wantElsewhere(open[1], &question.Answer{Options: []int{0, 2}, Selected: []string{"Lint", "E2E"}, Custom: "and fuzz", By: "dsh"})

	t.Log("the page's card is dismissed")
	card = p.play("one", "question")
	q = p.AwaitOpen(1)[0]
	p.web.Dismiss(card)
	p.wantResultWith("the user cancelled")
	p.wantElsewhere(q, nil)

	t.Log("arguments that the stock tool refuses are still asked")
	p.llm.Scene("sloppy", ask(`{"questions":[{"question":"Ship?","options":["Yes","No"]}]}`))
	p.web.Prompt("play sloppy")
	p.Run("answer", p.AwaitOpen(1)[0].ID, "yes")
	p.wantResult(`{"answers":[{"id":"q1","selected":["Yes"]}]}`)

	t.Log("an answer that the Harness shortens is not called delivered")
	p.play("one", "question")
	q = p.AwaitOpen(1)[0]
	p.Run("answer", q.ID, "--text", strings.Repeat("a", 30_000)+" keep the backup "+strings.Repeat("z", 30_000))
	if strings.Contains(p.nextResult(), "keep the backup") {
		t.Fatal("the Harness passes on a long answer whole")
	}
	if note := p.AwaitState(q.ID, question.Unconfirmed).Note; note.Code != "changed" {
		t.Errorf("the note is %+v", note)
	}

	t.Log("both answer at once, and the receipt names the one that the model got")
	for range 8 {
		card = p.play("one", "question")
		q = p.AwaitOpen(1)[0]
		tapped := make(chan struct{})
		go func() {
			defer close(tapped)
			_, _ = p.Client.Answer(t.Context(), q.ID, question.Reply{Options: []int{1}}) // refused, if it loses
		}()
		pageWon := p.web.Answer(card, postgres)
		<-tapped
		if pageWon {
			p.wantResult(postgres)
			p.wantElsewhere(q, &question.Answer{Options: []int{0}, Selected: []string{"Postgres"}, By: "dsh"})
		} else {
			p.wantResult(`{"answers":[{"id":"db","selected":["SQLite"]}]}`)
			p.AwaitState(q.ID, question.Delivered)
		}
	}

	t.Log("the turn is cancelled")
	card = p.play("one", "question")
	q = p.AwaitOpen(1)[0]
	p.web.Call("session.cancel", map[string]string{"sessionId": card.Payload.SessionID})
	p.wantWithdrawn(q, "cancelled")

	t.Log("the Harness is stopped, which disposes of its agents")
	p.play("one", "question")
	q = p.AwaitOpen(1)[0]
	if err := p.web.Cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	p.wantWithdrawn(q, "cancelled")
	p.web.Wait()
}

func TestWebApprovals(t *testing.T) {
	p := openPage(newDesk(t))

	t.Log("Beckon allows, and the page's card closes")
	p.llm.Scene("first", runs(touch("first")))
	card := p.play("first", "approval")
	q := p.AwaitOpen(1)[0]
	if !q.OnScreen || q.Detail != "touch first" {
		t.Errorf("the approval is %+v", q)
	}
	p.Run("answer", q.ID, "Allow")
	p.nextResult()
	p.wantFile("first", true)
	p.AwaitState(q.ID, question.Delivered)
	if p.web.Decide(card, "rejected") {
		t.Error("the page took a second decision")
	}

	t.Log("the page rejects a write, whose path and content Beckon showed")
	p.llm.Scene("write", model.Use("write", map[string]string{
		"file_path": p.Project + "/second", "content": "one\ntwo", "sandbox_permissions": "danger-full-access", "justification": "Why not",
	}))
	card = p.play("write", "approval")
	q = p.AwaitOpen(1)[0]
	if want := "content:\n  one\n  two\nfile_path: " + p.Project + "/second\njustification: Why not\nsandbox_permissions: danger-full-access"; q.Detail != want {
		t.Errorf("the detail is %q, want %q", q.Detail, want)
	}
	p.web.Decide(card, "rejected")
	p.wantResultWith("the user rejected")
	p.wantElsewhere(q, &question.Answer{Options: []int{question.Deny}, Selected: []string{"Deny"}, By: "dsh"})
	p.wantFile("second", false)

	t.Log("with the daemon down, the page's cards work")
	p.Stop()
	p.llm.Scene("third", runs(touch("third")))
	p.web.Decide(p.play("third", "approval"), "allowed-once")
	p.nextResult()
	p.wantFile("third", true)
	p.web.Answer(p.play("one", "question"), postgres)
	p.wantResult(postgres)

	t.Log("the turn is cancelled")
	p.Serve()
	p.llm.Scene("fourth", runs(touch("fourth")))
	card = p.play("fourth", "approval")
	q = p.AwaitOpen(1)[0]
	p.web.Call("session.cancel", map[string]string{"sessionId": card.Payload.SessionID})
	p.wantWithdrawn(q, "cancelled")
	p.wantFile("fourth", false)

	t.Log("the plugin is removed under a question, which stays on the page")
	card = p.play("one", "question")
	q = p.AwaitOpen(1)[0]
	p.Run("setup", "dsh", "--remove", "--yes")
	p.wantWithdrawn(q, "cancelled")
	p.web.Answer(card, postgres)
	p.wantResult(postgres)
}

func TestWebPlans(t *testing.T) {
	p := openPage(newDesk(t))
	const plan = "# Add storage\n\n1. Write it\n2. Test it"
	review := model.Use("exit_plan_mode", map[string]string{"plan": plan})
	p.llm.Scene("plan", review, review, review, review)
	session := p.web.Create()
	p.web.Call("commands/execute", map[string]any{"args": map[string]any{"agentId": session, "line": "/plan", "images": []any{}}})
	p.web.Say(session, "play plan")

	t.Log("Beckon keeps planning, with feedback")
	card := p.web.AwaitFrame(session, "question/requested")
	q := p.AwaitOpen(1)[0]
	if q.Kind != question.KindPlan || q.Detail != plan || !q.OnScreen {
		t.Errorf("the plan is %+v", q)
	}
	p.Run("answer", q.ID, "--option", "2", "--text", "Add a migration")
	p.wantResultWith("their feedback: Add a migration")
	p.AwaitState(q.ID, question.Delivered)
	if p.web.Answer(card, `{"answers":[{"id":"plan-review","selected":["Approve"]}]}`) {
		t.Error("the page took a second answer")
	}

	t.Log("the page keeps planning")
	card = p.web.AwaitFrame(session, "question/requested")
	q = p.AwaitOpen(1)[0]
	p.web.Answer(card, `{"answers":[{"id":"plan-review","selected":[],"custom":"Shorter"}]}`)
	p.wantResultWith("their feedback: Shorter")
	p.wantElsewhere(q, &question.Answer{Options: []int{question.Deny}, Selected: []string{"Keep planning"}, Custom: "Shorter", By: "dsh"})

	t.Log("Beckon approves, and the session leaves plan mode")
	q = p.AwaitOpen(1)[0]
	p.Run("answer", q.ID, "Approve")
	p.wantResultWith("Plan approved")
	p.AwaitState(q.ID, question.Delivered)
	p.wantResultWith("only available in plan mode")
}

func TestWebWithBeckonUninstalled(t *testing.T) {
	d := newDesk(t)
	patches := d.file("cordis.patch.yml")
	d.WriteFile(patches, strings.ReplaceAll(content(patches), rig.Binary(), patches+"/beckon")) // spawn throws on this
	p := openPage(d)
	p.llm.Scene("both", ask(oneQuestion), runs(touch("made")))
	card := p.play("both", "question")
	p.web.Answer(card, postgres)
	p.wantResult(postgres)
	p.web.Decide(p.web.AwaitFrame(card.Payload.SessionID, "approval/requested"), "allowed-once")
	p.nextResult()
	p.wantFile("made", true)
}
