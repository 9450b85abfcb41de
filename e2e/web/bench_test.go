//go:build agents

package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// BenchmarkDrawLongDiff times a diff of 1 MB from its ask until a frame with it has been painted.
func BenchmarkDrawLongDiff(b *testing.B) {
	chromium := browser.Start(b)
	for _, shape := range []struct{ name, diff string }{
		{"code", longDiff()},
		{"minified", "--- a/a.js\n+++ b/a.js\n@@ -0,0 +1 @@\n+" + strings.Repeat("f(a,b);var c=d||e;", 1_000_000/18)},
	} {
		b.Run(shape.name, func(b *testing.B) {
			d := &desk{t: b, m: rig.NewMachine(b).Serve(), Page: chromium.NewPage(b)}
			d.open()
			for b.Loop() {
				id := d.approval(shape.diff)
				d.AwaitState(id, question.Open)
				d.do("new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))")
				b.StopTimer()
				d.report(question.Report{ID: id, State: question.Withdrawn})
				d.Click("#clear", "")
				d.awaitCards()
				b.StartTimer()
			}
		})
	}
}

// BenchmarkAskToPage times an ask until the page has drawn it, beside others that are open.
func BenchmarkAskToPage(b *testing.B) {
	chromium := browser.Start(b)
	for _, asks := range []int{1, 32, 320} {
		open := asks * question.MaxQuestions
		b.Run(fmt.Sprintf("open=%d", open), func(b *testing.B) {
			d := &desk{t: b, m: rig.NewMachine(b).Serve(), Page: chromium.NewPage(b)}
			d.raiseMany(asks)
			d.open()
			for b.Loop() {
				open++
				d.raise(question.Ask{Agent: question.Agent{Kind: "script", Session: fmt.Sprint(open)}, Prompts: one(prompt("One more?"))})
				d.Await("document.title === %s", fmt.Sprintf("(%d) Beckon", open))
			}
		})
	}
}
