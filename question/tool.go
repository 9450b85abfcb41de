package question

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
)

// ParseArguments reads the arguments of the tool ask_user_question. Models get
// the shape slightly wrong, and a question is still worth asking then, so it
// refuses only broken JSON, an ask with nothing to ask, and one past a limit.
// Every prompt that it returns has a Name of its own.
func ParseArguments(data []byte) ([]Prompt, error) {
	if len(data) > MaxAskBytes {
		return nil, errAskTooLarge()
	}
	arguments, err := decode(data)
	if err != nil {
		return nil, Refuse(Invalid, "the arguments are not valid JSON: %v", err)
	}
	arguments = unquote(arguments)
	if fields, ok := arguments.(map[string]any); ok && fields["questions"] != nil {
		arguments = fields["questions"]
	}
	var prompts []Prompt
	for _, entry := range asList(arguments) {
		if p := readPrompt(entry); !blank(p.Question) {
			prompts = append(prompts, p)
		}
	}
	if err := checkPrompts(prompts, 0); err != nil {
		return nil, err
	}
	nameUniquely(prompts)
	return prompts, nil
}

func decode(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // 1.10 is a version, not 1.1
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	return value, nil
}

// unquote opens a list or an object that was sent as a JSON string.
func unquote(value any) any {
	if s, ok := value.(string); ok {
		switch inner, _ := decode([]byte(s)); inner.(type) {
		case []any, map[string]any:
			return inner
		}
	}
	return value
}

func asList(value any) []any {
	value = unquote(value)
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// asText returns the first of the values that reads as text and is not blank.
func asText(values ...any) string {
	for _, value := range values {
		var s string
		switch v := value.(type) {
		case string:
			s = v
		case json.Number:
			s = v.String()
		case bool:
			s = strconv.FormatBool(v)
		}
		if !blank(s) {
			return s
		}
	}
	return ""
}

func readPrompt(entry any) Prompt {
	fields, ok := unquote(entry).(map[string]any)
	if !ok {
		text, _ := entry.(string)
		return Prompt{Question: text}
	}
	p := Prompt{
		Name:     asText(fields["id"]),
		Header:   asText(fields["header"]),
		Question: asText(fields["question"], fields["title"], fields["text"], fields["prompt"]),
	}
	if p.Question == "" {
		p.Header, p.Question = "", p.Header
	}
	p.MultiSelect, _ = strconv.ParseBool(asText(fields["multi_select"], fields["multiSelect"], fields["multiple"]))
	for _, entry := range asList(fields["options"]) {
		if o := readOption(entry); o.Label != "" {
			p.Options = append(p.Options, o)
		}
	}
	return p
}

func readOption(entry any) Option {
	fields, ok := entry.(map[string]any)
	if !ok {
		return Option{Label: asText(entry)}
	}
	label, description := asText(fields["label"], fields["value"], fields["text"], fields["title"]), asText(fields["description"])
	if label == "" {
		return Option{Label: description}
	}
	return Option{Label: label, Description: description}
}

// nameUniquely names the prompts whose id is missing or repeated, and never
// takes a name that the model gave to another.
func nameUniquely(prompts []Prompt) {
	holder := map[string]int{}
	for i, p := range slices.Backward(prompts) {
		holder[p.Name] = i
	}
	for i, p := range prompts {
		if p.Name != "" && holder[p.Name] == i {
			continue
		}
		stem := "q"
		if p.Name != "" {
			stem = strings.TrimSpace(p.Name) + "_"
		}
		for n := i + 1; ; n++ {
			name := stem + strconv.Itoa(n)
			if _, taken := holder[name]; !taken {
				prompts[i].Name, holder[name] = name, i
				break
			}
		}
	}
}

// Result is what the tool ask_user_question returns.
type Result struct {
	Answers    []ResultAnswer `json:"answers"`
	Unanswered []Unanswered   `json:"unanswered,omitempty"`
}

// ResultAnswer is one question's entry in a Result. It is empty if the question got no answer.
type ResultAnswer struct {
	ID       string   `json:"id"`
	Selected []string `json:"selected"` // never nil
	Custom   string   `json:"custom,omitempty"`
}

// Unanswered says why a question got no answer.
type Unanswered struct {
	ID     string `json:"id"`
	Reason string `json:"reason"` // "skipped", "expired" or "withdrawn"
}

// ResultOf returns the tool's result for the questions of an ask, none of which is open.
func ResultOf(questions []Question) Result {
	result := Result{Answers: make([]ResultAnswer, len(questions))}
	for i, q := range questions {
		entry, reason := ResultAnswer{ID: q.Name, Selected: []string{}}, ""
		switch {
		case q.State == Expired:
			reason = "expired"
		case q.Answer == nil || q.State == Undelivered:
			reason = "withdrawn"
		case q.Answer.Skipped:
			reason = "skipped"
		default:
			entry.Selected, entry.Custom = append(entry.Selected, q.Answer.Selected...), q.Answer.Custom
		}
		result.Answers[i] = entry
		if reason != "" {
			result.Unanswered = append(result.Unanswered, Unanswered{ID: q.Name, Reason: reason})
		}
	}
	return result
}
