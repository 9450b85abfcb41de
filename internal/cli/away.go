package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/wire"
)

func awayCommand() *cobra.Command {
	return switchAway("away", true, "Send every question to chat at once", "Away: chat gets every question at once.")
}

func backCommand() *cobra.Command {
	return switchAway("back", false, "Let chat wait for what you can answer at the desk", "Back: chat waits a moment for prompts that your terminal shows too.")
}

func switchAway(use string, away bool, short, done string) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := callDaemon(cmd.Context(), http.MethodPut, "/v1/away", wire.Away{Away: away}, nil); err != nil {
				return err
			}
			outputOf(cmd).linef("%s", done)
			return nil
		},
	}
}
