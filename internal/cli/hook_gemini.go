package cli

import (
	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/agent/gemini"
	"github.com/beckon/beckon/internal/config"
)

// hookGeminiCommand prints nothing and does not fail, since Gemini CLI acts on a hook's output and status.
func hookGeminiCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "gemini",
		Short: "Pass on one hook event of Gemini CLI, given on stdin",
		Run: func(cmd *cobra.Command, _ []string) {
			if home, err := config.FindHome(); err == nil {
				_ = gemini.Relay(cmd.Context(), home.Socket(), cmd.InOrStdin())
			}
		},
	}
}
