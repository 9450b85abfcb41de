package api

import (
	"github.com/beckon/beckon/internal/headline"
	"github.com/beckon/beckon/question"
)

// shown is a question as the API sends it. A reader that asks for turns also
// gets the line that lists lead with, so that it need not work that out.
type shown struct {
	question.Question
	Headline string `json:"headline,omitempty"`
	Chinese  string `json:"headline_zh,omitempty"`
}

func show(q question.Question, turns bool) shown {
	if !turns || q.Erased {
		return shown{Question: q}
	}
	return shown{q, headline.Of(q), headline.InChinese(q)}
}

// listing is a [wire.Questions] of them.
type listing struct {
	Questions []shown `json:"questions"`
	Rev       int64   `json:"rev,omitempty"`
	Next      string  `json:"next,omitempty"`
}
