package cli

import (
	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/agent/codex"
	"github.com/beckon/beckon/internal/config"
)

// hookCodexCommand prints nothing and does not fail, since Codex shows a hook's errors to the person.
func hookCodexCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "codex",
		Short: "Pass on what an approval of Codex is for, given on stdin",
		Run: func(cmd *cobra.Command, _ []string) {
			if home, err := config.FindHome(); err == nil {
				_ = codex.Hook(cmd.Context(), home.Socket(), cmd.InOrStdin())
			}
		},
	}
}
