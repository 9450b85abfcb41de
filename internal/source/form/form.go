// Package form turns the flat form that an MCP server asks a person to fill in
// into questions, and their answers into the values that its schema demands.
// Agents pass those values on unchecked, so each question carries its field's rule.
package form

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/beckon/beckon/question"
)

// Form is the requestedSchema of an elicitation.
type Form struct {
	Properties map[string]field
	Required   []string
}

type field struct {
	choices
	Type, Title, Description, Format string
	Items                            choices // of an array

	Minimum, Maximum                         *float64
	MinLength, MaxLength, MinItems, MaxItems int
	Pattern                                  string
}

// choices are the values that a field permits, in each of the ways that MCP lists them.
type choices struct {
	Enum, EnumNames []string
	OneOf, AnyOf    []choice
}

type choice struct{ Const, Title string }

// Parse reports false for a schema that is not a flat form, or that demands
// something which Beckon cannot check. A form may have no fields.
func Parse(schema []byte) (f Form, ok bool) {
	if json.Unmarshal(schema, &f) != nil || len(f.Properties) > question.MaxQuestions {
		return Form{}, false
	}
	for _, field := range f.Properties {
		scalar := slices.Contains([]string{"string", "number", "integer", "boolean"}, field.Type)
		listed := len(field.options())
		if field.Pattern != "" || listed > question.MaxOptions || !scalar && (field.Type != "array" || listed == 0) {
			return Form{}, false
		}
	}
	return f, true
}

func (f field) options() []choice {
	listed := f.choices
	switch f.Type {
	case "boolean":
		return []choice{{"true", "Yes"}, {"false", "No"}}
	case "array":
		listed = f.Items
	}
	all := slices.Concat(listed.OneOf, listed.AnyOf)
	for i, value := range listed.Enum {
		all = append(all, choice{Const: value})
		if i < len(listed.EnumNames) {
			all[len(all)-1].Title = listed.EnumNames[i]
		}
	}
	return all
}

// Prompts returns one question for each field, in the order of their names.
// Each begins with the server's message, which says what the form is for.
func (f Form) Prompts(message string) []question.Prompt {
	var prompts []question.Prompt
	for _, name := range slices.Sorted(maps.Keys(f.Properties)) {
		field := f.Properties[name]
		title := cmp.Or(field.Title, name)
		p := question.Prompt{
			Name: name, Header: title, Question: strings.TrimSpace(message + "\n\n" + cmp.Or(field.Description, title)),
			MultiSelect: field.Type == "array", Strict: true, Required: slices.Contains(f.Required, name),
			Rule: &question.Rule{
				Format: field.Format, Min: field.Minimum, Max: field.Maximum,
				MinLength: field.MinLength, MaxLength: field.MaxLength, MinChoices: field.MinItems, MaxChoices: field.MaxItems,
			},
		}
		if field.numeric() {
			p.Rule.Format = field.Type
		}
		if *p.Rule == (question.Rule{}) {
			p.Rule = nil
		}
		for _, c := range field.options() {
			p.Options = append(p.Options, question.Option{Label: cmp.Or(c.Title, c.Const, `""`)})
		}
		prompts = append(prompts, p)
	}
	return prompts
}

func (f field) numeric() bool { return f.Type == "number" || f.Type == "integer" }

// Content returns the values of the answered questions that Prompts gave. A skipped field is left out.
func (f Form) Content(answered []question.Question) map[string]any {
	content := map[string]any{}
	for _, q := range answered {
		if field, known := f.Properties[q.Name]; known && q.Answer != nil && !q.Answer.Skipped {
			content[q.Name] = field.value(*q.Answer)
		}
	}
	return content
}

func (f field) value(a question.Answer) any {
	var chosen []string
	for i, c := range f.options() {
		if slices.Contains(a.Options, i) {
			chosen = append(chosen, c.Const)
		}
	}
	trimmed := strings.TrimSpace(a.Custom)
	switch {
	case f.Type == "array":
		return chosen
	case f.Type == "boolean":
		return slices.Contains(chosen, "true")
	case len(chosen) > 0:
		return chosen[0]
	case f.Type == "integer" && strings.ContainsAny(trimmed, ".eE"): // a strict server refuses 3.0
		n, _ := strconv.ParseFloat(trimmed, 64) // its rule has checked it
		return json.Number(strconv.FormatFloat(n, 'f', 0, 64))
	case f.numeric():
		return json.Number(trimmed)
	case f.Format != "": // as its rule read it
		return trimmed
	}
	return a.Custom
}
