//go:build agents

package web_test

import (
	"fmt"
	"strings"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func coversAHubsMachines(d *desk) {
	here := d.ask("Here?")
	d.open()
	want(d, false, "document.getElementById('machine').checkVisibility()")

	builder := &desk{t: d.t, m: rig.NewMachine(d.t)}
	token := strings.TrimSpace(d.m.Run("machine", "add", "builder"))
	builder.m.Configure(fmt.Sprintf("[hub]\nurl = \"http://%s\"\ntoken = %q\n", d.address().Host, token))
	builder.m.Serve()
	there := builder.approval("make release")
	d.AwaitText("#machine", "builder")
	d.choose("machine", "builder")
	d.awaitCards(there)
	want(d, "(2) Beckon", "document.title")

	builder.m.Stop()
	d.AwaitText(browser.Card(there), "builder is not connected")
	d.Press(there, "Allow")
	d.AwaitText(browser.Card(there), "Waiting for builder to confirm")
	want(d, 0, "document.querySelectorAll('.reply, .receipt').length")
	builder.m.Serve()
	builder.wantAnswer(there, question.Answer{Options: []int{question.Allow}, Selected: []string{"Allow"}})
	d.AwaitText(".receipt", "Answered Allow")

	d.report(question.Report{ID: here, State: question.Withdrawn})
	d.Click("#history-tab", "")
	d.AwaitText("h1", "History")
	d.choose("machine", "laptop")
	d.awaitCards(here)
	d.choose("machine", "")
	d.awaitCards(there, here)
}
