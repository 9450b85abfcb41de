package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"charm.land/huh/v2"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// picker walks a person through the open questions.
type picker struct {
	ctx    context.Context
	client *client.Client
	out    output
	queue  bool
}

// The entries that stand beside a question's own options.
const (
	pickText = -1 - iota
	pickSkip
	pickLater
)

func (p picker) run(args []string) error {
	var err error
	if len(args) == 1 {
		err = p.answerOne(readID(args[0]))
	} else {
		err = p.answerAll()
	}
	if errors.Is(err, huh.ErrUserAborted) {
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
	entries := make([]huh.Option[int], len(open))
	narrow := output{width: max(p.out.width-6, 20)}
	for i, q := range open {
		entries[i] = huh.NewOption(narrow.fit(fmt.Sprintf("%3s  %s  %s  %s", age(q.AskedAt), plain.Line(q.Agent.Kind), place(q.Agent), summary(q))), i)
	}
	var i int
	err := p.ask(huh.NewSelect[int]().Title(fmt.Sprintf("%d open questions", len(open))).Options(entries...).Value(&i))
	return open[i], err
}

func (p picker) answer(q question.Question) error {
	p.out.question(q)
	p.out.linef("")
	if len(q.Can) == 0 {
		p.out.receipt(q)
		return question.Refuse(question.Closed, "question %s cannot be answered here", q.ID)
	}
	picks, err := p.pick(q)
	if err != nil || slices.Contains(picks, pickLater) {
		return err
	}
	reply := question.Reply{Skip: slices.Contains(picks, pickSkip), Queue: p.queue && q.Accepts(question.CanQueue)}
	switch {
	case slices.Contains(picks, pickText):
		err = p.ask(huh.NewText().Title("Your answer").Lines(3).ExternalEditor(false).Value(&reply.Text).Validate(notBlank))
	case q.Kind.Grants() && picks[0] == question.Deny:
		err = p.ask(huh.NewInput().Title("Tell the agent why (optional)").Value(&reply.Text))
	}
	if err != nil {
		return err
	}
	reply.Options = slices.DeleteFunc(picks, func(i int) bool { return i < 0 })
	return giveReply(p.ctx, p.client, p.out, q.ID, reply)
}

func (p picker) pick(q question.Question) ([]int, error) {
	var entries []huh.Option[int]
	for i, option := range q.Options {
		if q.Incomplete && i != question.Deny {
			continue
		}
		label := plain.Line(option.Label)
		if option.Description != "" {
			label += " — " + plain.Line(option.Description)
		}
		entries = append(entries, huh.NewOption(label, i))
	}
	later := huh.NewOption("Leave it for later", pickLater)
	if q.Kind.Grants() {
		// An Enter meant for the step before must not allow anything.
		entries = append([]huh.Option[int]{later}, entries...)
	} else {
		entries = append(entries, huh.NewOption("Write an answer…", pickText), huh.NewOption("Skip it", pickSkip), later)
	}
	if q.MultiSelect {
		var picks []int
		err := p.ask(huh.NewMultiSelect[int]().Title("Choose one or more").Options(entries...).Value(&picks).Validate(checkPicks))
		return picks, err
	}
	pick := entries[0].Value
	err := p.ask(huh.NewSelect[int]().Title("Choose").Options(entries...).Value(&pick))
	return []int{pick}, err
}

func (p picker) ask(field huh.Field) error {
	return huh.NewForm(huh.NewGroup(field)).RunWithContext(p.ctx)
}

func checkPicks(picks []int) error {
	switch {
	case len(picks) == 0:
		return errors.New("tick at least one, with space")
	case len(picks) > 1 && (slices.Contains(picks, pickSkip) || slices.Contains(picks, pickLater)):
		return errors.New("skipping or leaving it goes with no other choice")
	}
	return nil
}

func notBlank(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("write something, or press ctrl+c to leave")
	}
	return nil
}
