package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/agent/mcp"
)

func mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tool ask_user_question to an MCP client",
		Long: `Serve the tool ask_user_question over stdin and stdout. An agent starts this
command itself, once it is in the agent's list of MCP servers; "beckon setup"
puts it there.`,
		Args: cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			signal.Ignore(syscall.SIGPIPE) // live to withdraw the questions of a client that has gone
			dir, _ := os.Getwd()           // a question from nowhere is still worth asking
			return mcp.Serve(cmd.Context(), mcp.Options{Daemon: c, In: os.Stdin, Out: os.Stdout, Dir: dir, Getenv: os.Getenv})
		}),
	}
}
