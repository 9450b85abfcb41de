package form_test

import (
	"encoding/json"
	"testing"

	"github.com/beckon/beckon/internal/source/form"
	"github.com/beckon/beckon/question"
)

func TestOnlyWhatTheSchemaPermitsIsPassedOn(t *testing.T) {
	const refused = "refused"
	typed := func(text string) question.Reply { return question.Reply{Typed: text} }
	for _, c := range []struct {
		field string
		reply question.Reply
		want  string
	}{
		{`{"type":"string"}`, typed(" two  words"), `{"f":" two  words"}`},
		{`{"type":"string"}`, question.Reply{Skip: true}, refused},
		{`{"type":"string","maxLength":2}`, typed("灯塔"), `{"f":"灯塔"}`},
		{`{"type":"string","maxLength":2}`, typed("abc"), refused},
		{`{"type":"string","format":"date"}`, typed("2027-01-31 "), `{"f":"2027-01-31"}`},
		{`{"type":"string","format":"email"}`, typed("nobody"), refused},
		{`{"type":"boolean"}`, typed("no"), `{"f":false}`},
		{`{"type":"boolean"}`, typed("perhaps"), refused},
		{`{"type":"integer"}`, typed("12345678901234567890"), `{"f":12345678901234567890}`},
		{`{"type":"integer"}`, typed("3.0"), `{"f":3}`},
		{`{"type":"integer"}`, typed("3.5"), refused},
		{`{"type":"number","minimum":0}`, typed("-0.5"), refused},
		{`{"type":"number","minimum":0}`, typed("0.5"), `{"f":0.5}`},
		{`{"type":"string","enum":["eu","us"]}`, typed("asia"), refused},
		{`{"type":"string","enum":["eu","us"],"enumNames":["Europe","America"]}`, typed("America"), `{"f":"us"}`},
		{`{"type":"string","oneOf":[{"const":"eu","title":"Europe"}]}`, typed("europe"), `{"f":"eu"}`},
		{`{"type":"array","items":{"enum":["a","b","c"]}}`, typed("a, c"), `{"f":["a","c"]}`},
		{`{"type":"array","items":{"anyOf":[{"const":"a","title":"A"},{"const":"b","title":"B"}]},"minItems":2}`, typed("A"), refused},
	} {
		f, ok := form.Parse([]byte(`{"type":"object","required":["f"],"properties":{"f":` + c.field + `}}`))
		ask := question.Ask{Agent: question.Agent{Kind: "a", Session: "s"}, Key: "k", Prompts: f.Prompts("Deploy")}
		questions, err := ask.Questions()
		if !ok || err != nil {
			t.Fatalf("%s: %t, %v", c.field, ok, err)
		}
		got := refused
		if answer, err := questions[0].Resolve(c.reply); err == nil {
			questions[0].Answer = &answer
			content, _ := json.Marshal(f.Content(questions))
			got = string(content)
		}
		if got != c.want {
			t.Errorf("%s with %+v gives %s, want %s", c.field, c.reply, got, c.want)
		}
	}
}

func TestWhatCannotBeCheckedIsNoForm(t *testing.T) {
	for _, field := range []string{
		`{"type":"object"}`, `{"type":"array","items":{"type":"string"}}`, `{"type":"string","pattern":"^a"}`, `{"type":"integer","enum":[1]}`, `{}`, `[]`,
	} {
		if _, ok := form.Parse([]byte(`{"properties":{"f":` + field + `}}`)); ok {
			t.Errorf("%s was taken", field)
		}
	}
}
