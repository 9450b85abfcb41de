// Package chattest holds the questions that each platform's cards are tested with.
package chattest

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/card"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/question"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Sample is a question with a name that can be a file's.
type Sample struct {
	Name string
	question.Question
}

func open(kind question.Kind, async bool, p question.Prompt) question.Question {
	questions, err := question.Ask{
		Key: "key", Kind: kind, Async: async, Source: "test", Prompts: []question.Prompt{p}, Context: "I have two designs for storage.",
		Agent: question.Agent{Kind: "codex", Session: "01a2", Dir: "/home/me/code/api", Branch: "storage", Title: "Add storage", Machine: "laptop"},
	}.Questions()
	if err != nil {
		panic(err)
	}
	questions[0].ID = "k3f9x2mq"
	return questions[0]
}

// states returns an open question, and the same in every other state.
func states(name string, q question.Question, answer question.Answer, note string) []Sample {
	samples := []Sample{{name + "-open", q}}
	for _, state := range []question.State{
		question.Answered, question.Delivered, question.Unconfirmed, question.Undelivered, question.Elsewhere, question.Expired, question.Withdrawn,
	} {
		q, answer := q, answer
		q.State, q.Can = state, nil
		if state == question.Elsewhere {
			answer.By = "terminal"
		}
		if state != question.Expired && state != question.Withdrawn {
			q.Answer = &answer
		}
		if state == question.Undelivered || state == question.Withdrawn {
			q.Note = question.Note{Code: "gone", Text: note}
		}
		samples = append(samples, Sample{name + "-" + string(state), q})
	}
	return samples
}

// Samples returns an everyday question in each state, and an open one of every other shape.
func Samples() []Sample {
	databases := []question.Option{{Label: "Postgres", Description: "Needs a server"}, {Label: "SQLite"}}
	var regions []question.Option
	for i := range 11 {
		regions = append(regions, question.Option{Label: fmt.Sprint("region-", i)})
	}
	const markup = "<!channel> @all_of_you /deploy *now* 😀 &amp; [a](https://example.com)"
	wider := &question.Option{Label: "Always allow", Description: "Commands that begin with `make`, for this session"}
	return append(
		states("choice", open("", false, question.Prompt{Header: "Database", Question: "Which database?", Options: databases}),
			question.Answer{Options: []int{1}, Selected: []string{"SQLite"}, By: "web"}, "The agent has gone"),
		Sample{"multiple", open("", false, question.Prompt{Question: "Which to test with?", Options: databases, MultiSelect: true})},
		Sample{"many", open("", false, question.Prompt{Question: "Which region?", Options: regions})},
		Sample{"text-async", open("", true, question.Prompt{Question: "What is it called?"})},
		Sample{"secret", open("", false, question.Prompt{Question: "The deploy key?", Secret: true})},
		Sample{"markup", open("", false, question.Prompt{Question: markup, Options: []question.Option{{Label: markup}}})},
		Sample{"approval", open(question.KindApproval, false, question.Prompt{Question: "Run this command?", Detail: "make deploy", Wider: wider})},
		Sample{"approval-incomplete", open(question.KindApproval, false, question.Prompt{Question: "Apply this change?"})},
		Sample{"plan", open(question.KindPlan, false, question.Prompt{Question: "Go ahead?", Detail: "1. Add a table\n2. Migrate"})},
	)
}

// Largest returns questions at Beckon's limits in every state, of text that grows when it is escaped.
func Largest() (samples []Sample) {
	for name, unit := range map[string]string{"ascii": "word ", "escaped": `<&">`, "wide": "😀问", "hidden": "\x1b\u202e", "links": "@aaa /b "} {
		fill := func(bytes int) string { return strings.Repeat(unit, bytes/len(unit)) }
		p := question.Prompt{Header: fill(1000), Question: "Q " + fill(100_000)}
		answer := question.Answer{Custom: fill(question.MaxAnswerBytes), By: fill(4000)}
		for i := range question.MaxOptions {
			p.Options = append(p.Options, question.Option{Label: fmt.Sprint("o", i, fill(1000)), Description: fill(1000)})
			answer.Options, answer.Selected = append(answer.Options, i), append(answer.Selected, p.Options[i].Label)
		}
		single := open("", true, p)
		p.MultiSelect = true
		approval := open(question.KindApproval, false, question.Prompt{Question: "Run it?", Detail: "x" + fill(500_000), Wider: &p.Options[0]})
		samples = append(append(samples, Sample{name + "-single", single}, Sample{name + "-approval", approval}),
			states(name, open("", true, p), answer, fill(4000))...)
	}
	return samples
}

// Draw returns a question's card, as full as the platform can take it in one message.
func Draw(q question.Question, p chat.Platform) chat.View {
	return card.Painter{Platform: p}.Draw(notify.Mask(q), chat.Card{}).View
}

// Bare reports whether a card is the last resort, which has none of its question's words.
func Bare(v chat.View) bool { return strings.Contains(Text(v), "refused the card's text") }

// Controls returns a view's buttons.
func Controls(v chat.View) (buttons []chat.Button) {
	for _, c := range v.Choices {
		buttons = append(buttons, c.Button)
	}
	if v.Submit != nil {
		buttons = append(buttons, *v.Submit)
	}
	return append(buttons, v.Buttons...)
}

// Text is all that a reader of English sees.
func Text(v chat.View) string {
	lines := []string{v.Title.En}
	for _, b := range v.Blocks {
		lines = append(lines, b.Text.En)
	}
	for _, b := range Controls(v) {
		lines = append(lines, "["+b.Label.En+"]")
	}
	for _, c := range v.Choices {
		if lines = append(lines, c.Description.En); c.Ticked {
			lines = append(lines, "ticked "+c.Label.En)
		}
	}
	if v.Link != nil {
		lines = append(lines, v.Link.URL)
	}
	return strings.Join(append(lines, v.Footer.En), "\n")
}

// Golden compares a value, as JSON, with testdata/NAME.json.
func Golden(t *testing.T, name string, value any) {
	t.Helper()
	var got bytes.Buffer
	encoder := json.NewEncoder(&got)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	path := "testdata/" + name + ".json"
	if err == nil && *update {
		err = os.WriteFile(path, got.Bytes(), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("%s (-want +got); if that is meant, run the test with -update:\n%s", path, diff)
	}
}
