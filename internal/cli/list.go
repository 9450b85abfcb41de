package cli

import (
	"context"
	"fmt"
	"io"
	"iter"
	"path/filepath"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

func listCommand() *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the open questions, oldest first",
		Args:    cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			questions := c.List(cmd.Context(), question.Open)
			if all {
				questions = c.List(cmd.Context())
			}
			if asJSON {
				return printArray(cmd.OutOrStdout(), questions)
			}
			return printList(outputOf(cmd), questions, all)
		}),
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "add the questions that are no longer open")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

// printArray streams, since a whole history can be long.
func printArray(w io.Writer, questions iter.Seq2[question.Question, error]) error {
	separator, end := "[\n", "[]\n"
	for q, err := range questions {
		if err != nil {
			return err
		}
		text, err := encodeJSON(q)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(w, separator+text); err != nil {
			return err
		}
		separator, end = ",\n", "\n]\n"
	}
	_, err := io.WriteString(w, end)
	return err
}

func printList(out output, questions iter.Seq2[question.Question, error], all bool) error {
	var rows [][]string
	var machines []string
	several := false
	for q, err := range questions {
		if err != nil {
			return err
		}
		row := []string{out.paint(cyan, plain.Line(q.ID)), age(q.AskedAt)}
		if all {
			row = append(row, out.state(q.State))
		}
		rows = append(rows, append(row, plain.Line(q.Agent.Kind), place(q.Agent), summary(q)))
		machines = append(machines, q.Agent.Machine)
		several = several || q.Agent.Machine != machines[0]
	}
	switch {
	case len(rows) == 0 && all:
		out.linef("No questions.")
		return nil
	case len(rows) == 0:
		out.linef("No open questions.")
		return nil
	}
	header := out.header("ID", "AGE", "AGENT", "PROJECT", "QUESTION")
	if all {
		header = out.header("ID", "AGE", "STATE", "AGENT", "PROJECT", "QUESTION")
	}
	if agent := len(header) - 3; several {
		for i, row := range rows {
			row[agent] += "@" + plain.Line(machines[i])
		}
	}
	out.table(append([][]string{header}, rows...))
	return nil
}

// place names an agent's project and branch in a few columns.
func place(agent question.Agent) string {
	if agent.Dir == "" {
		return "-"
	}
	name := filepath.Base(agent.Dir)
	if agent.Branch != "" {
		name += ":" + agent.Branch
	}
	return ansi.Truncate(plain.Line(name), 28, "…")
}

// summary is a question on one line.
func summary(q question.Question) string {
	text := q.Question
	if q.Kind == question.KindApproval {
		text += " " + q.Detail
	}
	if q.Count > 1 {
		text = fmt.Sprintf("(%d/%d) %s", q.Index+1, q.Count, text)
	}
	return ansi.Truncate(plain.Line(text), 200, "…")
}

func openQuestions(ctx context.Context, c *client.Client) ([]question.Question, error) {
	var open []question.Question
	for q, err := range c.List(ctx, question.Open) {
		if err != nil {
			return nil, err
		}
		open = append(open, q)
	}
	return open, nil
}

// completeID offers the open questions to the shell.
func completeID(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var completions []cobra.Completion
	if c, err := client.New(client.Options{}); err == nil && len(args) == 0 {
		defer c.Close()
		open, _ := openQuestions(cmd.Context(), c) // with no daemon there is nothing to offer
		for _, q := range open {
			completions = append(completions, cobra.CompletionWithDesc(plain.Line(q.ID), summary(q)))
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp
}
