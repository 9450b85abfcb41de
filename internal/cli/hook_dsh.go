package cli

import (
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/agent/dsh"
)

func hookDSHCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "dsh",
		Short: "Relay one question or approval of DeepSeek Harness; its plugin runs this",
		Args:  cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			signal.Ignore(syscall.SIGPIPE) // live to report a Harness that has gone
			return dsh.Hook(cmd.Context(), c, cmd.InOrStdin(), cmd.OutOrStdout())
		}),
	}
}
