package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// readID forgives the capitals and spaces that copying by hand adds, and the # before an agent's id.
func readID(arg string) string {
	return strings.ToLower(strings.TrimPrefix(strings.TrimSpace(arg), "#"))
}

// shortestID keeps "answer 1 Yes", meant for the first in a list, from finding an id that begins with 1.
const shortestID = 3

// findQuestion returns the question with this id, or the only one whose id begins so.
// Settled questions count, or a reply meant for one that has just closed could reach another.
func findQuestion(ctx context.Context, c *client.Client, arg string) (question.Question, error) {
	id := readID(arg)
	q, missing := c.Get(ctx, id)
	if question.ReasonOf(missing) != question.NotFound || len(id) < shortestID {
		return q, missing
	}
	var fits []string
	for other, err := range c.Find(ctx, client.Filter{Turns: true, IDPrefix: id}) {
		if err != nil {
			return q, err
		}
		if q, fits = other, append(fits, other.ID); len(fits) > 1 {
			return q, question.Refuse(question.Ambiguous, "%q begins several ids, such as %s: give more of it", id, strings.Join(fits, " and "))
		}
	}
	if len(fits) == 0 {
		return q, missing
	}
	return q, nil
}

// waiting returns the open questions and turns, oldest first.
func waiting(ctx context.Context, c *client.Client) (open []question.Question, err error) {
	for q, err := range c.Find(ctx, openAndTurns()) {
		if err != nil {
			return nil, err
		}
		open = append(open, q)
	}
	return open, nil
}

func openAndTurns() client.Filter {
	return client.Filter{States: []question.State{question.Open}, Turns: true}
}

// completeWith offers the shell what offer finds, for a command's first argument.
func completeWith(offer func(context.Context, *client.Client) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (completions []cobra.Completion, _ cobra.ShellCompDirective) {
		if c, err := client.New(client.Options{}); err == nil && len(args) == 0 {
			defer c.Close()
			completions = offer(cmd.Context(), c)
		}
		return completions, cobra.ShellCompDirectiveNoFileComp
	}
}

func openIDs(ctx context.Context, c *client.Client) (completions []cobra.Completion) {
	open, _ := waiting(ctx, c) // with no daemon there is nothing to offer
	for _, q := range open {
		completions = append(completions, cobra.CompletionWithDesc(plain.Line(q.ID), summary(q)))
	}
	return completions
}
