package codex

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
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

func inputPrompts(questions []appserver.Question) []question.Prompt {
	prompts := make([]question.Prompt, len(questions))
	for i, q := range questions {
		prompts[i] = question.Prompt{Name: q.ID, Header: q.Header, Question: q.Question, Secret: q.IsSecret}
		for _, o := range q.Options {
			prompts[i].Options = append(prompts[i].Options, question.Option(o))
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

// parseInput reports false for the output of a call that was cancelled.
func parseInput(output string) (in input, ok bool) {
	err := json.Unmarshal([]byte(output), &in)
	return in, err == nil && in.Answers != nil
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
