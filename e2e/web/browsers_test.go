//go:build agents

package web_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestWebKit(t *testing.T) {
	t.Parallel()
	d := &desk{t: t, m: rig.NewMachine(t).Serve()}
	signsInAndAnswers(d, browser.StartWebKit(d.m))
}

func TestFirefox(t *testing.T) {
	t.Parallel()
	d := &desk{t: t, m: rig.NewMachine(t).Serve()}
	service := browser.NewPushService(t)
	firefox := browser.StartFirefox(d.m, service.Preferences())
	signsInAndAnswers(d, firefox)
	opensAQuestionFromAPush(d, firefox)
	endsPushes(d, firefox, service)
}

func subscribe(b *browser.Driven) {
	b.Click("#settings-button")
	b.Await("document.getElementById('push').ariaChecked === 'false'")
	b.Click("#push")
	b.AwaitText("#devices", "Firefox, Linux · this one")
}

func opensAQuestionFromAPush(d *desk, b *browser.Driven) {
	subscribe(b)
	if status := d.m.Run("status"); !strings.Contains(status, "Firefox, Linux") {
		d.t.Errorf("status does not list the device:\n%s", status)
	}
	b.Go("about:blank")
	closed := d.approval("make release")
	b.ClickNotification("make release")
	b.AwaitTab(d.address().String() + "#q=" + closed)
	b.AwaitText("article .detail", "make release")

	open := d.ask("Is the page open?") // its tab is used again
	b.ClickNotification("Is the page open?")
	b.AwaitText("article h2", "Is the page open?")

	const shown = "navigator.serviceWorker.ready.then(worker => worker.getNotifications()).then(all => all.some(n => n.body === 'Stale?') === %s)"
	stale := d.ask("Stale?")
	b.Await(shown, true)
	d.report(question.Report{ID: stale, State: question.Withdrawn}, question.Report{ID: open, State: question.Withdrawn})
	b.Await(shown, false)
	b.Await("caches.keys().then(names => names.length === 0)")
}

func endsPushes(d *desk, b *browser.Driven, service *browser.PushService) {
	listed := func() bool { return strings.Contains(d.m.Run("status"), "Firefox") }
	b.Click("#settings-button")
	b.Click("#sign-out")
	rig.Eventually(d.t, func() error {
		if listed() || service.Subscriptions() > 0 {
			return errors.New("the subscription outlives the sign-out")
		}
		return nil
	})

	b.Go(browser.Address(d.m))
	b.Await("document.body.dataset.status === 'live'")
	subscribe(b)
	if d.m.Run("open", "--print", "--rotate"); listed() {
		d.t.Error("the subscription outlives its token")
	}
}

func signsInAndAnswers(d *desk, b *browser.Driven) {
	d.approval("make\u200d test")
	asker := d.m.Start("ask", "Ship it?", "-o", "Yes", "-o", "No")
	open := d.m.AwaitOpen(2)
	b.Go(d.address().String())
	b.AwaitText("h1", "Sign in")
	b.Type("#address", browser.Address(d.m))
	b.Click("#sign-in button")

	approval, asked := browser.Card(open[0].ID), browser.Card(open[1].ID)
	b.AwaitText(approval+" .detail", "make⟨U+200D⟩ test")
	b.Click(asked + " [data-option='2']")
	if got := asker.Wait().Stdout; got != "No\n" {
		d.t.Errorf("beckon ask printed %q, want No", got)
	}
	b.AwaitText(asked+" .receipt", "Delivered No")
	b.Type(approval+" textarea", "not now")
	b.Click(approval + " [data-option='2']")
	d.wantAnswer(open[0].ID, question.Answer{Options: []int{question.Deny}, Selected: []string{"Deny"}, Custom: "not now"})
}
