//go:build agents

package web_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// enrolBuilder starts a machine, named builder, that reports to the desk's daemon, through a proxy that can cut it off.
func (d *desk) enrolBuilder() (*desk, *rig.Proxy) {
	d.t.Helper()
	link := rig.NewProxy(d.t)
	link.LeadTo(d.address().Host)
	m := rig.NewMachine(d.t)
	token := strings.TrimSpace(d.m.Run("machine", "add", "builder"))
	m.Configure(fmt.Sprintf("[hub]\nurl = \"http://%s\"\ntoken = %q\nkinds = [\"question\", \"approval\", \"turn\"]\n", link.Addr, token))
	return &desk{t: d.t, m: m.Serve()}, link
}

func coversAHubsMachines(d *desk) {
	here := d.ask("Here?")
	d.open()
	want(d, false, "document.getElementById('filter').checkVisibility()")

	builder, _ := d.enrolBuilder()
	there := builder.approval("make release")
	d.filter("builder")
	d.awaitCards(there)
	want(d, "(2) Beckon", "document.title")
	d.Press(there, "Allow")
	builder.wantAnswer(there, question.Answer{Options: []int{question.Allow}, Selected: []string{"Allow"}})
	builder.report(question.Report{ID: there, State: question.Delivered})
	d.AwaitText(".receipt", "Delivered Allow")

	d.report(question.Report{ID: here, State: question.Withdrawn})
	d.Click("#history-tab", "")
	d.AwaitText("h1", "History")
	d.filter("laptop")
	d.awaitCards(here)
	d.filter("All projects")
	d.awaitCards(here, there)
}

func showsAnAnswerOnItsWay(d *desk) {
	builder, _ := d.enrolBuilder()
	id := builder.approval("make release")
	d.open()
	d.awaitCards(id)
	builder.m.Stop()
	d.AwaitText(browser.Card(id), "builder is not connected")
	d.Press(id, "Allow")
	d.AwaitText(browser.Card(id), "Waiting for builder to confirm")
	pressed := time.Now()
	want(d, "Beckon", "document.title")
	want(d, 0, "document.querySelectorAll('.reply, #agents a').length")

	builder.m.Serve()
	builder.wantAnswer(id, question.Answer{Options: []int{question.Allow}, Selected: []string{"Allow"}})
	d.AwaitText(".receipt", "On its way to the agent")
	d.Press(id, "Details")
	shown := browser.Eval[time.Time](d.Page, "[...document.querySelectorAll('.timeline li')].find(e => e.innerText.includes('Answered')).firstChild.dateTime")
	if shown.After(pressed) {
		d.t.Errorf("the answer is dated %v, but was given before %v", shown, pressed)
	}
}

func showsAnOverruledAnswer(d *desk) {
	builder, link := d.enrolBuilder()
	id := builder.approval("make release")
	d.open()
	d.awaitCards(id)
	link.LeadTo("")
	link.Cut()
	d.Press(id, "Deny")
	d.AwaitText(browser.Card(id), "Waiting for builder to confirm")
	builder.m.Run("answer", id, "Allow")
	builder.report(question.Report{ID: id, State: question.Delivered})
	link.LeadTo(d.address().Host)

	d.AwaitState(id, question.Delivered)
	want(d, "Your answer was not used Deny", "document.querySelector('.outcome').innerText")
	d.AwaitText(".remark", "This came first: Allow")
	want(d, true, `(([red, green]) => +red > +green)(getComputedStyle(document.querySelector('.state')).color.match(/\d+/g))`)
	d.skipAhead()
	d.leave()
	d.awaitCards(id)
}

func handsBackAnOvertakenPrompt(d *desk) {
	builder, link := d.enrolBuilder()
	id := builder.turn("one", question.Finished("The tests pass."))
	d.open()
	d.Write(id, "now open a pull request")
	link.LeadTo("")
	link.Cut()
	d.Press(id, "Send")
	d.AwaitText(browser.Card(id), "Waiting for builder to confirm")
	builder.report(question.Report{ID: id, State: question.Withdrawn})
	link.LeadTo(d.address().Host)

	d.AwaitState(id, question.Withdrawn)
	d.skipAhead()
	d.leave()
	d.AwaitText(browser.Card(id)+" :is(.unsent, .overruled)", "now open a pull request")
}

func showsEachMachinesPresence(d *desk) {
	builder, _ := d.enrolBuilder()
	d.open()
	builder.m.Run("away")
	d.AwaitText("#presence", "builder away")
	want(d, "false", "document.getElementById('away').ariaChecked")
	builder.m.Stop()
	d.AwaitText("#presence", "builder not connected")
	d.m.Run("away", "2h")
	d.AwaitText("#presence", "Away until")
	want(d, "true", "document.getElementById('away').ariaChecked")
}

func countsInputAsPresence(d *desk) {
	d.m.Stop()
	d.m.Configure("[notify]\nidle = \"1s\"\n")
	d.m.Serve()
	d.open()
	awaitPresence := func(want, keys string) {
		rig.Eventually(d.t, func() error {
			if d.Keys(keys); d.status().State != want {
				return fmt.Errorf("the person is not %s", want)
			}
			return nil
		})
	}
	d.Keys("j")
	awaitPresence("idle", "") // an open page is no input
	awaitPresence("here", "j")
}
