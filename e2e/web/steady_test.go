//go:build agents

package web_test

import (
	"github.com/chromedp/chromedp"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/question"
)

func allowOf(id string) string { return browser.Card(id) + " .primary" }

func movesNothingUnderAFinger(d *desk) {
	above := []string{d.approval("make one"), d.ask("Which?", "A", "B"), d.ask("Name?")}
	aimed := d.approval("make test")
	d.phone(390)
	d.open()
	finger := d.Find(allowOf(aimed), "Allow")
	layout := "[document.querySelector(%s).getBoundingClientRect().top, scrollY]"
	before := browser.Eval[[]float64](d.Page, layout, allowOf(aimed))

	newcomer := d.approval("rm -rf ~")
	d.m.Run("answer", above[0], "Deny")
	d.report(question.Report{ID: above[1], State: question.Withdrawn}, question.Report{ID: above[2], State: question.Elsewhere})
	d.AwaitState(above[2], question.Elsewhere)
	d.awaitCards(append(above, aimed, newcomer)...)
	want(d, before, layout, allowOf(aimed))

	browser.Run(d.Page, chromedp.TapXY(finger.X, finger.Y))
	d.wantAnswer(aimed, question.Answer{Options: []int{question.Allow}, Selected: []string{"Allow"}})
	d.wantOpen(newcomer)
}

func ignoresAPressOnWhatJustMoved(d *desk) {
	const notice = 1000
	first, second := d.approval("make one"), d.approval("rm -rf ~")
	d.holdTimers(notice)
	d.open()
	d.do("fireHeldTimers()")
	finger := d.Find(allowOf(first), "Allow")
	d.report(question.Report{ID: first, State: question.Withdrawn})
	d.Click("#clear", "Clear settled")
	d.awaitCards(second)
	want(d, true, "document.elementFromPoint(%s, %s).matches(%s)", finger.X, finger.Y, allowOf(second))

	d.ClickAt(finger)
	d.wantOpen(second)
	d.do("fireHeldTimers()")
	d.ClickAt(finger)
	d.wantAnswer(second, question.Answer{Options: []int{question.Allow}, Selected: []string{"Allow"}})
}

func tidiesOnlyWhenNobodyIsThere(d *desk) {
	done, astray, open := d.ask("Done?"), d.ask("Astray?"), d.approval("make")
	d.open()
	d.m.Run("answer", astray, "yes")
	d.report(question.Report{ID: astray, State: question.Undelivered}, question.Report{ID: done, State: question.Withdrawn})
	d.AwaitState(done, question.Withdrawn)
	d.skipAhead()

	d.do("dispatchEvent(new Event('blur'))") // the focus is still here
	want(d, 3, "document.querySelectorAll('article').length")
	d.leave()
	d.awaitCards(astray, open)
}
