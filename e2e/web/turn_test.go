//go:build agents

package web_test

import (
	"encoding/json"
	"strings"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func (d *desk) turn(session string, p question.Prompt) string {
	d.t.Helper()
	return d.raise(question.Ask{Kind: question.KindTurn, Agent: question.Agent{Kind: "claude", Session: session, Dir: "/home/me/code/api"}, Prompts: one(p)})
}

func continuesATurn(d *desk) {
	finished := d.turn("one", question.Finished("## Summary\n"+strings.Repeat("- One more change\n", 100)+"\nShould I drop 0042 or renumber it?"))
	failed, dismissed := d.turn("two", question.FailedWith("API Error: 529 Overloaded")), d.turn("three", question.Finished("Done."))
	d.open()
	asked := d.ask("Which?", "A")
	d.awaitCards(asked, finished, failed, dismissed)
	d.AwaitText("h1", "1 waiting · 3 stopped")
	want(d, "(1) Beckon", "document.title")

	d.AwaitText(browser.Card(finished)+" .message", "Should I drop 0042")
	d.Press(finished, "Show the whole message")
	d.AwaitText(browser.Card(finished)+" [role=heading]", "Summary")
	d.Write(finished, "1")
	d.Keys("\r")
	d.wantAnswer(finished, question.Answer{Custom: "1"})
	d.report(question.Report{ID: finished, State: question.Delivered})
	d.AwaitText(browser.Card(finished)+" .receipt", "Delivered 1")

	d.AwaitText(browser.Card(failed), "529 Overloaded")
	d.Press(failed, "Continue")
	d.wantAnswer(failed, question.Answer{Options: []int{0}, Selected: []string{"Continue"}})
	d.Press(dismissed, "Dismiss")
	d.AwaitState(dismissed, question.Withdrawn)

	d.Click("#history-tab", "")
	d.AwaitText("h1", "History")
	d.Await("document.querySelectorAll('article').length === 2")
	d.AwaitText(browser.Card(finished), "Finished: Should I drop 0042")
}

func handsBackThePromptOfAnErasedTurn(d *desk) {
	id := d.turn("one", question.Finished("The tests pass."))
	d.open()
	d.Write(id, "now open a pull request")
	d.report(question.Report{ID: id, State: question.Withdrawn})
	d.AwaitText(".unsent", "now open a pull request")

	d.Go("about:blank")
	d.open()
	d.AwaitText(".unsent", "now open a pull request")
	d.AwaitText(".project", "api")
	want(d, false, "(document.body.textContent + JSON.stringify(localStorage)).includes('tests pass')")
}

func announcesWhatItCannotAnswer(d *desk) {
	agent := question.Agent{Kind: "codex", Session: "one", Dir: "/home/me/code/api", Place: "work:2.0"}
	id := d.raise(question.Ask{Kind: question.KindApproval, Announce: true, Agent: agent, Prompts: one(question.Prompt{Question: "Codex waits for an approval"})})
	d.open()
	d.AwaitText(browser.Card(id)+" .notice", "Its terminal is work:2.0")
	want(d, 1, "document.querySelectorAll('article :is(button, textarea, .notice)').length")
	d.report(question.Report{ID: id, State: question.Elsewhere})
	d.AwaitText(".receipt", "Settled elsewhere")
}

func offersEveryWiderPermission(d *desk) {
	id := d.raise(question.Ask{Kind: question.KindApproval, Prompts: one(question.Prompt{
		Question: "Run this command?", Detail: "node check.js", Wider: &question.Option{Label: "Allow this command for good", Description: "Bash(node check.js)"},
		MoreWider: []question.Option{{Label: "Allow node for this session", Description: "Bash(node *)"}},
	})})
	d.open()
	d.AwaitText(".option", "Bash(node *)")
	d.Keys("j4\r")
	d.wantAnswer(id, question.Answer{Options: []int{3}, Selected: []string{"Allow node for this session"}})
}

// run connects an agent through `beckon plugin`, and returns the function that sends a line about it.
func (d *desk) run(agent question.Agent) (say func(line map[string]any)) {
	d.t.Helper()
	cmd := d.m.Command(rig.Binary(), "plugin")
	stdin, err := cmd.StdinPipe()
	if err != nil {
		d.t.Fatal(err)
	}
	rig.Start(d.t, cmd)
	say = func(line map[string]any) {
		d.t.Helper()
		line["agent"] = agent
		if err := json.NewEncoder(stdin).Encode(line); err != nil {
			d.t.Fatal(err)
		}
	}
	say(map[string]any{"type": "agent", "state": "working"})
	return say
}

func listsTheAgents(d *desk) {
	d.open()
	d.Click("#agents-tab", "")
	d.AwaitText("#empty", "No agent is running")
	const rows = "[...document.querySelectorAll('#roster li')].map(row => row.querySelector('code').innerText + ' ' + row.querySelector('.status').innerText).join() === %s"

	one, twin := question.Agent{Kind: "claude", Session: "一", Dir: d.m.Project}, question.Agent{Kind: "claude", Session: "two", Dir: d.m.Project}
	first := d.run(one)
	d.Await(rows, one.ID()+" Working")
	second := d.run(twin)
	second(map[string]any{"type": "turn", "key": "k", "error": "Overloaded"})
	d.Await(rows, twin.ID()+" Failed,"+one.ID()+" Working")
	d.AwaitText("#roster", "Failed: Overloaded")
	second(map[string]any{"type": "agent", "state": "gone"})
	first(map[string]any{"type": "ask", "key": "k", "kind": "approval", "questions": []any{map[string]string{"header": "Bash", "question": "Run?", "detail": "make test"}}})
	d.Await(rows, one.ID()+" Waiting")

	builder, _ := d.enrolBuilder()
	remote := question.Agent{Kind: "codex", Session: "three", Dir: builder.m.Project}
	builder.run(remote)
	d.Await(rows, one.ID()+" Waiting,"+remote.ID()+" Working")
	d.AwaitText("#roster", "builder")

	d.Click("#roster a", "")
	d.AwaitText("article .detail", "make test")
	d.AwaitText("article .about", one.ID())
}
