package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/question"
)

func statusCommand() *cobra.Command {
	var asJSON, short bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say what is connected and what is waiting",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := outputOf(cmd)
			if short {
				out.shortStatus(cmd.Context())
				return nil
			}
			var status health.Status
			if err := callDaemon(cmd.Context(), http.MethodGet, "/v1/status", nil, &status); err != nil {
				return withLastFailure(err)
			}
			if asJSON {
				return printJSON(out, status)
			}
			out.status(status)
			if news := setupNews(cmd.Context()); news != "" {
				out.linef("\n%s", out.paint(yellow, plain.Line(news)))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&short, "short", false, `print one line for a status bar, such as "2 waiting, 1 idle", or nothing`)
	cmd.MarkFlagsMutuallyExclusive("json", "short")
	return cmd
}

// shortStatus counts the agents that have a question or a turn open. A status
// bar has no room for errors, and must not hang on a daemon that has stopped.
func (o output) shortStatus(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var counts map[question.AgentState]int
	if callDaemon(ctx, http.MethodGet, "/v1/agents/waiting", nil, &counts) != nil {
		return
	}
	var parts []string
	for _, state := range []question.AgentState{question.AgentWaiting, question.AgentFailed, question.AgentIdle} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprint(counts[state], " ", state))
		}
	}
	if len(parts) > 0 {
		o.linef("%s", strings.Join(parts, ", "))
	}
}

// withLastFailure adds why this machine's daemon could not run, which a service has no terminal to say.
func withLastFailure(err error) error {
	home, homeErr := config.FindHome()
	if homeErr != nil || !errors.Is(err, client.ErrUnreachable) || os.Getenv("BECKON_URL") != "" {
		return err
	}
	why, readErr := os.ReadFile(home.LastFailure())
	info, statErr := os.Stat(home.LastFailure())
	if readErr != nil || statErr != nil {
		return err
	}
	return fmt.Errorf("%w\nIts last run, at %s, failed: %s", err, clock(info.ModTime()), why)
}

func (o output) status(s health.Status) {
	o.linef("Beckon %s on %s, up %s", plain.Line(s.Version), plain.Line(s.Machine), age(s.StartedAt))
	o.linef("Inbox: %d open, %d answered and on their way; %s", s.Open, s.Answered, plain.Line(s.Web))
	o.presence(s.Presence)
	if s.BrokenEdit != "" {
		o.linef("\n%s The last edit of the configuration is not in force:", o.paint(red, "✗"))
		o.block(normal, "    ", s.BrokenEdit)
	}
	if len(s.NeedRestart) > 0 {
		o.linef("\n%s Restart Beckon to put these keys in force: %s", o.paint(yellow, "!"), plain.Line(strings.Join(s.NeedRestart, ", ")))
	}
	if len(s.Links) > 0 {
		o.linef("\nConnections:")
	}
	for _, link := range s.Links {
		mark := o.paint(green, "✓")
		if !link.OK && link.Optional {
			mark = o.paint(yellow, "!")
		} else if !link.OK {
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
		o.entry("  ", normal, describeAgent(agent))
		o.entry("    reached by: ", normal, plain.Line(agent.Route))
		if agent.NotRelayed != "" {
			o.entry("    not relayed: ", yellow, plain.Line(agent.NotRelayed))
		}
	}
}

func (o output) presence(p health.Presence) {
	const then = "chat gets every question at once."
	switch {
	case !p.AwayUntil.IsZero():
		o.linef("You are away until %s: %s", clock(p.AwayUntil), then)
	case p.Away:
		o.linef("You are away: %s", then)
	case p.State == string(presence.Idle):
		o.linef("Nobody has typed here for a while: %s", then)
	case p.State == string(presence.Locked):
		o.linef("The screen is locked: %s", then)
	}
	if !p.QuietUntil.IsZero() {
		o.linef("Quiet until %s: cards come without a sound, or wait.", clock(p.QuietUntil))
	}
}

func describeAgent(a health.Agent) string {
	text := strings.TrimSpace(a.Kind + " " + a.Version)
	if a.Unverified {
		text += " (unverified)"
	}
	text += " #" + a.ID()
	if a.Title != "" {
		text += " “" + a.Title + "”"
	}
	if a.Dir != "" {
		text += " in " + project.ShortDir(a.Dir)
	}
	if a.Branch != "" {
		text += " (" + a.Branch + ")"
	}
	return plain.Line(text)
}
