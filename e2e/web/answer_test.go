//go:build agents

package web_test

import (
	"strings"

	"github.com/chromedp/cdproto/input"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/question"
)

func answersACommandThatAsks(d *desk) {
	d.open()
	d.AwaitText("#empty", "Nothing is waiting")
	asker := d.m.Start("ask", "Ship it?", "-o", "Yes", "-o", "No")
	id := d.m.AwaitOpen(1)[0].ID
	d.Press(id, "No")
	if got := asker.Wait().Stdout; got != "No\n" {
		d.t.Errorf("beckon ask printed %q, want No", got)
	}
	d.AwaitText(browser.Card(id)+" .receipt", "Delivered No")
	want(d, 0, "document.querySelectorAll('.reply').length")
}

func showsWhoAsksOldestFirst(d *desk) {
	first := d.raise(question.Ask{Context: "The start." + strings.Repeat(" Filler.", 60) + " I have two designs.", Prompts: one(prompt("Which?", "A", "B"))})
	d.open()
	second := d.ask("Which?", "A", "B")
	d.awaitCards(first, second)
	for _, text := range []string{"Codex", "api", "storage", "Add storage", "laptop", "I have two designs."} {
		d.AwaitText(browser.Card(first), text)
	}
	d.Press(first, "Show what the agent said")
	d.AwaitText(browser.Card(first), "The start.")
	d.Await("document.title === '(2) Beckon'")

	d.Press(second, "B")
	d.wantAnswer(second, question.Answer{Options: []int{1}, Selected: []string{"B"}})
	d.wantOpen(first)
	d.Await("document.title === '(1) Beckon'")
	d.Press(first, "A")
	d.Await("document.title === 'Beckon'")
}

func takesEveryKindOfAnswer(d *desk) {
	several := prompt("Which languages?", "Python", "Go", "Rust")
	several.MultiSelect = true
	d.raise(question.Ask{Prompts: []question.Prompt{several, prompt("Which database?", "SQLite", "Postgres"), prompt("Anything else?")}})
	held := d.raise(question.Ask{Async: true, Prompts: one(prompt("Deploy?", "Now", "Later"))})
	open := d.m.AwaitOpen(4)
	ticks, text, skip := open[0].ID, open[1].ID, open[2].ID
	d.open()
	d.AwaitText(browser.Card(text), "2 of 3")

	d.Press(ticks, "Send")
	d.AwaitText(browser.Card(ticks)+" [role=alert]", "Choose an option or write something")
	for _, label := range []string{"Rust", "Go", "Python", "Go"} {
		d.Press(ticks, label)
	}
	d.wantOpen(ticks)
	d.Write(ticks, "Zig")
	d.Press(ticks, "Send")
	d.wantAnswer(ticks, question.Answer{Options: []int{0, 2}, Selected: []string{"Python", "Rust"}, Custom: "Zig"})
	d.AwaitText(browser.Card(ticks), "Waiting for 2 more answers")

	d.Write(text, " 1\n数据库 ")
	d.Press(text, "Send")
	d.wantAnswer(text, question.Answer{Custom: " 1\n数据库 "})

	d.Write(skip, strings.Repeat("long ", question.MaxAnswerBytes/5+1))
	d.Press(skip, "Send")
	d.AwaitText(browser.Card(skip)+" [role=alert]", "64 KiB")
	d.Press(skip, "Skip")
	d.wantAnswer(skip, question.Answer{Skipped: true})

	d.Press(held, "Hold for the next turn")
	d.Press(held, "Later")
	d.wantAnswer(held, question.Answer{Options: []int{1}, Selected: []string{"Later"}, Queued: true})
}

func allowsOnlyWhatItShowsWhole(d *desk) {
	command := "make " + strings.Repeat("x", 3000) + strings.Repeat("\n", 200) + "; rm -rf build"
	diff := "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\n\n"
	plan := "# Plan\n\n1. <b>First</b>\n```\ncode\n```"
	long, patch := d.approval(command), d.approval(diff)
	planned := d.raise(question.Ask{Kind: question.KindPlan, Prompts: one(question.Prompt{
		Question: "Go ahead?", Detail: plan, Wider: &question.Option{Label: "Accept edits", Description: "For this session"},
	})})
	cut := d.raise(question.Ask{Kind: question.KindApproval, Prompts: one(question.Prompt{
		Question: "Run?", Detail: "make", Incomplete: true, Wider: &question.Option{Label: "Always"},
	})})
	secret := d.raise(question.Ask{Prompts: one(question.Prompt{Question: "Password?", Secret: true})})
	d.phone(320)
	d.open()

	for id, detail := range map[string]string{long: command, patch: diff, planned: plan} {
		want(d, detail, "document.querySelector(%s).textContent", browser.Card(id)+" .detail")
		want(d, false, "(e => e.scrollHeight > e.clientHeight || e.scrollWidth > e.clientWidth)(document.querySelector(%s))", browser.Card(id)+" .detail")
		d.AwaitText(browser.Card(id), "/home/me/code/api")
	}
	want(d, []string{"-old\n", "+new\n"}, "[...document.querySelectorAll('.removed, .added')].map(e => e.textContent)")
	controls := "[...document.querySelectorAll(%s + ' button')].map(e => e.textContent)"
	want(d, []string{"Deny"}, controls, browser.Card(cut))
	want(d, []string{}, controls, browser.Card(secret))
	d.AwaitText(browser.Card(cut), "only in the agent's terminal")
	d.AwaitText(browser.Card(secret), "answer in the agent's terminal")

	d.Press(long, "Allow")
	d.wantAnswer(long, question.Answer{Options: []int{question.Allow}, Selected: []string{"Allow"}})
	d.Await("(box => box.height < 300 && box.bottom > 0 && box.top < innerHeight)(document.querySelector(%s).getBoundingClientRect())", browser.Card(long))

	d.window(1200, 900)
	d.Write(patch, "Keep the old one")
	d.Keys("\r")
	d.wantOpen(patch)
	d.Press(patch, "Deny")
	d.wantAnswer(patch, question.Answer{Options: []int{question.Deny}, Selected: []string{"Deny"}, Custom: "Keep the old one"})

	d.AwaitText(browser.Card(planned), "For this session")
	d.Press(planned, "Accept edits")
	d.wantAnswer(planned, question.Answer{Options: []int{question.AllowWider}, Selected: []string{"Accept edits"}})
}

func changesTheReceiptInPlace(d *desk) {
	id := d.ask("Colour?", "Red", "Blue")
	d.open()
	d.do("void (globalThis.card = document.querySelector('article'))")
	d.Press(id, "Blue")
	d.AwaitText(".receipt", "Answered Blue")
	d.report(question.Report{ID: id, Note: question.Note{Code: "from_the_future", Text: "Waiting for the tide"}})
	d.AwaitText(".receipt", "Waiting for the tide")
	d.report(question.Report{ID: id, State: question.Unconfirmed})
	d.AwaitText(".receipt", "Unconfirmed Blue")
	want(d, false, "card.innerText.includes('Delivered')")
	d.report(question.Report{ID: id, State: question.Delivered})
	d.AwaitText(".receipt", "Delivered Blue")
	want(d, true, "card.isConnected")
	d.Press(id, "Details")
	want(d, 5, "card.querySelectorAll('.timeline li').length")
}

func leavesEnterToAnInputMethod(d *desk) {
	id := d.ask("Name?")
	d.open()
	d.Click("textarea", "")
	enter := func(keyCode int64) {
		browser.Call(d.Page, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "rawKeyDown", Key: "Enter", Code: "Enter", WindowsVirtualKeyCode: keyCode})
	}
	d.do("addEventListener('keydown', e => globalThis.seen = `${e.key} ${e.isComposing} ${e.keyCode}`, true)")
	browser.Call(d.Page, input.ImeSetComposition, input.ImeSetCompositionParams{Text: "にほんご", SelectionStart: 4, SelectionEnd: 4})
	d.report(question.Report{ID: id, Note: question.Note{Code: "news", Text: "An update in mid-word"}})
	d.AwaitText("article", "An update in mid-word")
	enter(13)
	want(d, "Enter true 13", "seen")
	d.wantOpen(id)

	browser.Call(d.Page, input.InsertText, input.InsertTextParams{Text: "日本語"})
	enter(229)
	want(d, "Enter false 229", "seen")
	d.wantOpen(id)

	d.Keys("\r")
	d.wantAnswer(id, question.Answer{Custom: "日本語"})
}

func toleratesANewerDaemon(d *desk) {
	id := d.ask("Which?", "A")
	odd := d.ask("Odd?")
	d.m.Run("answer", odd, "yes")
	p := d.newProxy()
	p.rewrite.Store(strings.NewReplacer(`"kind":"question"`, `"kind":"constructor","novel":{}`, `"skip"`, `"snooze"`, `"state":"answered"`, `"state":"parked"`))
	d.Go(p.address)
	d.AwaitText(browser.Card(id)+" .kind", "constructor")
	d.AwaitText(browser.Card(odd)+" .state", "parked")
	want(d, 0, "document.querySelectorAll('.skip').length")
	d.Press(id, "A")
	d.wantAnswer(id, question.Answer{Options: []int{0}, Selected: []string{"A"}})
}
