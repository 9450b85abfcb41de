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
from the hub. It cannot be undone, so it takes the whole id. The agent's own records
keep what they have, and so may a phone's notifications.`,
		Example:           "  beckon list --all --search password\n  beckon forget k3f9x2mq7d",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			id := readID(args[0])
			err := c.Forget(cmd.Context(), id)
			if err == nil {
				outputOf(cmd).linef("Erased %s.", plain.Line(id))
			}
			return err
		}),
	}
}
