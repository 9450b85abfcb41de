package cli

import (
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/source/plugin"
	"github.com/beckon/beckon/internal/wire"
)

func pluginCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "plugin",
		Short: "Relay an agent's prompts, as JSON lines on stdin and stdout",
		Long: `Relay an agent's questions, approvals, plans and finished turns, as JSON lines
on stdin and stdout. Code that runs inside an agent starts this command, so any
agent can be added in any language. docs/extending.md describes the lines.`,
		Args: cobra.NoArgs,
		RunE: insideAgent(func(cmd *cobra.Command, daemon *wire.Conn) error {
			plugin.Serve(cmd.Context(), daemon, cmd.InOrStdin(), cmd.OutOrStdout())
			return nil
		}),
	}
}

// insideAgent connects a command that an agent starts, and lets it live to report an agent that has gone.
func insideAgent(run func(*cobra.Command, *wire.Conn) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		daemon, err := wire.ConnectFromEnv()
		if err != nil {
			return err
		}
		defer daemon.Close()
		signal.Ignore(syscall.SIGPIPE)
		return run(cmd, daemon)
	}
}
