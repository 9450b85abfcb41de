//go:build agents

// Package web_test uses the web inbox in Chromium, against the real daemon.
package web_test

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestMain(m *testing.M) { rig.Main(m) }

// TestPage runs every scenario in one Chromium, each with its own daemon and storage.
func TestPage(t *testing.T) {
	chromium := browser.Start(t)
	for _, scenario := range []func(*desk){
		answersACommandThatAsks, showsWhoAsksOldestFirst, takesEveryKindOfAnswer, allowsOnlyWhatItShowsWhole,
		changesTheReceiptInPlace, leavesEnterToAnInputMethod, keepsHostileTextAsText, toleratesANewerDaemon,
		movesNothingUnderAFinger, ignoresAPressOnWhatJustMoved, tidiesOnlyWhenNobodyIsThere,
		keepsADraft, handsBackADraftThatCameTooLate, retriesUnderTheSameKey, showsTheWinnerOfARace,
		startsOverWithAnotherDatabase, signsInByTheFragment, followsALinkFromChat, sharesOneStreamAmongHiddenTabs,
		worksByKeyboardAlone, speaksToAScreenReader, notifiesOnRequest, saysWhyItCannotNotify,
		followsTheReadersLanguageAndColours, switchesAway, searchesTheHistory, coversAHubsMachines, staysSmallWithThousandsOpen,
		fitsADeskAndAPhone, showsAgentsAtEverySize, canBeInstalled,

		followsTheTableOfCases, spellsOutWhatACommandHides, drawsAPlanAndHidesNothing, drawsAllOfALongDiff,
		readsANumberOfTwoDigits, selectsByAPrintedNumber, dropsNoTypedText, startsALineWithEnterOnAPhone,
		keepsADraftWhileClosed, keepsADraftThroughHistory, keepsADraftBesideASecondTab, sharesADraftBetweenTabs,
		filtersByProject, givesReceiptsPlacesOfTheirOwn, ordersTheHistoryBySettling, searchesAllOfAQuestion, saysThatItLoadsMore,
		saysThatItSends, signsOutOfATokenNotYetAccepted, findsASparePortAgain, dropsWhatARestoreUndid, dropsWhatWasForgotten,
		keepsThePushOfAQuestionItHasNotHeardOf,
		showsAnAnswerOnItsWay, showsAnOverruledAnswer, handsBackAnOvertakenPrompt, showsThatTheKeyboardWon, showsEachMachinesPresence, countsInputAsPresence,
		continuesATurn, handsBackThePromptOfAnErasedTurn, announcesWhatItCannotAnswer, offersEveryWiderPermission, listsTheAgents,
	} {
		name := runtime.FuncForPC(reflect.ValueOf(scenario).Pointer()).Name()
		t.Run(name[strings.LastIndex(name, ".")+1:], func(t *testing.T) {
			t.Parallel()
			m := rig.NewMachine(t)
			m.Configure(`machine = "laptop"`)
			scenario(&desk{t: t, m: m.Serve(), Page: chromium.NewPage(t)})
		})
	}
}

// desk is a person's browser, still blank, and their daemon.
type desk struct {
	*browser.Page
	t testing.TB
	m *rig.Machine
}

func (d *desk) open() {
	d.t.Helper()
	d.Go(browser.Address(d.m))
	d.AwaitStatus("live")
}

// address returns the page's address with no token.
func (d *desk) address() *url.URL {
	d.t.Helper()
	address, err := url.Parse(browser.Address(d.m))
	if err != nil {
		d.t.Fatal(err)
	}
	address.Fragment = ""
	return address
}

// keepPort makes the next daemon listen where this one does.
func (d *desk) keepPort() {
	d.m.Configure(fmt.Sprintf("[web]\nlisten = %q\n", d.address().Host))
}

// raise raises an ask as a source would, and returns its first question's id.
func (d *desk) raise(ask question.Ask) string {
	d.t.Helper()
	ask.Key, ask.Source = rand.Text(), "test"
	if ask.Agent.Kind == "" {
		ask.Agent = question.Agent{Kind: "codex", Session: "one", Dir: "/home/me/code/api", Branch: "storage", Title: "Add storage"}
	}
	raised, err := d.m.Client.Raise(d.t.Context(), ask)
	if err != nil {
		d.t.Fatal(err)
	}
	return raised[0].ID
}

func prompt(text string, labels ...string) question.Prompt {
	p := question.Prompt{Question: text}
	for _, label := range labels {
		p.Options = append(p.Options, question.Option{Label: label})
	}
	return p
}

func one(p question.Prompt) []question.Prompt { return []question.Prompt{p} }

func (d *desk) ask(text string, labels ...string) string {
	d.t.Helper()
	return d.raise(question.Ask{Prompts: one(prompt(text, labels...))})
}

func (d *desk) approval(command string) string {
	d.t.Helper()
	return d.raise(question.Ask{Kind: question.KindApproval, Prompts: one(question.Prompt{Question: "Run this command?", Detail: command})})
}

func (d *desk) report(reports ...question.Report) {
	d.t.Helper()
	if err := d.m.Client.Report(d.t.Context(), reports...); err != nil {
		d.t.Fatal(err)
	}
}

// wantAnswer checks what the daemon stored from the page.
func (d *desk) wantAnswer(id string, want question.Answer) {
	d.t.Helper()
	want.By = "web"
	if diff := cmp.Diff(&want, d.m.AwaitState(id, question.Answered).Answer); diff != "" {
		d.t.Errorf("the answer (-want +got):\n%s", diff)
	}
}

// wantOpen checks that the page has sent nothing for a question: it is not sending now, and the daemon has no answer.
func (d *desk) wantOpen(id string) {
	d.t.Helper()
	want(d, false, "document.querySelector(%s).hasAttribute('aria-busy')", browser.Card(id))
	if q, err := d.m.Client.Get(d.t.Context(), id); err != nil || q.State != question.Open {
		d.t.Fatalf("%q is %s with %+v (error %v), want it open", q.Question, q.State, q.Answer, err)
	}
}

// want checks the value of an expression on the page.
func want[T any](d *desk, value T, expression string, args ...any) {
	d.t.Helper()
	if diff := cmp.Diff(value, browser.Eval[T](d.Page, expression, args...)); diff != "" {
		d.t.Errorf("%s %v (-want +got):\n%s", expression, args, diff)
	}
}

func (d *desk) do(statement string, args ...any) {
	d.t.Helper()
	browser.Eval[chromedp.Void](d.Page, statement, args...)
}

func (d *desk) awaitCards(ids ...string) {
	d.t.Helper()
	d.Await("[...document.querySelectorAll('article')].map(card => card.dataset.id).join() === %s", strings.Join(ids, ","))
}

// inject runs a script before each document's own.
func (d *desk) inject(script string) {
	d.t.Helper()
	browser.Call(d.Page, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: script})
}

// holdTimers keeps the page's timers of one length from firing until the test calls fireHeldTimers().
func (d *desk) holdTimers(milliseconds int) {
	d.inject(fmt.Sprintf(`{
		const set = setTimeout, clear = clearTimeout, held = new Map();
		globalThis.setTimeout = (fire, ms) => {
			if (ms !== %d) return set(fire, ms);
			const id = set(() => {});
			held.set(id, fire);
			return id;
		};
		globalThis.clearTimeout = id => { held.delete(id); clear(id) };
		globalThis.fireHeldTimers = () => [...held].forEach(([id, fire]) => { held.delete(id); fire() });
	}`, milliseconds))
}

// skipAhead moves the page's clock past the time for which a receipt stays.
func (d *desk) skipAhead() {
	d.do("{const now = performance.now.bind(performance); performance.now = () => now() + 60_000}")
}

// leave turns to another window, which headless Chromium does not have.
func (d *desk) leave() {
	d.do("{document.hasFocus = () => false; dispatchEvent(new Event('blur'))}")
}

// choose picks from a menu. Headless Chromium draws no list to click in.
func (d *desk) choose(id, value string) {
	d.t.Helper()
	d.do("{const menu = document.getElementById(%s); menu.value = %s; menu.dispatchEvent(new Event('change'))}", id, value)
}
