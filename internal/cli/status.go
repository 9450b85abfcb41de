package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/plain"
)

func statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say what is connected and what is waiting",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var status health.Status
			if err := callDaemon(cmd.Context(), http.MethodGet, "/v1/status", nil, &status); err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), status)
			}
			outputOf(cmd).status(status)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (o output) status(s health.Status) {
	o.linef("Beckon %s on %s, up %s", plain.Line(s.Version), plain.Line(s.Machine), age(s.StartedAt))
	o.linef("Inbox: %d open, %d answered and on their way; %s", s.Open, s.Answered, plain.Line(s.Web))
	if s.Away {
		o.linef("You are away: chat gets every question at once.")
	}
	if len(s.Links) > 0 {
		o.linef("\nConnections:")
	}
	for _, link := range s.Links {
		mark := o.paint(green, "✓")
		if !link.OK {
			mark = o.paint(red, "✗")
		}
		o.linef("  %s %s: %s", mark, plain.Line(link.Name), plain.Line(link.Detail))
		o.block(faint, "    ", link.Fix)
	}
	if len(s.Agents) == 0 {
		o.linef("\nNo running agent is being watched.")
		return
	}
	o.linef("\nAgents:")
	for _, agent := range s.Agents {
		if agent.Version != "" {
			agent.Kind += " " + agent.Version
		}
		if agent.Unverified {
			agent.Kind += " (unverified)"
		}
		agent.Machine = ""
		o.linef("  %s", describeAgent(agent.Agent))
		o.linef("    route: %s", plain.Line(agent.Route))
		if agent.NotRelayed != "" {
			o.linef("    %s", o.paint(yellow, "not relayed: "+plain.Line(agent.NotRelayed)))
		}
	}
}
