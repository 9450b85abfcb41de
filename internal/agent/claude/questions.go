package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/beckon/beckon/question"
)

// listSeparator stands between the items of a multiple choice's answer.
const listSeparator = ", "

func questionPrompts(raw json.RawMessage) ([]question.Prompt, error) {
	var questions []struct {
		Question, Header string
		MultiSelect      bool
		Options          []struct{ Label, Description, Preview string }
	}
	if err := json.Unmarshal(raw, &questions); err != nil {
		return nil, err
	}
	var prompts []question.Prompt
	seen := map[string]bool{}
	for _, q := range questions {
		if seen[q.Question] {
			return nil, errors.New("two questions have the same text, which is all that names an answer")
		}
		seen[q.Question] = true
		prompt := question.Prompt{Header: q.Header, Question: q.Question, MultiSelect: q.MultiSelect}
		var previews []string
		for _, o := range q.Options {
			prompt.Options = append(prompt.Options, question.Option{Label: o.Label, Description: o.Description})
			if o.Preview != "" {
				previews = append(previews, fmt.Sprintf("%s:\n%s", o.Label, o.Preview))
			}
		}
		prompt.Detail = strings.Join(previews, "\n\n")
		prompts = append(prompts, prompt)
	}
	return prompts, nil
}

// withAnswers returns the tool's input with the answers in it. Any that the model put there are dropped.
func withAnswers(input json.RawMessage, answered []question.Question) map[string]any {
	answers, notes := map[string]string{}, map[string]annotation{}
	for _, q := range answered {
		said := spell(q)
		if said.Text != "" {
			answers[q.Question] = said.Text
		}
		if said.Notes != "" {
			notes[q.Question] = annotation{said.Notes}
		}
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(input, &fields) // it has been read once, to make the ask
	updated := map[string]any{}
	for name, value := range fields {
		updated[name] = value
	}
	updated["answers"], updated["annotations"] = answers, notes
	return updated
}

type annotation struct {
	Notes string `json:"notes"`
}

// spelling is one answer as Claude Code holds it. The zero value is a skip.
type spelling struct {
	Text  string `json:"text"`
	Notes string `json:"notes,omitempty"`
}

// notesOnly is what Claude Code holds for a note with no choice. Like no text at all, it is no answer.
const notesOnly = "(notes only)"

// spell writes a question's answer as Claude Code's own dialog would.
func spell(q question.Question) spelling {
	a := q.Answer
	var chosen []string
	for _, i := range a.Options {
		chosen = append(chosen, optionName(q, i))
	}
	switch {
	case len(chosen) == 0:
		return spelling{Text: a.Custom}
	case !q.MultiSelect:
		return spelling{Text: chosen[0], Notes: a.Custom}
	}
	var items []string
	for _, item := range append(chosen, a.Custom) {
		if item != "" {
			items = append(items, quoteItem(item))
		}
	}
	return spelling{Text: strings.Join(items, listSeparator)}
}

// optionName is an option's label, unless the model could not tell that from no answer.
func optionName(q question.Question, i int) string {
	option := q.Options[i]
	if label := strings.TrimSpace(option.Label); label != "" && label != notesOnly {
		return option.Label
	}
	return strings.TrimSuffix(fmt.Sprintf("Option %d: %s", i+1, cmp.Or(option.Description, option.Label)), ": ")
}

func quoteItem(item string) string {
	if !strings.Contains(item, listSeparator) && !strings.Contains(item, `"`) {
		return item
	}
	return strings.TrimSuffix(toJSON(item), "\n")
}

// in reports whether the result that the model got holds the answer whole.
func (s spelling) in(result string) bool {
	return strings.Contains(result, `"="`+s.Text+`"`) && strings.Contains(result, s.Notes)
}

// read is the reverse of spell.
func (s spelling) read(q question.Question) *question.Answer {
	if s.Text == notesOnly {
		s.Text = ""
	}
	items := []string{s.Text}
	if q.MultiSelect {
		items = splitItems(s.Text)
	}
	answer := &question.Answer{Skipped: s == spelling{}}
	var free []string
	for _, item := range items {
		i := slices.IndexFunc(q.Options, func(o question.Option) bool { return o.Label == item })
		for j := range q.Options {
			if optionName(q, j) == item {
				i = j
			}
		}
		if i < 0 || item == "" {
			free = append(free, item)
			continue
		}
		answer.Options, answer.Selected = append(answer.Options, i), append(answer.Selected, q.Options[i].Label)
	}
	answer.Custom = strings.Join(free, listSeparator)
	if answer.Custom != "" && s.Notes != "" {
		answer.Custom += "\n"
	}
	answer.Custom += s.Notes
	return answer
}

func splitItems(list string) (items []string) {
	for list != "" {
		item, rest, _ := strings.Cut(list, listSeparator)
		if list[0] == '"' {
			decoder := json.NewDecoder(strings.NewReader(list))
			if decoder.Decode(&item) == nil {
				rest = strings.TrimPrefix(list[decoder.InputOffset():], listSeparator)
			}
		}
		items, list = append(items, item), rest
	}
	return items
}

// toJSON is for people and models, so it indents, and leaves <, > and & as they are.
func toJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // strings, and what came from JSON
	return text.String()
}
