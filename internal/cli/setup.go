package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/daemon"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/agents"
	"github.com/beckon/beckon/internal/setup/chats"
	"github.com/beckon/beckon/internal/setup/hub"
	"github.com/beckon/beckon/internal/setup/service"
)

// setupTargets lists what `beckon setup` can connect, in the order of its walk-through.
func setupTargets() []setup.Target {
	return slices.Concat(
		[]setup.Target{agents.Claude(), agents.Codex(), agents.DSH(), agents.Gemini(), agents.Opencode(), agents.Copilot()},
		chats.Targets(),
		[]setup.Target{hub.Target(), service.Target()},
	)
}

type setupFlags struct{ remove, dryRun, yes, test bool }

func setupCommand() *cobra.Command {
	var flags setupFlags
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Connect your agents and chats, and start Beckon at login",
		Long: `With no name, connect each agent that is installed, offer to start Beckon at
login and to connect a chat, and end with a test question. With --yes it connects
only the agents. With --remove it disconnects the agents, stops the service and
closes the cards that are open in chat.

It says what each change is for and asks first. A second run changes nothing.`,
		Example: `  beckon setup
  beckon setup claude --dry-run
  beckon setup service --yes
  beckon setup --remove`,
		Args: cobra.NoArgs,
		RunE: flags.run(setup.Walk(setupTargets())),
	}
	cmd.PersistentFlags().BoolVar(&flags.remove, "remove", false, "take out what set-up added, and nothing else")
	cmd.PersistentFlags().BoolVar(&flags.dryRun, "dry-run", false, "show the changes, and make none")
	cmd.PersistentFlags().BoolVarP(&flags.yes, "yes", "y", false, "make the changes without asking")
	cmd.PersistentFlags().BoolVar(&flags.test, "test", false, "end with a test question (default: true, except for --yes with no terminal)")
	for _, target := range setupTargets() {
		sub := &cobra.Command{Use: target.Name, Short: target.Short, Args: cobra.NoArgs, RunE: flags.run(target)}
		if target.Flags != nil {
			target.Flags(sub.Flags())
		}
		cmd.AddCommand(sub)
	}
	return cmd
}

func (f *setupFlags) run(target setup.Target) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		if !cmd.Flags().Changed("test") {
			f.test = !f.yes || isTerminal(os.Stdin) // a script is not kept waiting for a person
		}
		session, err := setup.NewSession(setup.Options{
			DryRun: f.dryRun, Yes: f.yes, Test: f.test, In: cmd.InOrStdin(), Out: cmd.OutOrStdout(),
			Serve: quietDaemon(cmd),
		})
		if err != nil {
			return err
		}
		if f.remove {
			err = session.Remove(cmd.Context(), target)
		} else {
			err = session.Add(cmd.Context(), target)
		}
		if errors.Is(err, context.Canceled) {
			return errors.New("interrupted")
		}
		return err
	}
}

// quietDaemon runs a daemon that logs only its troubles.
func quietDaemon(cmd *cobra.Command) setup.ServeFunc {
	return func(ctx context.Context, home config.Home, cfg config.Config, ready func()) error {
		log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
		return daemon.Run(ctx, daemon.Options{Home: home, Config: cfg, Log: log, Ready: func(string) { ready() }})
	}
}
