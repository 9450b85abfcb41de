package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/headline"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

func watchCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Print each change from now on, one a line",
		Long: `Print each question and turn as it opens and changes, one a line, until you
interrupt it. The daemon must be running at the start, and may restart after that.
A state that has been replaced by the time it is read may be left out, but never
the latest.`,
		Example: `  beckon watch --json | jq --unbuffered -r 'select(.state == "open") | .question'`,
		Args:    cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			ctx, out := cmd.Context(), outputOf(cmd)
			now, err := c.Rev(ctx)
			if err != nil {
				return err
			}
			for q, err := range c.Watch(ctx, client.Watching{Since: now, Turns: true}) {
				switch {
				case ctx.Err() != nil:
					return nil // an interruption is how it ends
				case err != nil:
				case asJSON:
					err = printJSON(out, q)
				default:
					_, err = fmt.Fprintln(out, out.change(q))
				}
				if err != nil {
					return err
				}
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each as a JSON object")
	return cmd
}

func (o output) change(q question.Question) string {
	return o.fit(strings.Join([]string{
		o.paint(faint, time.Now().Format(time.TimeOnly)), o.paint(cyan, plain.Line(q.ID)), o.state(q.State),
		kindOf(q.Agent, false) + "#" + q.Agent.ID(), o.project(q.Agent), outcome(q, headline.MaxWidth),
	}, "  "))
}
