package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/doctor"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/internal/setup"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what is wrong, and how to mend it",
		Long: `Check the daemon, the configuration, each agent and chat, tmux and file modes.
The exit status is 1 if there is a problem (✗); a note (!) is not one.
The output is safe to paste into a bug report.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			session, err := setup.NewSession(setup.Options{In: cmd.InOrStdin()})
			if err != nil {
				return err
			}
			if problems := outputOf(cmd).findings(doctor.Examine(cmd.Context(), session, setupTargets())); problems > 0 {
				return exitError{status: exitFailed}
			}
			return nil
		},
	}
}

func (o output) findings(findings []doctor.Finding) (problems int) {
	marks := map[setup.Level]string{setup.OK: o.paint(green, "✓"), setup.Note: o.paint(yellow, "!"), setup.Problem: o.paint(red, "✗")}
	for _, found := range findings {
		o.linef("%s %s: %s", marks[found.Level], plain.Line(found.Subject), plain.Line(found.Text))
		o.block(faint, "    ", found.Fix)
		if found.Level == setup.Problem {
			problems++
		}
	}
	switch problems {
	case 0:
		o.linef("\nNo problems.")
	case 1:
		o.linef("\n1 problem.")
	default:
		o.linef("\n%d problems.", problems)
	}
	return problems
}

// setupNews is the line in which `status` says that set-up has something new to add, or "".
func setupNews(ctx context.Context) string {
	session, err := setup.NewSession(setup.Options{Quick: true})
	if err != nil || os.Getenv("BECKON_URL") != "" { // another daemon's agents are not this machine's
		return ""
	}
	names := session.Outdated(ctx, setupTargets())
	if len(names) == 0 {
		return ""
	}
	return "Set-up has something new to add for " + strings.Join(names, ", ") + ": run `beckon setup`."
}
