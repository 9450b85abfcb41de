package codex

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// How Codex's dialog words what is not one of the options.
const (
	noneOfTheAbove = "None of the above"
	userNote       = "user_note: "
)

// input is the reply to blocking questions, which the model is given as it stands.
type input struct {
	Answers map[string]inputAnswer `json:"answers"`
}

type inputAnswer struct {
	Answers []string `json:"answers"`
}

// maxInputCharacters keeps the answers to one call under the 48,000 bytes, of up
// to three a character, past which Codex cuts the middle out of a tool's output.
const maxInputCharacters = 15000

func inputPrompt(questions []appserver.Question) prompt {
	p := prompt{Ask: question.Ask{Prompts: inputPrompts(questions)}, reply: func(a ask) any { return inputOf(a) }}
	ids := map[string]bool{}
	for _, q := range questions {
		ids[q.ID] = true
	}
	if len(ids) < len(questions) { // a reply has room for one answer to each id
		p.Announce, p.Note = true, unknownForm
	}
	return p
}

func inputPrompts(questions []appserver.Question) []question.Prompt {
	prompts := make([]question.Prompt, len(questions))
	for i, q := range questions {
		prompts[i] = question.Prompt{
			Name: q.ID, Header: q.Header, Question: q.Question, Secret: q.IsSecret,
			Rule: &question.Rule{MaxLength: maxInputCharacters / len(questions)},
		}
		for _, o := range q.Options {
			prompts[i].Options = append(prompts[i].Options, question.Option{Label: o.Label, Description: o.Description})
		}
	}
	return prompts
}

// inputOf words an ask's answers as the keyboard would have.
func inputOf(a ask) input {
	in := input{map[string]inputAnswer{}}
	for _, r := range a {
		words := append([]string{}, r.Answer.Selected...)
		if r.Answer.Custom != "" {
			if len(words) == 0 && len(r.Options) > 0 {
				words = append(words, noneOfTheAbove)
			}
			words = append(words, userNote+r.Answer.Custom)
		}
		in.Answers[r.Name] = inputAnswer{words}
	}
	return in
}

// judgeInput settles blocking questions by what the model was given as their output.
func judgeInput(a ask, output string) source.Outcome {
	var given input
	switch {
	case json.Unmarshal([]byte(output), &given) != nil || given.Answers == nil: // the call was cancelled
		return source.Dropped(turnEnded)
	case marked(a[0]) && given.equal(inputOf(a)):
		return source.Taken()
	case len(given.Answers) == 0 && a.memo().Timed && marked(a[0]):
		return source.Dropped(gaveUp)
	case len(given.Answers) == 0 && a.memo().Timed:
		return source.Expired(gaveUp)
	}
	answers := make([]*question.Answer, len(a))
	for i, r := range a {
		answers[i] = given.answerTo(r.Question)
	}
	return source.Elsewhere(answers...)
}

func (in input) equal(other input) bool {
	return maps.EqualFunc(in.Answers, other.Answers, func(a, b inputAnswer) bool { return slices.Equal(a.Answers, b.Answers) })
}

func (in input) answerTo(q question.Question) *question.Answer {
	words := in.Answers[q.Name].Answers
	a := &question.Answer{Skipped: len(words) == 0}
	for _, word := range words {
		if note, ok := strings.CutPrefix(word, userNote); ok {
			a.Custom = note
		} else {
			choose(a, q.Options, word)
		}
	}
	return a
}
