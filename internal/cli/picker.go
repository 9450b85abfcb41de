package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/menu"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// picker walks a person through the open questions.
type picker struct {
	client *client.Client
	open   *openSet
	out    output
	menu   *menu.Terminal
	queue  bool
}

// The entries that stand beside a question's own options.
const (
	pickText = -1 - iota
	pickSkip
	pickJump
	pickLater
)

// errJumped ends the picker, which would otherwise cover the terminal from a pop-up.
var errJumped = errors.New("went to the agent's terminal")

func runPicker(ctx context.Context, c *client.Client, out output, queue bool, args []string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	open, err := followOpen(ctx, c)
	if err != nil {
		return err
	}
	p := picker{c, open, out, menu.Open(os.Stdin, out, func(s string) string { return out.paint(cyan, s) }), queue}
	if len(args) == 1 {
		err = p.answerOne(ctx, args[0])
	} else {
		err = p.answerAll(ctx)
	}
	if errors.Is(err, menu.ErrLeft) || errors.Is(err, errJumped) || ctx.Err() != nil {
		return nil
	}
	return err
}

func (p picker) answerAll(ctx context.Context) error {
	seen := map[string]bool{}
	rest := func() []question.Question {
		return slices.DeleteFunc(p.open.list(), func(q question.Question) bool { return seen[q.ID] })
	}
	if len(rest()) == 0 {
		p.out.linef("No open questions.")
	}
	for {
		open := rest()
		if len(open) == 0 {
			return nil
		}
		id, err := open[0].ID, error(nil)
		if len(open) > 1 || len(seen) > 0 { // an Enter too many must not answer the next
			if id, err = p.choose(ctx, rest); err != nil {
				return err
			}
		}
		seen[id] = true
		err = p.answerOne(ctx, id)
		if question.ReasonOf(err) != "" {
			p.out.block(yellow, "! ", err.Error())
		} else if err != nil {
			return err
		}
		p.out.linef("")
	}
}

// choose returns the id of one of the questions, which come and go meanwhile.
func (p picker) choose(ctx context.Context, current func() []question.Question) (string, error) {
	var ids []string // an entry's value is its place in these, which never changes
	value, err := p.menu.Pick(ctx, p.open.changed, func() menu.List {
		open := current()
		agents := make([]question.Agent, len(open))
		for i, q := range open {
			agents[i] = q.Agent
		}
		var rows [][]string
		for i, who := range p.out.nameAgents(agents) {
			rows = append(rows, []string{age(open[i].AskedAt), who.name, who.project, summary(open[i])})
		}
		list := menu.List{Title: p.out.paint(bold, headingOf(open))}
		for i, label := range align(rows) {
			if !slices.Contains(ids, open[i].ID) {
				ids = append(ids, open[i].ID)
			}
			list.Entries = append(list.Entries, menu.Entry{Label: label, Value: slices.Index(ids, open[i].ID)})
		}
		return list
	})
	if err != nil {
		return "", err
	}
	return ids[value], nil
}

func headingOf(open []question.Question) string {
	turns := 0
	for _, q := range open {
		if q.Kind.Permits().Stop {
			turns++
		}
	}
	var parts []string
	if n := len(open) - turns; n > 0 {
		parts = append(parts, count(n, "open question"))
	}
	if turns > 0 {
		parts = append(parts, count(turns, "stopped agent"))
	}
	return strings.Join(parts, ", ")
}

func (p picker) answerOne(ctx context.Context, id string) error {
	q, err := findQuestion(ctx, p.client, id)
	if err != nil {
		return err
	}
	if q.State != question.Open {
		p.out.question(q)
		p.out.linef("")
		p.out.receipt(q)
		return closedRefusal(q)
	}
	asking, done := p.open.whileOpen(ctx, q.ID)
	defer done()
	choices := choicesOf(q)
	var picks []int
	if err = p.present(asking, q, choices); err == nil {
		picks, err = p.menu.Choose(asking, choices)
	}
	switch {
	case err != nil:
		p.pauseIfClosed(ctx, err)
		return err
	case picks[0] == pickLater:
		return nil
	case picks[0] == pickJump:
		if err := jump(ctx, q.ID, q.Agent); err != nil {
			return question.Refuse(question.Invalid, "%v", err)
		}
		return errJumped
	}
	return p.reply(ctx, asking, q, picks)
}

// pauseIfClosed returns what the person goes on typing for a question that closed under their hands.
func (p picker) pauseIfClosed(ctx context.Context, err error) string {
	if question.ReasonOf(err) != question.Closed {
		return ""
	}
	return p.menu.Pause(ctx, p.out.paint(yellow, plain.Line(err.Error())))
}

// present prints the question, a screen at a time if it would not fit above its choices.
func (p picker) present(ctx context.Context, q question.Question, choices menu.List) error {
	var text strings.Builder
	draft := output{&text, p.out.width - 1, p.out.colour}
	draft.question(q)
	// The list of choices cuts what does not fit a line, such as the exact rule of a wider permission.
	if !q.Accepts(question.CanChoose) || slices.ContainsFunc(q.Options, func(o question.Option) bool {
		return o.Description != "" || len(plain.For(q).Label(o.Label)) > p.out.width/2
	}) {
		draft.options(q)
	}
	if terminalOnly(q) && q.Note.Text == "" {
		draft.linef("\nOnly the agent's own terminal can answer this.")
	}
	draft.block(faint, "Note: ", plain.Line(q.Note.Text))
	if rows := strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n"); len(rows)+1+choices.Rows() > p.menu.Height() {
		if err := p.menu.Page(ctx, rows); err != nil {
			return err
		}
	}
	p.out.linef("%s", &text)
	return nil
}

// reply asks for any text that the picks call for, until the answer is one that the question takes.
func (p picker) reply(ctx, asking context.Context, q question.Question, picks []int) (err error) {
	reply := question.Reply{Skip: picks[0] == pickSkip, Queue: p.queue && q.Accepts(question.CanQueue), SawAll: true}
	var prompt string
	switch permits := q.Kind.Permits(); {
	case slices.Contains(picks, pickText) && permits.Stop:
		prompt = "Its next prompt"
	case slices.Contains(picks, pickText):
		prompt = "Your answer"
	case permits.WholeView && picks[0] == question.Deny && q.Accepts(question.CanText):
		prompt = "Tell the agent why (optional)"
	}
	reply.Options = slices.DeleteFunc(picks, func(i int) bool { return i < 0 })
	if prompt != "" {
		reply.Text, err = p.menu.Write(asking, prompt, func(text string) error {
			_, err := q.Resolve(question.Reply{Options: reply.Options, Text: text})
			return err
		})
		reply.Text += p.pauseIfClosed(ctx, err)
	}
	if err == nil {
		err = giveReply(ctx, p.client, p.out, q.ID, reply)
	}
	if err != nil && reply.Text != "" && !errors.Is(err, menu.ErrLeft) {
		p.out.linef("You had written:")
		p.out.block(normal, detailMargin, reply.Text)
	}
	return err
}

// choicesOf lists what can be done about an open question, with its options under the numbers that `show` prints.
func choicesOf(q question.Question) menu.List {
	permits := q.Kind.Permits()
	list := menu.List{Title: "Choose", Read: func(typed string) ([]int, error) { return readOptions(q, typed) }}
	add := func(offered bool, label string, value int) {
		if offered {
			list.Entries = append(list.Entries, menu.Entry{Label: label, Value: value, Alone: value < pickText})
		}
	}
	const later = "Decide later (it stays open)"
	add(permits.WholeView, later, pickLater) // first, since an Enter meant for the step before must not allow anything
	for i, option := range q.Options {
		add(q.Accepts(question.CanChoose) && (!q.Incomplete || i == question.Deny), fmt.Sprintf("%d. %s", i+1, plain.For(q).Label(option.Label)), i)
	}
	write, skip := "Write an answer…", "Give no answer (the agent goes on without one)"
	if permits.Stop {
		write, skip = "Write its next prompt…", "Dismiss it (nothing is sent)"
	}
	add(permits.Text && q.Accepts(question.CanText), write, pickText)
	add(q.Accepts(question.CanSkip), skip, pickSkip)
	add(q.Agent.Place != "", "Go to its terminal", pickJump)
	add(!permits.WholeView, later, pickLater)
	if q.MultiSelect && q.Accepts(question.CanChoose) {
		list.Title, list.Several = "Choose one or more", true
	}
	return list
}

// readOptions returns the options that a number or a label names, when typed at the list.
func readOptions(q question.Question, typed string) ([]int, error) {
	if option, _, ok := readVerdict(q, []string{typed}); ok {
		return []int{option}, nil
	}
	q.Rule = nil // it judges the whole answer, of which this may be a part
	answer, err := q.Resolve(question.Reply{Typed: typed, Numbered: true, SawAll: true})
	if question.ReasonOf(err) == question.Ambiguous {
		return nil, errors.New("that fits several options: use ↑↓")
	}
	if err == nil && len(answer.Options) == 0 {
		return nil, errors.New("to send your own words, first go to “Write” with ↑↓")
	}
	return answer.Options, nil
}
