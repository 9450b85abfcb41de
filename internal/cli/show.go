package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/question"
)

func showCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "show ID",
		Short:             "Show one question, whole, with what happened to it",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeWith(openIDs),
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			q, err := findQuestion(cmd.Context(), c, args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), q)
			}
			out := outputOf(cmd)
			out.question(q)
			out.options(q)
			out.howToAnswer(q)
			out.linef("")
			out.receipt(q)
			out.history(q)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// The margins of text that is not Beckon's own.
const (
	saidMargin   = "> "   // what the agent says
	detailMargin = "  │ " // the command, diff or plan itself, or a person's answer
)

// question prints all that a person needs to decide.
func (o output) question(q question.Question) {
	show := plain.For(q)
	title := o.paint(cyan, plain.Line(q.ID)) + "  " + plain.Line(string(q.Kind))
	if q.Count > 1 {
		title += fmt.Sprintf(" %d of %d", q.Index+1, q.Count)
	}
	o.linef("%s", title)
	a := q.Agent
	from := plain.Line(a.Kind) + " " + a.ID()
	if a.Machine != "" {
		from += " on " + plain.Line(a.Machine)
	}
	for _, fact := range [][2]string{
		{"From:      ", from}, {"Title:     ", plain.Line(a.Title)}, {"Directory: ", show.Dir(project.ShortDir(a.Dir))},
		{"Branch:    ", plain.Line(a.Branch)}, {"Terminal:  ", plain.Line(a.Place)},
	} {
		if fact[1] != "" {
			o.entry(o.paint(faint, fact[0]), normal, fact[1])
		}
	}
	if q.Context != "" {
		o.linef("")
		o.block(faint, saidMargin, show.Context(q.Context))
	}
	o.linef("")
	if q.Erased {
		o.linef("Its text has been erased.")
		return
	}
	if !strings.EqualFold(q.Header, string(q.Kind)) {
		o.block(faint, saidMargin, show.Header(q.Header))
	}
	if q.Kind.Permits().Stop && q.Detail != "" { // the message ends with the question
		o.block(normal, saidMargin, show.Detail(q.Detail))
		return
	}
	o.block(bold, saidMargin, show.Question(q.Question))
	if q.Detail != "" {
		o.linef("")
		o.block(normal, detailMargin, show.Detail(q.Detail))
	}
	if q.Incomplete && len(q.Can) > 0 && q.Note.Text == "" { // a note gives its own reason
		o.linef("\n%s", o.paint(yellow, "Beckon could not get all of this, so it can be allowed only in the agent's terminal."))
	}
}

func (o output) options(q question.Question) {
	if len(q.Options) == 0 || terminalOnly(q) && q.Kind.Permits().WholeView { // the terminal's dialog has its own
		return
	}
	o.linef("")
	show := plain.For(q)
	for i, option := range q.Options {
		mark := " "
		if q.Answer != nil && slices.Contains(q.Answer.Options, i) {
			mark = o.paint(green, "✓")
		}
		o.entry(fmt.Sprintf("%s %d. ", mark, i+1), normal, show.Label(option.Label))
		o.block(faint, "     "+saidMargin, show.Description(option.Description))
	}
}

// terminalOnly reports whether q waits for an answer that Beckon cannot carry.
func terminalOnly(q question.Question) bool {
	return q.State == question.Open && len(q.Can) == 0 && q.Note.Code != noteProposed
}

// howToAnswer says what the options leave unsaid.
func (o output) howToAnswer(q question.Question) {
	switch id := plain.Line(q.ID); {
	case q.State != question.Open:
	case terminalOnly(q):
		o.linef("\nOnly the agent's own terminal can answer this: `beckon jump %s` goes there.", id)
	case q.Kind.Permits().Stop:
		o.linef("\nGive it its next prompt with `beckon tell %s TEXT`.", q.Agent.ID())
	case q.MultiSelect:
		o.linef("  %s", o.paint(faint, "Choose one or more."))
	}
}

// receipt prints the answer, if there is one, and how far it has come.
func (o output) receipt(q question.Question) {
	switch p := q.Proposal; {
	case p == nil:
	case p.Lost:
		o.answer(o.paint(red, "Did not count: "), q, p.Answer)
	case q.State == question.Open:
		o.answer("On its way: ", q, p.Answer)
	}
	if q.Answer != nil {
		o.answer("Answer: ", q, *q.Answer)
	}
	lead, rest := "State:  "+o.state(q.State), ""
	if q.State == question.Open && !q.ExpiresAt.IsZero() {
		lead += " until " + q.ExpiresAt.Local().Format(time.DateTime)
	}
	if q.Note.Text != "" {
		lead, rest = lead+". ", plain.Line(q.Note.Text)
	}
	o.entry(lead, normal, rest)
}

func (o output) answer(lead string, q question.Question, a question.Answer) {
	said := plain.For(q).Label(strings.Join(a.Selected, ", "))
	if a.Skipped {
		said = "skipped"
	}
	o.entry(lead, bold, strings.TrimSpace(said+" (by "+answerer(a)+")"))
	o.block(bold, detailMargin, a.Custom)
}

// answerer names who gave an answer. Anyone can take any name, so the id stays beside it.
func answerer(a question.Answer) string {
	if a.ByName != "" {
		return plain.Line(a.ByName + ", " + a.By)
	}
	return plain.Line(cmp.Or(a.By, "someone"))
}

func (o output) state(s question.State) string {
	colour := faint
	switch s {
	case question.Open:
		colour = bold
	case question.Delivered:
		colour = green
	case question.Answered, question.Unconfirmed:
		colour = yellow
	case question.Undelivered:
		colour = red
	}
	return o.paint(colour, plain.Line(string(s)))
}

// history leaves out the events, such as a mark, that changed nothing a person reads.
func (o output) history(q question.Question) {
	var rows [][]string
	same := func(a, b question.Event) bool { return a.State == b.State && a.Note == b.Note }
	for _, e := range slices.CompactFunc(slices.Clone(q.History), same) {
		rows = append(rows, []string{"", o.paint(faint, e.At.Local().Format(time.DateTime)), o.state(e.State), plain.Line(e.By), plain.Line(e.Note.Text)})
	}
	o.linef("\nHistory:")
	o.table(rows)
}
