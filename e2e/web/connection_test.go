//go:build agents

package web_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/chromedp/cdproto/input"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/question"
)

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
	d.AwaitText("article [role=alert]", "Your answer was not used Allow")
	d.AwaitText(".receipt", "This came first: Deny")
}

func startsOverWithAnotherDatabase(d *desk) {
	old := []string{d.ask("One?"), d.ask("Two?"), d.ask("Three?")}
	d.keepPort()
	d.open()
	d.awaitCards(old...)
	d.m.Stop()
	d.replaceDatabase(nil)
	d.m.Serve()
	d.awaitCards(d.ask("New?"))
}

// replaceDatabase puts a backup, or nothing, in place of a stopped daemon's database.
func (d *desk) replaceDatabase(backup []byte) {
	d.t.Helper()
	files, _ := filepath.Glob(d.m.BeckonHome + "/beckon.db*") // the pattern is well formed
	for _, file := range files {
		if err := os.Remove(file); err != nil {
			d.t.Fatal(err)
		}
	}
	if backup != nil {
		d.m.WriteFile(filepath.Join(d.m.BeckonHome, "beckon.db"), string(backup))
	}
}

// By the time that the page is back, the restored database has passed the revision at which it left.
func dropsWhatARestoreUndid(d *desk) {
	kept := d.ask("Before the backup?")
	d.keepPort()
	d.m.Stop()
	backup, err := os.ReadFile(filepath.Join(d.m.BeckonHome, "beckon.db"))
	if err != nil {
		d.t.Fatal(err)
	}
	d.m.Serve()
	undone := d.ask("After the backup?")
	p := d.newProxy()
	d.Go(p.address)
	d.awaitCards(kept, undone)

	p.refuse.Store(true)
	d.m.Stop()
	d.replaceDatabase(backup)
	d.m.Serve()
	first, second := d.ask("After the restore?"), d.ask("And then?")
	p.refuse.Store(false)
	d.awaitCards(kept, first, second)
}

func findsASparePortAgain(d *desk) {
	if taken, err := net.Listen("tcp", config.DefaultListen); err == nil { // or else it is taken already
		defer taken.Close()
	}
	d.m.Stop()
	d.m.Configure("[web]\n")
	d.m.Serve()
	d.open()
	d.m.Stop()
	d.AwaitStatus("lost")
	d.m.Serve()
	d.awaitCards(d.ask("Still there?"))
}

func dropsWhatWasForgotten(d *desk) {
	id, other := d.ask("What is the launch date?"), d.ask("Another?")
	d.open()
	d.Write(id, "the first of May")
	d.report(question.Report{ID: id, State: question.Withdrawn})
	d.AwaitText(".unsent", "the first of May")
	d.forget(id)
	d.awaitCards(other)
	want(d, false, "/launch date|of May/.test(document.body.textContent + JSON.stringify(localStorage))")

	d.report(question.Report{ID: other, State: question.Withdrawn})
	d.Click("#history-tab", "")
	d.AwaitText("h1", "History")
	d.awaitCards(other)
	d.forget(other)
	d.awaitCards()
}

func (d *desk) forget(id string) {
	d.t.Helper()
	if err := d.m.Client.Forget(d.t.Context(), id); err != nil {
		d.t.Fatal(err)
	}
}

func saysThatItSends(d *desk) {
	id := d.ask("Colour?", "Red")
	d.holdTimers(slow)
	d.open()
	thaw := d.freeze()
	d.Press(id, "Red")
	d.AwaitText("article [role=status]", "Sending…")
	d.do("fireHeldTimers()")
	d.AwaitText("#connection", "Beckon is not responding")
	thaw()
	d.AwaitText(".receipt", "Answered Red")
	d.Await("!/Sending|not responding/.test(document.body.innerText)")
}

// slow is the milliseconds after which the page says that the daemon does not respond.
const slow = 3000

// freeze stops the daemon's process, as Ctrl-Z would.
func (d *desk) freeze() (thaw func()) {
	d.t.Helper()
	pid := d.status().PID
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		d.t.Fatal(err)
	}
	thaw = sync.OnceFunc(func() { _ = syscall.Kill(pid, syscall.SIGCONT) }) // it is ours, and still there
	d.t.Cleanup(thaw)
	return thaw
}

func signsOutOfATokenNotYetAccepted(d *desk) {
	d.ask("Colour?", "Red")
	p := d.newProxy()
	p.refuse.Store(true)
	d.Go(p.address)
	d.AwaitStatus("lost")
	d.Click("#settings-button", "")
	d.Click("#sign-out", "")
	p.refuse.Store(false)
	d.Await("document.body.dataset.status !== 'lost'")
	want(d, "signed-out", "document.body.dataset.status")
	want(d, 0, "localStorage.length")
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

// A push can come before the page has heard of its question.
func keepsThePushOfAQuestionItHasNotHeardOf(d *desk) {
	open := d.ask("Open?")
	d.open()
	d.Await(`(globalThis.PushManager ??= {}) && Object.defineProperty(navigator, "serviceWorker", {value: {getRegistration: async () => ({
		scope: new URL(".", location.href).href,
		getNotifications: async () => [%s, "gone"].map(data => ({data, close: () => (globalThis.closedPushes ??= []).push(data)})),
	})}}) && import("./storage.js").then(m => m.save("push", "own")).then(() => import("./push.js")).then(m => m.closeStalePushes(() => false))`, open)
	d.Await(`globalThis.closedPushes?.includes("gone") && !closedPushes.includes(%s)`, open)
}
