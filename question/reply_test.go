package question_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/width"

	"github.com/beckon/beckon/question"
)

func open(t testing.TB, kind question.Kind, p question.Prompt) question.Question {
	t.Helper()
	p.Question = "Which?"
	questions, err := question.Ask{Agent: question.Agent{Kind: "test", Session: "s"}, Key: "k", Kind: kind, Prompts: []question.Prompt{p}}.Questions()
	if err != nil {
		t.Fatal(err)
	}
	return questions[0]
}

func choice(t testing.TB, multi bool, labels ...string) question.Question {
	p := question.Prompt{MultiSelect: multi}
	for _, label := range labels {
		p.Options = append(p.Options, question.Option{Label: label})
	}
	return open(t, question.KindQuestion, p)
}

func TestTypedReplies(t *testing.T) {
	single, multi := choice(t, false, "Postgres", "SQLite", "Café"), choice(t, true, "Lint", "Unit, fast", "End to end", "Unit")
	for _, tc := range []struct {
		q       question.Question
		typed   string
		options []int // none means free text
		refused question.Reason
	}{
		{q: single, typed: "SQLite", options: []int{1}},
		{q: single, typed: "\u200b sqlite\r\n", options: []int{1}},
		{q: single, typed: "ＳＱＬｉｔｅ　", options: []int{1}},
		{q: single, typed: "CAFE\u0301", options: []int{2}},
		{q: single, typed: "２", options: []int{1}},
		{q: single, typed: "4"},
		{q: single, typed: "0"},
		{q: single, typed: "+1"},
		{q: single, typed: "1, 2"},
		{q: single, typed: "  DuckDB, please\n"},
		{q: single, typed: " \n\u200b", refused: question.Blank},
		{q: multi, typed: "3 1", options: []int{0, 2}},
		{q: multi, typed: "１，３、４", options: []int{0, 2, 3}},
		{q: multi, typed: "lint, end to end,", options: []int{0, 2}},
		{q: multi, typed: "1, 1, Lint", options: []int{0}},
		{q: multi, typed: "unit, fast", options: []int{1}},
		{q: multi, typed: "Lint, Unit,fast, 3", options: []int{0, 1, 2}},
		{q: multi, typed: "Lint Unit"},
		{q: multi, typed: "1, 9"},
		{q: multi, typed: "Lint, and fuzz too"},
		{q: multi, typed: ",,"},
		{q: choice(t, false, "3", "1", "2"), typed: "1", options: []int{1}},
		{q: choice(t, false, "4 workers", "8 workers"), typed: "2"},
		{q: choice(t, true, "80", "443"), typed: "443, 80", options: []int{0, 1}},
		{q: choice(t, false, "yes", "Yes"), typed: "YES", refused: question.Ambiguous},
		{q: choice(t, false, "yes", "Yes"), typed: "2", options: []int{1}},
		{q: choice(t, true, "a", "A", "b"), typed: "b, a", refused: question.Ambiguous},
		{q: choice(t, false), typed: "1"},
	} {
		t.Run(tc.typed, func(t *testing.T) {
			got, err := tc.q.Resolve(question.Reply{Typed: tc.typed})
			if question.ReasonOf(err) != tc.refused {
				t.Fatalf("error = %v, want a refusal %q", err, tc.refused)
			}
			custom := ""
			if tc.options == nil && err == nil {
				custom = tc.typed
			}
			if !slices.Equal(got.Options, tc.options) || got.Custom != custom {
				t.Errorf("answer = %+v, want options %v and text %q", got, tc.options, custom)
			}
		})
	}
}

func TestRefusedReplies(t *testing.T) {
	plain := choice(t, false, "A", "B")
	approval := open(t, question.KindApproval, question.Prompt{Detail: "make", Wider: &question.Option{Label: "Always"}})
	blind := open(t, question.KindApproval, question.Prompt{})
	plan := open(t, question.KindPlan, question.Prompt{Detail: "1. Do it"})
	for name, tc := range map[string]struct {
		q     question.Question
		reply question.Reply
		want  question.Reason
	}{
		"nothing":                  {plain, question.Reply{}, question.Blank},
		"out of range":             {plain, question.Reply{Options: []int{2}}, question.Invalid},
		"negative":                 {plain, question.Reply{Options: []int{-1}}, question.Invalid},
		"two of one":               {plain, question.Reply{Options: []int{0, 1}}, question.Invalid},
		"too long":                 {plain, question.Reply{Text: strings.Repeat("x", question.MaxAnswerBytes+1)}, question.OverLimit},
		"as long as may be":        {plain, question.Reply{Text: strings.Repeat("x", question.MaxAnswerBytes)}, ""},
		"queued while it blocks":   {plain, question.Reply{Text: "x", Queue: true}, question.Invalid},
		"skip with an answer":      {plain, question.Reply{Skip: true, Text: "x"}, question.Invalid},
		"secret":                   {open(t, "", question.Prompt{Secret: true}), question.Reply{Text: "hunter2"}, question.Invalid},
		"allow":                    {approval, question.Reply{Typed: "allow", SawAll: true}, ""},
		"allow unseen":             {approval, question.Reply{Options: []int{question.Allow}}, question.Unseen},
		"allow unseen, typed":      {approval, question.Reply{Typed: "1"}, question.Unseen},
		"wider unseen":             {approval, question.Reply{Options: []int{question.AllowWider}}, question.Unseen},
		"allow with no command":    {blind, question.Reply{Options: []int{question.Allow}, SawAll: true}, question.Unseen},
		"deny with no command":     {blind, question.Reply{Options: []int{question.Deny}, Text: "why?"}, ""},
		"allow with a reason":      {approval, question.Reply{Options: []int{question.Allow}, Text: "but", SawAll: true}, question.Invalid},
		"text for an approval":     {approval, question.Reply{Typed: "yes go", SawAll: true}, question.Invalid},
		"skip a plan":              {plan, question.Reply{Skip: true}, question.Invalid},
		"keep planning, unseen":    {plan, question.Reply{Typed: "keep planning"}, ""},
		"approve a plan, unseen":   {plan, question.Reply{Typed: "approve"}, question.Unseen},
		"typed beside other parts": {plain, question.Reply{Typed: "A", Options: []int{1}}, question.Invalid},
	} {
		if _, err := tc.q.Resolve(tc.reply); question.ReasonOf(err) != tc.want {
			t.Errorf("%s: error = %v, want a refusal %q", name, err, tc.want)
		}
	}
}

// However a person names a set of options, it is that set; with one word more, it is their text.
func TestTypedRepliesProperty(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"Lint", "Größe", "数据库", "end to end", "Ship", "тест", "x-1", "No"}
	spellings := []func(string) string{strings.Clone, strings.ToUpper, strings.ToLower, width.Widen.String}
	for range 2000 {
		var labels, named []string
		var want []int
		for i, w := range random.Perm(len(words))[:1+random.IntN(len(words))] {
			labels = append(labels, words[w])
			if i == 0 || random.IntN(2) == 0 {
				want = append(want, i)
				named = append(named, spellings[random.IntN(4)]([]string{words[w], strconv.Itoa(i + 1)}[random.IntN(2)]))
			}
		}
		random.Shuffle(len(named), func(i, j int) { named[i], named[j] = named[j], named[i] })
		typed := " " + strings.Join(named, []string{",", ", ", "，", "、"}[random.IntN(4)]) + "\n"
		q := choice(t, true, labels...)
		if got, err := q.Resolve(question.Reply{Typed: typed}); err != nil || !slices.Equal(got.Options, want) || got.Custom != "" {
			t.Fatalf("%q of %q = %+v, %v; want %v", typed, labels, got, err, want)
		}
		typed += ", maybe"
		got, err := q.Resolve(question.Reply{Typed: typed})
		if diff := cmp.Diff(question.Answer{Custom: typed}, got); err != nil || diff != "" {
			t.Fatalf("%q of %q: %v\n%s", typed, labels, err, diff)
		}
	}
}

func ExampleQuestion_Resolve() {
	q := question.Question{
		Options: []question.Option{{Label: "Lint"}, {Label: "Unit"}, {Label: "Fuzz"}}, MultiSelect: true,
		Can: []question.Action{question.CanChoose, question.CanText},
	}
	for _, typed := range []string{"fuzz, 1", "whatever is quick"} {
		answer, _ := q.Resolve(question.Reply{Typed: typed})
		fmt.Printf("%q %q\n", answer.Selected, answer.Custom)
	}
	// Output:
	// ["Lint" "Fuzz"] ""
	// [] "whatever is quick"
}
