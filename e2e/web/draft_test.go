//go:build agents

package web_test

import (
	"github.com/chromedp/chromedp"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/question"
)

func keepsADraft(d *desk) {
	several := prompt("Which?", "Python", "Go")
	several.MultiSelect = true
	id := d.raise(question.Ask{Prompts: one(several)})
	d.keepPort()
	d.open()
	d.Press(id, "Go")
	d.Write(id, "half")

	other := d.ask("Another?")
	d.awaitCards(id, other)
	d.Keys(" an")

	d.m.Daemon.Kill()
	d.AwaitText("#connection[role=alert]", "Connection lost")
	d.Await("document.title === '(2) Offline · Beckon'")
	d.Keys(" answer\r")
	d.AwaitText(browser.Card(id)+" [role=alert]", "may not have arrived")

	d.m.Serve()
	d.m.Run("answer", other, "meanwhile")
	d.AwaitText(browser.Card(other), "meanwhile")
	want(d, "", "document.getElementById('connection').textContent")
	d.wantOpen(id)

	browser.Run(d.Page, chromedp.Reload())
	d.Press(id, "Send")
	d.wantAnswer(id, question.Answer{Options: []int{1}, Selected: []string{"Go"}, Custom: "half an answer"})
}

func handsBackADraftThatCameTooLate(d *desk) {
	id := d.ask("Name?")
	d.open()
	d.Write(id, "a long thought")
	d.report(question.Report{ID: id, State: question.Withdrawn})
	d.AwaitText(browser.Card(id), "it was not sent:\na long thought")
}

func keepsADraftWhileClosed(d *desk) {
	id, sent := d.ask("Name?"), d.ask("Colour?", "Red", "Blue")
	d.open()
	d.Write(sent, "green")
	d.Press(sent, "Send")
	d.AwaitState(sent, question.Answered)
	d.Write(id, "a long thought")
	d.Go("about:blank")
	d.report(question.Report{ID: id, State: question.Withdrawn}, question.Report{ID: sent, State: question.Delivered})

	d.open()
	d.awaitCards(id)
	d.AwaitText(".unsent", "a long thought")
	d.Press(id, "Discard")
	d.awaitCards()
	want(d, 1, "localStorage.length") // the token
}

func keepsADraftThroughHistory(d *desk) {
	id, other := d.ask("Name?"), d.ask("Other?")
	d.open()
	d.Write(id, "a long thought")
	d.Click("#history-tab", "")
	d.report(question.Report{ID: id, State: question.Withdrawn})
	d.AwaitState(id, question.Withdrawn)
	d.Click("#inbox-tab", "")
	d.awaitCards(id, other)

	d.report(question.Report{ID: other, State: question.Withdrawn})
	d.Click("#clear", "Clear settled")
	d.awaitCards(id)
	d.AwaitText(".unsent", "a long thought")
}

func keepsADraftBesideASecondTab(d *desk) {
	id := d.ask("Name?")
	d.open()
	d.Write(id, "a long thought")
	d.report(question.Report{ID: id, State: question.Withdrawn})
	d.AwaitText(".unsent", "a long thought")

	second := d.NewTab()
	second.Go(d.address().String())
	second.AwaitText(".unsent", "a long thought")
	d.Show()
	browser.Run(d.Page, chromedp.Reload())
	d.AwaitText(".unsent", "a long thought")
}

func sharesADraftBetweenTabs(d *desk) {
	several := prompt("Which?", "Python", "Go")
	several.MultiSelect = true
	id := d.raise(question.Ask{Prompts: one(several)})
	d.open()
	second := d.NewTab()
	second.Go(d.address().String())
	second.Write(id, "and Zig")

	d.Show()
	d.Await("document.querySelector('textarea').value === 'and Zig'")
	d.Press(id, "Go")
	d.Press(id, "Send")
	d.wantAnswer(id, question.Answer{Options: []int{1}, Selected: []string{"Go"}, Custom: "and Zig"})
}
