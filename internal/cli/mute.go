package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/wire"
)

func muteCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mute DURATION",
		Short: "Keep your phone quiet for a time",
		Long: `Send cards without a sound, and no reminders, for a time. Slack and Feishu, which
cannot be silent, get none. At its end comes one list of what still waits.
"beckon mute 0s" ends it now.`,
		Example:           "  beckon mute 90m",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError("give a duration, such as 1h, or 0s to end a mute")
			}
			length, err := readDuration(args)
			if err != nil {
				return err
			}
			var now wire.Presence
			if err := callDaemon(cmd.Context(), http.MethodPut, "/v1/mute", wire.Mute{For: length}, &now); err != nil {
				return err
			}
			switch out := outputOf(cmd); {
			case now.QuietUntil.IsZero():
				out.linef("Not muted.")
			case now.MutedUntil.IsZero():
				out.linef("Not muted, but the quiet hours last until %s.", clock(now.QuietUntil))
			default:
				out.linef("Muted until %s: cards come without a sound, or wait, and no reminders.", clock(now.QuietUntil))
			}
			return nil
		},
	}
}
