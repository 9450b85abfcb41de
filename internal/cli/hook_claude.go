package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/agent/claude"
	"github.com/beckon/beckon/internal/config"
)

// hookClaudeCommand never fails, not even on wrong usage: Claude Code shows a
// hook's errors to the person, and takes status 2 as an order to block the tool.
func hookClaudeCommand() *cobra.Command {
	var home string
	cmd := &cobra.Command{
		Use:   "claude",
		Short: "Relay one hook event of Claude Code, given on stdin",
		Run: func(cmd *cobra.Command, _ []string) {
			done := make(chan struct{})
			go func() { // reading stdin does not end at a signal
				defer close(done)
				defer func() { _ = recover() }() // a panic's status is 2
				if home == "" {
					found, err := config.FindHome()
					if err != nil {
						return
					}
					home = string(found)
				}
				_ = claude.Relay(cmd.Context(), config.Home(home).Socket(), os.Stdin, os.Stdout)
			}()
			select {
			case <-done:
			case <-cmd.Context().Done():
			}
		},
	}
	cmd.Flags().StringVar(&home, "home", "", "Beckon's home `directory`, in place of $BECKON_HOME")
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error { return nil })
	return cmd
}
