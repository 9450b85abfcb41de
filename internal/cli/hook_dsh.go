package cli

import (
	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/agent/dsh"
	"github.com/beckon/beckon/internal/wire"
)

func hookDSHCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "dsh",
		Short: "Relay one question or approval of DeepSeek Harness, for a plugin that an earlier Beckon installed",
		Args:  cobra.NoArgs,
		RunE: insideAgent(func(cmd *cobra.Command, daemon *wire.Conn) error {
			return dsh.Hook(cmd.Context(), daemon, cmd.InOrStdin(), cmd.OutOrStdout())
		}),
	}
}
