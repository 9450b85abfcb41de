package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/daemon"
	"github.com/beckon/beckon/internal/setup/service"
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
			err = serve(cmd, home)
			if err != nil && !errors.Is(err, daemon.ErrRunning) {
				// A service has no terminal to say it in.
				_ = os.WriteFile(home.LastFailure(), []byte(err.Error()), 0o600)
			}
			return err
		},
	}
}

func serve(cmd *cobra.Command, home config.Home) error {
	// Other commands end at a hang-up. The daemon reads its configuration again.
	ctx, stop := signal.NotifyContext(context.WithoutCancel(cmd.Context()), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	hangUp := make(chan os.Signal, 1)
	signal.Notify(hangUp, syscall.SIGHUP)

	cfg, err := config.Load(home)
	if err != nil || cmd.Context().Err() != nil {
		return err
	}
	out := outputOf(cmd)
	return daemon.Run(ctx, daemon.Options{
		Home: home, Config: cfg, Reload: hangUp, Log: slog.New(slog.NewTextHandler(service.LimitLog(cmd.ErrOrStderr(), home), nil)),
		Ready: func(pageURL string) {
			_ = os.Remove(home.LastFailure()) // there is usually none
			out.linef("Beckon %s is serving at %s", version.String(), pageURL)
			out.linef("Open the inbox with `%s`, or answer here with `%s`.", out.paint(bold, "beckon open"), out.paint(bold, "beckon answer"))
		},
	})
}
