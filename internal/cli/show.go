package cli

import (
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
		ValidArgsFunction: completeID,
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			q, err := c.Get(cmd.Context(), readID(args[0]))
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), q)
			}
			out := outputOf(cmd)
			out.question(q)
			out.options(q)
			if q.MultiSelect && q.State == question.Open {
				out.linef("  %s", out.paint(faint, "Choose one or more."))
			}
			out.linef("")
			out.receipt(q)
			out.history(q)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// readID forgives the capitals and spaces that copying by hand adds.
func readID(arg string) string { return strings.ToLower(strings.TrimSpace(arg)) }

// question prints all that a person needs to decide.
func (o output) question(q question.Question) {
	title := fmt.Sprintf("%s  %s", o.paint(cyan, plain.Line(q.ID)), plain.Line(string(q.Kind)))
	if q.Count > 1 {
		title += fmt.Sprintf(" %d of %d", q.Index+1, q.Count)
	}
	o.linef("%s from %s", title, describeAgent(q.Agent))
	if q.Context != "" {
		o.linef("")
		o.block(faint, "> ", q.Context)
	}
	o.linef("")
	if q.Header != "" {
		o.linef("%s", o.paint(faint, plain.Line(q.Header)))
	}
	o.block(bold, "", q.Question)
	if q.Detail != "" {
		o.linef("")
		o.block("0", "  │ ", q.Detail)
	}
	if q.Incomplete {
		o.linef("\n%s", o.paint(yellow, "Beckon could not get all of this, so it can be allowed only in the agent's terminal."))
	}
}

func describeAgent(a question.Agent) string {
	text := a.Kind
	if a.Title != "" {
		text += " “" + a.Title + "”"
	}
	if a.Dir != "" {
		text += " in " + project.ShortDir(a.Dir)
	}
	if a.Branch != "" {
		text += " (" + a.Branch + ")"
	}
	if a.Machine != "" {
		text += " on " + a.Machine
	}
	return plain.Line(text)
}

// block prints text behind a margin, so that none of its lines can pass for one of ours.
func (o output) block(s style, margin, text string) {
	for line := range strings.Lines(plain.Text(text)) {
		o.linef("%s%s", o.paint(faint, margin), o.paint(s, strings.TrimSuffix(line, "\n")))
	}
}

func (o output) options(q question.Question) {
	if len(q.Options) > 0 {
		o.linef("")
	}
	for i, option := range q.Options {
		mark := " "
		if q.Answer != nil && slices.Contains(q.Answer.Options, i) {
			mark = o.paint(green, "✓")
		}
		o.linef("%s %d. %s", mark, i+1, plain.Line(option.Label))
		o.block(faint, "     ", option.Description)
	}
}

// receipt prints the answer, if there is one, and how far it has come.
func (o output) receipt(q question.Question) {
	if a := q.Answer; a != nil {
		said := strings.Join(a.Selected, ", ")
		if a.Skipped {
			said = "skipped"
		}
		o.linef("Answer: %s", strings.TrimSpace(o.paint(bold, plain.Line(said))+" (by "+plain.Line(a.By)+")"))
		o.block(bold, "  │ ", a.Custom)
	}
	line := "State:  " + o.state(q.State)
	if q.Note.Text != "" {
		line += ". " + plain.Line(q.Note.Text)
	}
	if q.State == question.Open && !q.ExpiresAt.IsZero() {
		line += " until " + q.ExpiresAt.Local().Format(time.DateTime)
	}
	o.linef("%s", line)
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
