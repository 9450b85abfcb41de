package cli

import (
	"context"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

func awayCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "away [DURATION]",
		Short: "Send every question to chat at once",
		Long: `Say that you are away, until "beckon back" or for a time. Chat then gets every
question at once, and the turns that agents finish.

Beckon also notices by itself that you have left, after [notify] idle (5 minutes).`,
		Example:           "  beckon away 2h",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			away := wire.Away{Away: true}
			if len(args) > 0 {
				var err error
				if away.For, err = readDuration(args); err != nil {
					return err
				}
				if away.For == 0 {
					return usageError("give a time longer than 0s, or none to be away until `beckon back`")
				}
			}
			var set wire.Away // an older daemon knows no duration, and leaves it out
			if err := callDaemon(cmd.Context(), http.MethodPut, "/v1/away", away, &set); err != nil {
				return err
			}
			until := ""
			if set.For > 0 {
				until = " until " + clock(time.Now().Add(time.Duration(set.For)))
			}
			if away.For > 0 && set.For == 0 {
				until = " until `beckon back`, since the running daemon is too old to count the time"
			}
			outputOf(cmd).linef("Away%s: chat gets every question at once.", until)
			return nil
		},
	}
}

func backCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "back",
		Short: "End being away, and say what happened meanwhile",
		Args:  cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			var before wire.Presence
			_ = callDaemon(cmd.Context(), http.MethodGet, "/v1/presence", nil, &before) // an older daemon cannot say
			if err := callDaemon(cmd.Context(), http.MethodPut, "/v1/away", wire.Away{}, nil); err != nil {
				return err
			}
			out := outputOf(cmd)
			out.linef("Back: chat waits a moment for prompts that your terminal shows too.")
			if !before.AwaySince.IsZero() {
				if err := out.decidedSince(cmd.Context(), c, before.AwaySince); err != nil {
					return err
				}
			}
			open, err := listings(c.Find(cmd.Context(), openAndTurns()))
			switch {
			case err != nil:
				return err
			case len(open) == 0:
				out.linef("\nNothing waits for you.")
			default:
				out.linef("\n%s", out.paint(bold, "Waiting for you (`beckon answer` goes through them):"))
				out.list(open, false)
			}
			return nil
		}),
	}
}

// maxDecided keeps what still waits on the screen after a long absence.
const maxDecided = 15

func (o output) decidedSince(ctx context.Context, c *client.Client, since time.Time) error {
	var rows [][]string
	// An allowed command is not settled for as long as it runs.
	for _, filter := range []client.Filter{{SettledSince: since}, {States: []question.State{question.Answered}}} {
		filter.Turns = true
		for q, err := range c.Find(ctx, filter) {
			if err != nil {
				return err
			}
			if q.State != question.Open && !q.Erased && !q.UpdatedAt.Before(since) {
				rows = append(rows, []string{o.paint(cyan, plain.Line(q.ID)), o.state(q.State), o.project(q.Agent), outcome(q, 28)})
			}
		}
	}
	if len(rows) == 0 {
		return nil
	}
	o.linef("\n%s", o.paint(bold, "Decided since you left at "+clock(since)+":"))
	o.table(rows[max(len(rows)-maxDecided, 0):])
	if more := len(rows) - maxDecided; more > 0 {
		o.linef("and %d earlier: see `beckon list --all --turns`", more)
	}
	return nil
}
