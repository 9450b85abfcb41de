//go:build agents

package web_test

import (
	"bytes"
	"flag"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/question"
)

var update = flag.Bool("update", false, "write the screenshots in docs/")

func example(kind, project, branch, title string) question.Agent {
	return question.Agent{Kind: kind, Session: title, Dir: "/home/me/code/" + project, Branch: branch, Title: title}
}

// busyMorning raises what a few agents might ask, and returns the questions' ids.
func (d *desk) busyMorning() []string {
	return []string{
		d.raise(question.Ask{
			Agent: example("codex", "api", "storage", "Add order storage"), Async: true,
			Context: "The repository layer is done and its tests pass. The migration tool depends on the database.",
			Prompts: one(question.Prompt{Header: "Database", Question: "Which database should orders use?", Options: []question.Option{
				{Label: "Postgres", Description: "Already runs in staging; needs a server for local work"},
				{Label: "SQLite", Description: "One file and no set-up; a single writer"},
			}}),
		}),
		d.raise(question.Ask{
			Agent: example("claude", "billing", "fix/retry", "Stop double charges"), Kind: question.KindApproval,
			Prompts: one(question.Prompt{Question: "Edit charge.go?", Detail: `--- a/charge.go
+++ b/charge.go
@@ -41,2 +41,3 @@ func (s *Service) Charge(
-	res, err := s.gateway.Charge(ctx, order)
+	key := order.IdempotencyKey()
+	res, err := s.gateway.Charge(ctx, order, key)
 	if err != nil {`}),
		}),
		d.raise(question.Ask{
			Agent: example("codex", "storefront", "main", "Upgrade the bundler"), Kind: question.KindApproval,
			Prompts: one(question.Prompt{
				Question: "Run this command?", Detail: "npm install --save-dev vite@8 && npm run build",
				Wider: &question.Option{Label: "Always allow npm install", Description: "Commands that start with npm install, until this session ends"},
			}),
		}),
		d.raise(question.Ask{
			Agent: example("claude", "search", "reindex", "Rebuild the index"), Kind: question.KindPlan,
			Prompts: one(question.Prompt{Question: "Go ahead with this plan?", Detail: "# Reindex with no downtime\n\nBuild the new index beside the old one, then swap the alias.\n\n" +
				"## Steps\n1. Create `products_v2` with the new analyser, and send every write to both indexes while the copy runs.\n2. Copy the documents in batches of 5,000.\n3. Swap the alias:\n```\nbin/alias products products_v2\n```"}),
		}),
		d.raise(question.Ask{
			Agent: example("dsh", "docs", "release-2.4", "Write the release notes"),
			Prompts: []question.Prompt{
				{Header: "Languages", Question: "Which SDKs should the examples cover?", MultiSelect: true, Options: []question.Option{{Label: "Python"}, {Label: "Go"}, {Label: "Rust"}}},
				{Header: "Title", Question: "What should the release be called?"},
			},
		}),
	}
}

// stoppedAgents raises a turn that has finished and one that has failed, and returns their ids.
func (d *desk) stoppedAgents() (finished, failed string) {
	const message = "## Migrations are ready\n\n- Added `0043_orders.sql` and its rollback\n- **All 212 tests pass**\n\n" +
		"Migration 0042 clashes with one on main. Should I drop it or renumber it?"
	turn := func(agent question.Agent, p question.Prompt) string {
		return d.raise(question.Ask{Kind: question.KindTurn, Agent: agent, Prompts: one(p)})
	}
	return turn(example("claude", "api", "migrations", "Write the migrations"), question.Finished(message)),
		turn(example("codex", "mobile", "offline", "Cache the catalogue"), question.FailedWith("You have hit your usage limit. Try again at 3:40 PM."))
}

func (d *desk) prefer(scheme string) {
	browser.Call(d.Page, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
}

func (d *desk) window(width, height int64) {
	browser.Run(d.Page, chromedp.EmulateViewport(width, height))
}

func (d *desk) phone(width int64) {
	browser.Run(d.Page, chromedp.EmulateViewport(width, 844, chromedp.EmulateScale(2), chromedp.EmulateMobile, chromedp.EmulateTouch))
}

// inProject connects an agent whose directory is a repository on the example's branch.
func (d *desk) inProject(agent question.Agent) func(map[string]any) {
	agent.Dir = filepath.Join(d.m.Home, "code", filepath.Base(agent.Dir))
	d.m.WriteFile(agent.Dir+"/.git/HEAD", "ref: refs/heads/"+agent.Branch+"\n")
	return d.run(agent)
}

func showsAgentsAtEverySize(d *desk) {
	d.open()
	d.Click("#agents-tab", "")
	for i, stop := range []struct {
		agent question.Agent
		line  map[string]any
	}{
		{example("claude", "api", "migrations", "Write the migrations"), map[string]any{"type": "turn", "message": "Migration 0042 clashes with one on main. Should I drop it or renumber it?"}},
		{example("codex", "mobile", "offline", "Cache the catalogue"), map[string]any{"type": "turn", "error": "You have hit your usage limit. Try again at 3:40 PM."}},
		{example("opencode", "storefront", "main", "Upgrade the bundler"), map[string]any{"type": "ask", "kind": "approval", "questions": []any{
			map[string]string{"header": "Bash", "question": "Run this command?", "detail": "npm install --save-dev vite@8 && npm run build"},
		}}},
		{example("codex", "api", "migrations", "Review the schema"), map[string]any{"type": "agent", "state": "working"}},
		{example("gemini", "docs", "release-2.4", "Write the release notes"), map[string]any{"type": "agent", "state": "working"}},
	} {
		stop.line["key"] = "k"
		d.inProject(stop.agent)(stop.line)
		d.Await("document.querySelectorAll('#roster li').length === %s && document.querySelectorAll('.headline').length === %s", i+1, min(i+1, 3))
	}
	d.prefer("light")
	d.window(1120, 620)
	d.screenshot("agents.png")
	d.phone(320)
	want(d, 320, "document.documentElement.scrollWidth")
}

func fitsADeskAndAPhone(d *desk) {
	ids := d.busyMorning()
	finished, _ := d.stoppedAgents()
	d.open()
	for _, width := range []int64{320, 390} {
		d.phone(width)
		want(d, width, "document.documentElement.scrollWidth")
		want(d, []string{}, "[...document.querySelectorAll('.reply :is(button, textarea, .option)')].filter(e => e.offsetHeight < 44).map(e => e.outerHTML)")
	}
	d.prefer("dark")
	d.Write(finished, "Renumber it, then open a pull request")
	d.do("{document.activeElement.blur(); document.querySelector(%s).scrollIntoView()}", browser.Card(finished))
	d.screenshot("inbox-phone.png")

	// An approval and a turn, and nothing else, fit in one picture.
	for _, q := range d.m.Questions(question.Open) {
		if q.ID != ids[1] {
			d.report(question.Report{ID: q.ID, State: question.Withdrawn})
		}
	}
	d.prefer("light")
	d.window(1120, 1180)
	browser.Run(d.Page, chromedp.Reload())
	d.AwaitText("h1", "1 waiting · 2 stopped")
	d.do("scrollTo(0, 0)")
	d.screenshot("inbox.png")
}

func (d *desk) screenshot(name string) {
	if !*update {
		return
	}
	d.Await("!document.querySelector('.moved') && document.getAnimations().length === 0")
	shot, err := png.Decode(bytes.NewReader(browser.Run(d.Page, chromedp.CaptureScreenshot())))
	if err != nil {
		d.t.Fatal(err)
	}
	var small bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, paletted(shot)); err != nil {
		d.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join("..", "..", "docs", name), small.Bytes(), 0o644); err != nil {
		d.t.Fatal(err)
	}
}

// paletted redraws a picture in its 256 commonest colours, which is plenty for flat fills and text.
func paletted(picture image.Image) image.Image {
	bounds := picture.Bounds()
	uses := map[color.Color]int{}
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			uses[picture.At(x, y)]++
		}
	}
	colours := slices.SortedFunc(maps.Keys(uses), func(a, b color.Color) int { return uses[b] - uses[a] })
	small := image.NewPaletted(bounds, colours[:min(len(colours), 256)])
	draw.Draw(small, bounds, picture, bounds.Min, draw.Src)
	return small
}
