package cli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/daemon"
	"github.com/beckon/beckon/internal/version"
)

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon",
		Long: `Run the daemon. It needs no configuration, and finds a running Codex by itself.
Its state is in $BECKON_HOME (default ~/.beckon).`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := config.FindHome()
			if err != nil {
				return err
			}
			cfg, err := config.Load(home)
			if err != nil {
				return err
			}
			out := outputOf(cmd)
			return daemon.Run(cmd.Context(), daemon.Options{
				Home: home, Config: cfg, Log: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)),
				Ready: func(pageURL string) {
					out.linef("Beckon %s is serving at %s", version.String(), pageURL)
					out.linef("Open the inbox with `%s`, or answer here with `%s`.", out.paint(bold, "beckon open"), out.paint(bold, "beckon answer"))
				},
			})
		},
	}
}
