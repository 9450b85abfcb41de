//go:build agents

package web_test

import (
	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/question"
)

func (d *desk) askIn(dir string) string {
	d.t.Helper()
	return d.raise(question.Ask{Agent: question.Agent{Kind: "codex", Session: dir, Dir: dir}, Prompts: one(prompt("Which?", "A"))})
}

// filter picks a machine or a project by its name in the menu.
func (d *desk) filter(name string) {
	d.t.Helper()
	const option = "[...document.querySelectorAll('#filter:not([hidden]) option')].find(e => e.text === %s)"
	d.Await(option, name)
	d.choose("filter", browser.Eval[string](d.Page, option+".value", name))
}

func filtersByProject(d *desk) {
	work, docs := d.askIn("/home/me/work/api"), d.askIn("/home/me/work/docs")
	d.open()
	const names = "[...document.querySelectorAll(%s)].map(e => e.textContent)"
	want(d, []string{"api", "docs"}, names, ".project strong")
	play := d.askIn("/home/me/play/api")
	d.awaitCards(work, docs, play)
	want(d, []string{"work/api", "docs", "play/api"}, names, ".project strong")
	want(d, []string{"work/api", "docs", "play/api"}, names, "#agents strong")

	d.filter("play/api")
	d.awaitCards(play)
	d.report(question.Report{ID: play, State: question.Withdrawn}, question.Report{ID: docs, State: question.Withdrawn})
	d.Click("#clear", "Clear settled")
	d.AwaitText("#empty", "Nothing matches this filter")
	d.Click("#history-tab", "")
	d.AwaitText("h1", "History")
	d.awaitCards(play)
	d.Click("#inbox-tab", "")
	d.Click("#more", "Show all · 1 more waiting")
	d.awaitCards(work)
}

func givesReceiptsPlacesOfTheirOwn(d *desk) {
	d.raiseMany(3)
	d.open()
	d.report(question.Report{Ask: d.m.AwaitOpen(96)[0].Ask, State: question.Withdrawn})
	d.Await("document.title === '(64) Beckon'")
	want(d, 40, "document.querySelectorAll('article[data-state=open]').length")
}

func ordersTheHistoryBySettling(d *desk) {
	ids := []string{d.ask("One?"), d.ask("Two?"), d.ask("Three?")}
	for _, i := range []int{1, 2, 0} {
		d.report(question.Report{ID: ids[i], State: question.Withdrawn})
	}
	d.open()
	d.Click("#history-tab", "")
	d.awaitCards(ids[0], ids[2], ids[1])
}

func searchesTheHistory(d *desk) {
	wanted, open := d.ask("用哪个数据库？"), d.ask("Still open?")
	d.m.Run("answer", wanted, "DuckDB & 100% of it")
	d.report(question.Report{ID: wanted, State: question.Delivered})
	d.raiseMany(1)
	d.report(question.Report{Ask: d.m.AwaitOpen(33)[1].Ask, State: question.Withdrawn})
	d.open()
	d.Click("#history-tab", "")
	d.AwaitText("article:first-child", "Question 0.31?")
	d.Click("#more", "Show more")
	d.AwaitText("article:nth-child(33):last-child", "用哪个数据库？")

	d.Click("#search", "")
	d.Keys("duckdb & 100% 数据库")
	d.awaitCards(wanted)
	d.Keys(" still")
	d.AwaitText("#empty", "Nothing matches")
	d.m.Run("answer", open, "duckdb & 100% 数据库")
	d.awaitCards(open)
}

func searchesAllOfAQuestion(d *desk) {
	byContext := d.raise(question.Ask{Context: "The walrus is ready.", Prompts: one(prompt("Go on?", "Yes"))})
	byOption, byPerson := d.ask("Which?", "Yes", "Narwhal"), d.ask("Who?", "Yes")
	for id, by := range map[string]string{byContext: "cli", byOption: "cli", byPerson: "slack:Uheron"} {
		if _, err := d.m.Client.Answer(d.t.Context(), id, question.Reply{Options: []int{0}, By: by}); err != nil {
			d.t.Fatal(err)
		}
	}
	d.open()
	d.Click("#history-tab", "")
	for word, id := range map[string]string{"walrus": byContext, "narwhal": byOption, "heron": byPerson} {
		d.Click("#search", "")
		d.do("document.activeElement.select()")
		d.Keys(word)
		d.awaitCards(id)
	}
}

func saysThatItLoadsMore(d *desk) {
	d.raiseMany(1)
	d.report(question.Report{Ask: d.m.AwaitOpen(question.MaxQuestions)[0].Ask, State: question.Withdrawn})
	d.open()
	d.Click("#history-tab", "")
	d.AwaitText("#more", "Show more")
	thaw := d.freeze()
	d.Click("#more", "Show more")
	d.AwaitText("#more", "Loading…")
	thaw()
	d.Await("document.activeElement.matches('article:nth-child(31)')")
}
