//go:build agents

package web_test

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/chromedp/cdproto/input"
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

func retriesUnderTheSameKey(d *desk) {
	id := d.ask("Colour?", "Red", "Blue")
	p := d.openCutOff()
	want(d, false, "isSecureContext")
	p.loseVerdict.Store(true)
	d.Press(id, "Blue")
	d.AwaitText("article [role=alert]", "may not have arrived")
	d.m.AwaitState(id, question.Answered)

	p.loseVerdict.Store(false)
	d.Press(id, "Blue")
	d.AwaitText(".receipt", "Answered Blue")
	want(d, false, "document.querySelector('article').innerText.includes('not used')")
}

func showsTheWinnerOfARace(d *desk) {
	id := d.approval("make deploy")
	d.openCutOff()
	d.m.Run("answer", id, "Deny")
	d.Press(id, "Allow")
	d.AwaitText("article [role=alert]", "Your answer was not used")
	d.AwaitText(".receipt", "Answered Deny")
}

func startsOverWithAnotherDatabase(d *desk) {
	old := []string{d.ask("One?"), d.ask("Two?"), d.ask("Three?")}
	d.keepPort()
	d.open()
	d.awaitCards(old...)
	d.m.Stop()
	files, _ := filepath.Glob(d.m.BeckonHome + "/beckon.db*") // the pattern is well formed
	for _, file := range files {
		if err := os.Remove(file); err != nil {
			d.t.Fatal(err)
		}
	}
	d.m.Serve()
	d.awaitCards(d.ask("New?"))
}

func signsInByTheFragment(d *desk) {
	id := d.ask("Colour?", "Red")
	bare := d.address().String()
	d.Go(bare + "#q=" + id)
	d.AwaitText("main", "beckon open")
	d.Click("#address", "")
	d.Keys("错\r")
	d.AwaitText("#sign-in-problem", "did not accept")
	browser.Call(d.Page, input.InsertText, input.InsertTextParams{Text: " " + browser.Address(d.m) + " "})
	d.Keys("\r")
	d.awaitCards(id)
	want(d, bare+"#q="+id, "location.href")

	first := browser.Address(d.m)
	second := strings.TrimSpace(d.m.Run("open", "--print", "--rotate"))
	d.AwaitText("#sign-in-problem", "did not accept")
	d.awaitCards()

	for _, address := range []string{second, first} { // an old link signs nobody out
		d.Go("about:blank")
		d.Go(address)
		d.awaitCards(id)
		want(d, bare, "location.href")
	}
	want(d, "", "document.cookie")

	d.Click("#settings-button", "")
	d.Click("#sign-out", "")
	d.AwaitText("main", "beckon open")
	want(d, 0, "localStorage.length")
}

func followsALinkFromChat(d *desk) {
	settled, open := d.ask("Earlier?"), d.approval("make test")
	d.m.Run("answer", settled, "done")
	d.report(question.Report{ID: settled, State: question.Delivered})
	d.open()
	visit := func(id string) {
		d.Go("about:blank")
		d.Go(d.address().String() + "#q=" + id)
	}
	visit(settled)
	d.AwaitText(".receipt", "Delivered done")
	d.awaitCards(settled)
	visit("nosuchid")
	d.AwaitText("#empty", "no such question")
	visit(open)
	d.Press(open, "Allow")
	d.AwaitText(".receipt", "Answered Allow")
	d.report(question.Report{ID: open, State: question.Delivered})
	d.AwaitText(".receipt", "Delivered Allow")
	d.Click("#more", "Go to the inbox")
	d.AwaitText("#empty", "Nothing is waiting")
}

// A browser has six connections for one host, and every link from chat opens a tab.
func sharesOneStreamAmongHiddenTabs(d *desk) {
	id := d.ask("Colour?", "Red")
	d.open()
	var tabs [2]*browser.Page
	for i := range tabs {
		tabs[i] = d.NewTab()
		tabs[i].Go(d.address().String() + "#q=" + id)
		tabs[i].AwaitStatus("live")
	}
	tabs[0].AwaitStatus("resting")
	tabs[1].Press(id, "Red")
	d.m.AwaitState(id, question.Answered)
	tabs[0].Show()
	tabs[0].AwaitState(id, question.Answered)

	tabs[1].AwaitStatus("resting")
	tabs[0].Go("about:blank")
	tabs[1].AwaitStatus("live")
}
