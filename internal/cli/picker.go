package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/menu"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// picker walks a person through the open questions.
type picker struct {
	ctx    context.Context
	client *client.Client
	out    output
	menu   *menu.Terminal
	queue  bool
}

// The entries that stand beside a question's own options.
const (
	pickText = -1 - iota
	pickSkip
	pickLater
)

func runPicker(ctx context.Context, c *client.Client, out output, queue bool, args []string) error {
	p := picker{ctx, c, out, menu.Open(os.Stdin, out, func(s string) string { return out.paint(cyan, s) }), queue}
	var err error
	if len(args) == 1 {
		err = p.answerOne(readID(args[0]))
	} else {
		err = p.answerAll()
	}
	if errors.Is(err, menu.ErrLeft) {
		return nil
	}
	return err
}

func (p picker) answerOne(id string) error {
	q, err := p.client.Get(p.ctx, id)
	if err != nil {
		return err
	}
	return p.answer(q)
}

func (p picker) answerAll() error {
	seen := map[string]bool{}
	for {
		open, err := openQuestions(p.ctx, p.client)
		if err != nil {
			return err
		}
		open = slices.DeleteFunc(open, func(q question.Question) bool { return seen[q.ID] })
		switch {
		case len(open) == 0 && len(seen) == 0:
			p.out.linef("No open questions.")
			return nil
		case len(open) == 0:
			return nil
		}
		q, err := p.choose(open)
		if err != nil {
			return err
		}
		seen[q.ID] = true
		if err := p.answerOne(q.ID); question.ReasonOf(err) != "" {
			p.out.linef("%s", p.out.paint(yellow, plain.Line(err.Error())))
		} else if err != nil {
			return err
		}
		p.out.linef("")
	}
}

func (p picker) choose(open []question.Question) (question.Question, error) {
	if len(open) == 1 {
		return open[0], nil
	}
	entries := make([]menu.Entry, len(open))
	for i, q := range open {
		entries[i] = menu.Entry{Value: i, Label: fmt.Sprintf("%3s  %s  %s  %s", age(q.AskedAt), plain.Line(q.Agent.Kind), place(q.Agent), summary(q))}
	}
	i, err := p.menu.Choose(p.ctx, p.out.paint(bold, fmt.Sprintf("%d open questions", len(open))), entries)
	return open[i], err
}

func (p picker) answer(q question.Question) error {
	p.out.question(q)
	// The list below cuts what does not fit a line, such as the exact rule of a wider permission.
	if slices.ContainsFunc(q.Options, func(o question.Option) bool { return o.Description != "" || len(o.Label) > p.out.width/2 }) {
		p.out.options(q)
	}
	p.out.linef("")
	if len(q.Can) == 0 {
		p.out.receipt(q)
		return question.Refuse(question.Closed, "question %s cannot be answered here", q.ID)
	}
	picks, err := p.pick(q)
	if err != nil || picks[0] == pickLater {
		return err
	}
	reply := question.Reply{Skip: picks[0] == pickSkip, Queue: p.queue && q.Accepts(question.CanQueue)}
	switch {
	case slices.Contains(picks, pickText):
		reply.Text, err = p.menu.Write(p.ctx, "Your answer")
	case q.Kind.Grants() && picks[0] == question.Deny:
		reply.Text, err = p.menu.Write(p.ctx, "Tell the agent why (optional)")
	}
	if err != nil {
		return err
	}
	reply.Options = slices.DeleteFunc(picks, func(i int) bool { return i < 0 })
	return giveReply(p.ctx, p.client, p.out, q.ID, reply)
}

func (p picker) pick(q question.Question) ([]int, error) {
	var entries []menu.Entry
	for i, option := range q.Options {
		if !q.Incomplete || i == question.Deny {
			entries = append(entries, menu.Entry{Label: plain.Line(option.Label), Value: i})
		}
	}
	later := menu.Entry{Label: "Leave it for later", Value: pickLater, Alone: true}
	if q.Kind.Grants() {
		// An Enter meant for the step before must not allow anything.
		entries = append([]menu.Entry{later}, entries...)
	} else {
		entries = append(entries, menu.Entry{Label: "Write an answer…", Value: pickText}, menu.Entry{Label: "Skip it", Value: pickSkip, Alone: true}, later)
	}
	if q.MultiSelect {
		return p.menu.ChooseSeveral(p.ctx, "Choose one or more", entries)
	}
	pick, err := p.menu.Choose(p.ctx, "Choose", entries)
	return []int{pick}, err
}
