package cli

import (
	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/plain"
)

func forgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "forget ID",
		Short: "Erase a settled question",
		Long: `Erase a settled question and its answer: from the database, from its cards and
from the hub. It cannot be undone. The agent's own records keep what they have,
and so may a phone's notifications.`,
		Example:           "  beckon list --all --search password\n  beckon forget k3f9x2mq7d",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			q, err := findQuestion(cmd.Context(), c, args[0])
			if err == nil {
				err = c.Forget(cmd.Context(), q.ID)
			}
			if err == nil {
				outputOf(cmd).linef("Erased %s.", plain.Line(q.ID))
			}
			return err
		}),
	}
}
