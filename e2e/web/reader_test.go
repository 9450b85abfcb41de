//go:build agents

package web_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/question"
)

func worksByKeyboardAlone(d *desk) {
	several := prompt("Which?", "Python", "Go", "Rust")
	several.MultiSelect = true
	tabbed, numbered := d.ask("Colour?", "Red", "Blue"), d.approval("make")
	ticked := d.raise(question.Ask{Prompts: one(several)})
	d.open()

	d.Keys(strings.Repeat("\t", 7)) // three views, away, settings, and two options
	d.Keys(" ")
	d.wantAnswer(tabbed, question.Answer{Options: []int{1}, Selected: []string{"Blue"}})
	d.AwaitState(tabbed, question.Answered)
	want(d, tabbed, "document.activeElement.dataset.id")

	d.Keys("jjk1")
	d.wantOpen(numbered)
	d.Keys("\r")
	d.wantAnswer(numbered, question.Answer{Options: []int{question.Allow}, Selected: []string{"Allow"}})

	d.Keys("j1 3\rtjk/1\n2\r")
	d.wantAnswer(ticked, question.Answer{Options: []int{0, 2}, Selected: []string{"Python", "Rust"}, Custom: "jk/1\n2"})
	d.AwaitState(ticked, question.Answered)

	d.Keys("/colour")
	d.Await("location.hash === '#history'")
	d.awaitCards(tabbed)
}

func speaksToAScreenReader(d *desk) {
	ids := d.busyMorning()
	d.open()
	d.Click("#settings-button", "")
	controls := []string{"article", "button", "checkbox", "combobox", "heading", "link", "navigation", "switch", "textbox"}
	var tree []string
	for _, node := range browser.Call(d.Page, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{}).Nodes {
		role, name := axText(node.Role), axText(node.Name)
		if node.Ignored || !slices.Contains(controls, role) {
			continue
		}
		if tree = append(tree, role+": "+name); name == "" {
			d.t.Errorf("a %s has no name", role)
		}
	}
	for _, entry := range []string{
		"article: api Which database should orders use?", "heading: Edit charge.go?", "button: SQLite One file and no set-up; a single writer",
		"button: Allow", "checkbox: Rust", "textbox: Reason, if you deny", "switch: Away", "combobox: Language", "button: Settings",
	} {
		if !slices.Contains(tree, entry) {
			d.t.Errorf("the accessibility tree lacks %q:\n%s", entry, strings.Join(tree, "\n"))
		}
	}

	const said = "document.querySelector('[aria-live=polite]').lastChild?.textContent === %s"
	d.ask("Ship it?")
	d.Await(said, "Codex · api asks: Ship it?")
	d.report(question.Report{ID: ids[1], State: question.Expired})
	d.Await(said, "Edit charge.go — Expired")
}

func axText(value *accessibility.Value) (text string) {
	if value != nil {
		_ = json.Unmarshal(value.Value, &text) // what is no string is no name
	}
	return text
}

func notifiesOnRequest(d *desk) {
	d.inject(`globalThis.notices = [];
		globalThis.Notification = class extends Notification {
			constructor(...args) { super(...args); notices.push(this) }
			close() { this.closed = true; super.close() }
		}`)
	d.Permit("notifications")
	d.open()
	d.leave()
	unasked := d.ask("Before?")
	d.awaitCards(unasked)
	want(d, 0, "notices.length")

	d.Click("#settings-button", "")
	d.Click("#notify", "")
	d.Await("document.getElementById('notify').ariaChecked === 'true'")
	id := d.ask("Ship it?")
	d.Await("notices.at(-1).title === 'Codex · api asks' && notices.at(-1).body === 'Ship it?'")
	d.report(question.Report{ID: id, State: question.Withdrawn})
	d.Await("notices.at(-1).closed")
}

func saysWhyItCannotNotify(d *desk) {
	d.Go(d.newProxy().address)
	d.AwaitStatus("live")
	d.Click("#settings-button", "")
	d.Click("#notify", "")
	d.AwaitText("#notify-problem", "HTTPS")
	want(d, "false", "document.getElementById('notify').ariaChecked")
	d.Click("#push", "")
	d.AwaitText("#push-problem", "HTTPS")
}

func canBeInstalled(d *desk) {
	d.Permit("notifications")
	d.open()
	if manifest := browser.Call(d.Page, page.GetAppManifest, page.GetAppManifestParams{}); len(manifest.Errors) > 0 || !strings.Contains(manifest.Data, "standalone") {
		d.t.Errorf("the manifest is %q, with the errors %v", manifest.Data, manifest.Errors)
	}
	for _, fault := range browser.Call(d.Page, page.GetInstallabilityErrors, cdp.Empty{}).InstallabilityErrors {
		if fault.ErrorID != "in-incognito" { // every test has a window like that
			d.t.Errorf("Chromium would not install the page: %s", fault.ErrorID)
		}
	}
	// Chromium enforces trusted types, and takes no pushes in such a window.
	d.Click("#settings-button", "")
	d.Click("#push", "")
	d.AwaitText("#push-problem", "could not subscribe")
	want(d, true, "navigator.serviceWorker.getRegistration().then(Boolean)")
}

func followsTheReadersLanguageAndColours(d *desk) {
	id := d.approval("make")
	browser.Call(d.Page, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: "test", AcceptLanguage: "de,zh-CN,en"})
	d.prefer("dark")
	d.open()
	const isDark = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128"
	want(d, true, isDark)
	want(d, "zh-Hans", "document.documentElement.lang")
	d.Press(id, "允许")
	d.AwaitText(".receipt", "正在发送给智能体")

	d.choose("language", "en")
	d.choose("theme", "light")
	d.AwaitText(".receipt", "On its way to the agent")
	browser.Run(d.Page, chromedp.Reload())
	d.AwaitText("nav", "History")
	want(d, false, isDark)
}

func switchesAway(d *desk) {
	d.open()
	d.m.Run("away")
	d.Await("document.getElementById('away').ariaChecked === 'true'")
	d.Click("#away", "")
	d.Await("document.getElementById('away').ariaChecked === 'false'")
	if d.status().Away {
		d.t.Error("the daemon is still away")
	}
}

func (d *desk) status() (status health.Status) {
	d.t.Helper()
	if err := json.Unmarshal([]byte(d.m.Run("status", "--json")), &status); err != nil {
		d.t.Fatal(err)
	}
	return status
}

// raiseMany raises full asks, all by different agents, and returns the id of the first question.
func (d *desk) raiseMany(asks int) (first string) {
	for a := range asks {
		ask := question.Ask{Agent: question.Agent{Kind: "codex", Session: fmt.Sprint(a)}}
		for q := range question.MaxQuestions {
			ask.Prompts = append(ask.Prompts, prompt(fmt.Sprintf("Question %d.%d?", a, q), "Yes", "No"))
		}
		if id := d.raise(ask); a == 0 {
			first = id
		}
	}
	return first
}

func staysSmallWithThousandsOpen(d *desk) {
	first := d.raiseMany(100)
	d.open()
	want(d, "(3200) Beckon", "document.title")
	want(d, 40, "document.querySelectorAll('article').length")
	want(d, 31, "document.querySelectorAll('#agents li').length")
	d.Press(first, "Yes")
	d.ask("One more?")
	d.AwaitState(first, question.Answered)
	d.AwaitText("#more", "3,160 more")
	d.Click("#more", "")
	d.AwaitText("article:nth-child(81):last-child", "Question 2.16?")
}
