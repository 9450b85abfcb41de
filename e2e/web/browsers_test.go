//go:build agents

package web_test

import (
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
	signsInAndAnswers(d, browser.StartFirefox(d.m, map[string]any{}))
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
