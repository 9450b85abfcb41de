//go:build agents

package web_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

func keepsHostileTextAsText(d *desk) {
	const hostile = "<img src=x onerror=alert(1)></pre>\x1b[2J\r\u202egnp.exe\u3164\u200b\U000e0041 👩\u200d💻"
	d.open()
	d.raise(question.Ask{
		Agent:   question.Agent{Kind: hostile, Session: "s", Dir: "/" + hostile, Branch: hostile, Title: hostile},
		Context: hostile,
		Prompts: one(question.Prompt{Header: hostile, Question: hostile, Detail: hostile, Options: []question.Option{{Label: hostile, Description: hostile}}}),
	})
	id := d.m.AwaitOpen(1)[0].ID
	d.AwaitState(id, question.Open)
	for _, selector := range []string{"h2", ".context", ".header", ".detail", ".branch", ".label", ".description"} {
		want(d, plain.Text(hostile), "document.querySelector(%s).textContent", "article "+selector)
	}
	d.report(question.Report{ID: id, State: question.Elsewhere, Answer: &question.Answer{Custom: hostile, By: hostile}, Note: question.Note{Code: "x", Text: hostile}})
	d.Press(id, "Details")
	want(d, plain.Text(hostile), "document.querySelector('.answer').textContent")
	want(d, 1, "document.images.length") // the logo
	want(d, false, `/[\x1b\r\u202e\u200b\u{e0041}]/u.test(document.documentElement.outerHTML)`)
}

type spelling struct {
	Rule  string `json:"rule"`
	Text  string `json:"text"`
	Shown string `json:"shown"`
}

// sharedTable reads a table of cases that tests package plain too.
func sharedTable[Case any](d *desk, name string) (cases []Case) {
	d.t.Helper()
	data, err := os.ReadFile("../../internal/plain/testdata/" + name)
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil || len(cases) == 0 {
		d.t.Fatalf("%s has %d cases (error %v)", name, len(cases), err)
	}
	return cases
}

// randomSpellings returns what package plain makes of random runs of awkward characters.
func randomSpellings() (cases []spelling) {
	alphabet := []rune("a+\\ \t\r\n\n\x00\x7f\u0085\u00a0\u00ad数⟨␍กั\u0301\u034f\u115f\u1100\u1161\u200b\u200d\u2028\u202e\u2800\u2d7f\u3000\u3164\ue000\ufe0f\ufeff\ufffc\ufffd👩\U000e0041\U000e0100")
	rules := map[string]func(string) string{"text": plain.Text, "line": plain.Line, "exact": plain.Exact, "exact_line": plain.ExactLine, "diff": plain.Diff}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		text := make([]rune, random.IntN(7))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		for rule, show := range rules {
			cases = append(cases, spelling{rule, string(text), show(string(text))})
		}
	}
	return cases
}

func followsTheTableOfCases(d *desk) {
	d.open()
	want(d, []string{}, `import("./plain.js").then(p => {
		const rules = {text: p.plain, line: p.plainLine, exact: p.exact, exact_line: p.exactLine, diff: p.exactDiff};
		return %s.filter(c => rules[c.rule](c.text) !== c.shown).slice(0, 5).map(c => JSON.stringify({...c, got: rules[c.rule](c.text)}));
	})`, append(sharedTable[spelling](d, "cases.json"), randomSpellings()...))
	want(d, []string{}, `import("./plain.js").then(p => %s.filter(c => p.isDiff({kind: "approval", ...c}) !== c.diff).map(c => c.name))`,
		sharedTable[map[string]any](d, "diffs.json"))
}

func spellsOutWhatACommandHides(d *desk) {
	const hidden = "echo a \u200d# ; touch x \\\r\nls\u00a0-l "
	command := d.raise(question.Ask{
		Kind: question.KindApproval, Agent: question.Agent{Kind: "codex", Session: "s", Dir: "/code/api\u200d "},
		Prompts: one(question.Prompt{Header: "Bash", Question: hidden, Detail: hidden, Wider: &question.Option{Label: hidden, Description: hidden}}),
	})
	diff := d.approval("--- a\n+++ a\n@@ -1 +1 @@\n-\t旧\r\n+\t新\u200d\r\n")
	d.open()
	q := d.m.AwaitState(command, question.Open)
	fields := plain.For(q)
	for selector, text := range map[string]string{
		"h2": fields.Question(hidden), ".detail": `echo a ⟨U+200D⟩# ; touch x \⟨CR⟩` + "\nls⟨U+00A0⟩-l⟨SP⟩", ".directory code": fields.Dir(q.Agent.Dir),
		".project strong": "api⟨U+200D⟩⟨SP⟩", ".label": fields.Label(q.Options[2].Label), ".description": fields.Description(hidden),
	} {
		want(d, text, "document.querySelector(%s).textContent", browser.Card(command)+" "+selector)
	}
	want(d, []string{"-\t旧␍\n", "+\t新⟨U+200D⟩␍\n"}, "[...document.querySelectorAll(%s)].map(e => e.textContent)", browser.Card(diff)+" :is(.added, .removed)")
}

func drawsAPlanAndHidesNothing(d *desk) {
	const plan = "# Title\n\n<!-- rm -rf ~ -->\n1. Edit `__init__.py` and **Vec<String>**\n   - see [a](https://b.test) &#x202e;\n" +
		"````sh\n# a comment\n```\n- no item\n````\n## After\n[unused]: x\n| a | b |\n`unclosed **"
	id := d.raise(question.Ask{Kind: question.KindPlan, Prompts: one(question.Prompt{Header: "Plan", Question: "Go ahead?", Detail: plan})})
	d.open()
	const texts = "[...document.querySelectorAll(%s)].map(e => e.textContent.trim())"
	want(d, []string{"# Title", "## After"}, texts, ".detail [role=heading]")
	want(d, []string{"1.", "-"}, texts, ".item > .mark")
	want(d, []string{"````sh", "# a comment", "```", "- no item", "````"}, texts, ".code")
	want(d, []string{"Plan"}, texts, ".eyebrow span")
	want(d, plan, "document.querySelector('.detail').textContent")
	want(d, strings.Fields(plan), `document.querySelector('.detail').innerText.split(/\s+/)`) // what is drawn
	want(d, 0, "document.querySelectorAll('.detail :is(a, img)').length")

	d.Press(id, "Source")
	want(d, plan, "document.querySelector('pre.detail').textContent")
	d.Press(id, "Approve")
	d.wantAnswer(id, question.Answer{Options: []int{question.Allow}, Selected: []string{"Approve"}})
}

// longDiff returns a diff of about a million bytes, whose last line is "+the end".
func longDiff() string {
	var b strings.Builder
	b.WriteString("--- a/big.go\n+++ b/big.go\n@@ -1 +1 @@\n")
	for i := 0; b.Len() < 1_000_000; i++ {
		fmt.Fprintf(&b, "%c\ttotal%d := add(total%d, 重量[%d])\n", " -+"[i%3], i+1, i, i)
	}
	return b.String() + "+the end"
}

func drawsAllOfALongDiff(d *desk) {
	diff := longDiff()
	id := d.approval(diff)
	d.open()
	if browser.Eval[string](d.Page, "document.querySelector('.detail').textContent") != diff {
		d.t.Error("the page does not hold the whole diff")
	}
	d.Find(allowOf(id), "Allow")
	d.Await("(last => last.textContent === '+the end' && last.checkVisibility({contentVisibilityAuto: true}))([...document.querySelectorAll('.added')].at(-1))")
	d.Press(id, "Allow")
	d.wantAnswer(id, question.Answer{Options: []int{question.Allow}, Selected: []string{"Allow"}})
}
