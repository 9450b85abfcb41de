package question_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/question"
)

func TestArgumentsAreNormalised(t *testing.T) {
	ab := []question.Option{{Label: "A"}, {Label: "B"}}
	for arguments, want := range map[string][]question.Prompt{
		`{"questions":[{"id":"x","header":"H","question":"Q","options":[{"label":"A","description":"d"}],"multi_select":true}]}`: {
			{Name: "x", Header: "H", Question: "Q", Options: []question.Option{{Label: "A", Description: "d"}}, MultiSelect: true}},
		`{"questions":{"question":"Q","options":["A",null,"",{},"B"],"multiSelect":"true"}}`: {{Name: "q1", Question: "Q", Options: ab, MultiSelect: true}},
		`{"questions":"[{\"question\":\"Q\",\"options\":\"[\\\"A\\\",\\\"B\\\"]\"}]"}`:       {{Name: "q1", Question: "Q", Options: ab}},
		`{"questions":[null,{},{"question":" "},"Q"]}`:                                       {{Name: "q1", Question: "Q"}},
		`{"question":"Q","id":7,"options":[1.10,true]}`:                                      {{Name: "7", Question: "Q", Options: []question.Option{{Label: "1.10"}, {Label: "true"}}}},
		`{"questions":[{"header":"Only a header"}]}`:                                         {{Name: "q1", Question: "Only a header"}},
		`{"questions":[{"question":"1"},{"id":"q1","question":"2"},{"id":"q1","question":"3"}]}`: {
			{Name: "q2", Question: "1"}, {Name: "q1", Question: "2"}, {Name: "q1_3", Question: "3"}},
	} {
		got, err := question.ParseArguments([]byte(arguments))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", arguments, err, diff)
		}
	}
}

func TestRefusedArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		``:                     "not valid JSON",
		`{"questions":[`:       "not valid JSON",
		`{"question":"Q"} x`:   "not valid JSON",
		`{}`:                   "nothing to ask",
		`null`:                 "nothing to ask",
		`{"questions":[null]}`: "nothing to ask",
		`{"questions":[` + strings.Repeat(`"Q",`, 32) + `"Q"]}`:               "limit of 32",
		`{"question":"Q","options":[` + strings.Repeat(`"o",`, 100) + `"o"]}`: "limit of 100",
		`{"question":"` + strings.Repeat("x", question.MaxAskBytes) + `"}`:    "1 MiB",
	} {
		if _, err := question.ParseArguments([]byte(arguments)); question.ReasonOf(err) == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: error = %v, want a refusal with %q", arguments, err, want)
		}
	}
}

// Every mix of the ways in which models slip reads as the clean ask.
func TestSloppyArgumentsProperty(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	either := func(values ...any) any { return values[random.IntN(len(values))] }
	quoted := func(value any) string {
		text, _ := json.Marshal(value)
		return string(text)
	}
	for range 2000 {
		var want []question.Prompt
		var entries []any
		for i := range 1 + random.IntN(4) {
			p := question.Prompt{Question: fmt.Sprintf("问题 \"%d\"?", i), MultiSelect: random.IntN(2) == 0}
			var options []any
			for n := range random.IntN(4) {
				label := strconv.Itoa(n)
				p.Options = append(p.Options, question.Option{Label: label})
				options = append(options, either(label, n, map[string]any{"label": either(label, n)}), either(nil, "", map[string]any{}))
			}
			want = append(want, p)
			entries = append(entries, map[string]any{
				"id": either(nil, "", "q1", "q2", 1), "question": p.Question, "options": either(options, quoted(append(options, nil))),
				either("multi_select", "multiSelect").(string): either(p.MultiSelect, strconv.FormatBool(p.MultiSelect)),
			})
		}
		first := entries[0]
		entries = append(entries, nil)
		questions := either(entries, quoted(entries))
		if len(want) == 1 {
			questions = either(questions, first, quoted(first))
		}
		arguments := quoted(map[string]any{"questions": questions})
		got, err := question.ParseArguments([]byte(arguments))
		names := map[string]bool{"": true}
		for i := range got {
			names[got[i].Name], got[i].Name = true, ""
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" || len(names) != len(want)+1 {
			t.Fatalf("%s: %v, names %v\n%s", arguments, err, names, diff)
		}
	}
}

func TestResult(t *testing.T) {
	got, _ := json.Marshal(question.ResultOf([]question.Question{
		{Name: "a", State: question.Answered, Answer: &question.Answer{Selected: []string{"A"}, Custom: "and"}},
		{Name: "b", State: question.Answered, Answer: &question.Answer{Skipped: true}},
		{Name: "c", State: question.Expired},
		{Name: "d", State: question.Undelivered, Answer: &question.Answer{Custom: "late"}},
	}))
	want := `{"answers":[{"id":"a","selected":["A"],"custom":"and"},{"id":"b","selected":[]},{"id":"c","selected":[]},{"id":"d","selected":[]}],` +
		`"unanswered":[{"id":"b","reason":"skipped"},{"id":"c","reason":"expired"},{"id":"d","reason":"withdrawn"}]}`
	if string(got) != want {
		t.Errorf("result = %s\nwant     %s", got, want)
	}
}
