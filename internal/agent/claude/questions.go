package claude

import (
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

// spell writes a question's answer as Claude Code's own dialog would.
func spell(q question.Question) spelling {
	a := q.Answer
	switch {
	case len(a.Selected) == 0:
		return spelling{Text: a.Custom}
	case !q.MultiSelect:
		return spelling{Text: a.Selected[0], Notes: a.Custom}
	}
	var items []string
	for _, item := range append(slices.Clone(a.Selected), a.Custom) {
		if item != "" {
			items = append(items, quoteItem(item))
		}
	}
	return spelling{Text: strings.Join(items, listSeparator)}
}

func quoteItem(item string) string {
	if !strings.Contains(item, listSeparator) && !strings.Contains(item, `"`) {
		return item
	}
	return strings.TrimSuffix(toJSON(item), "\n")
}

// read is the reverse of spell.
func (s spelling) read(q question.Question) *question.Answer {
	items := []string{s.Text}
	if q.MultiSelect {
		items = splitItems(s.Text)
	}
	answer := &question.Answer{Skipped: s == spelling{}}
	var free []string
	for _, item := range items {
		i := slices.IndexFunc(q.Options, func(o question.Option) bool { return o.Label == item })
		if i < 0 {
			free = append(free, item)
			continue
		}
		answer.Options, answer.Selected = append(answer.Options, i), append(answer.Selected, item)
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
