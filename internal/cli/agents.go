package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

func agentsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "agents",
		Short: "List the running agents, the longest stopped first",
		Long: `List the running agents, the longest stopped first. An agent is working, waiting
for an answer, idle after its turn, or failed. "beckon tell" gives an idle or failed
one its next prompt, and "beckon jump" goes to its terminal.`,
		Args: cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			agents, err := c.Agents(cmd.Context())
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd.OutOrStdout(), append([]question.AgentStatus{}, agents...))
			case len(agents) == 0:
				outputOf(cmd).linef("No agents are running. `beckon doctor` says which are connected.")
				return nil
			}
			summaries := map[string]string{}
			for q, err := range c.Find(cmd.Context(), openAndTurns()) {
				if err != nil {
					return err
				}
				summaries[q.ID] = summary(q)
			}
			outputOf(cmd).agents(agents, summaries)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

// agents prints each agent with the summary of its open question, or else with its title.
func (o output) agents(agents []question.AgentStatus, summaries map[string]string) {
	several := slices.ContainsFunc(agents, func(a question.AgentStatus) bool { return a.Machine != agents[0].Machine })
	colours := map[question.AgentState]style{question.AgentWorking: green, question.AgentWaiting: yellow, question.AgentFailed: red}
	rows := [][]string{o.header("ID", "STATE", "FOR", "AGENT", "PROJECT", "PLACE", "ABOUT")}
	for _, a := range agents {
		rows = append(rows, []string{
			o.paint(cyan, plain.Line(a.ID)), o.paint(colours[a.State], plain.Line(string(a.State))), age(a.Since),
			kindOf(a.Agent, several), o.project(a.Agent), plain.Line(cmp.Or(a.Place, "-")), cmp.Or(summaries[a.Question], plain.Line(a.Title)),
		})
	}
	o.table(rows)
}

// agentIDs offers the shell the agents that are in one of the states or, given none, all.
func agentIDs(states ...question.AgentState) func(context.Context, *client.Client) []cobra.Completion {
	return func(ctx context.Context, c *client.Client) (completions []cobra.Completion) {
		agents, _ := c.Agents(ctx) // with no daemon there is nothing to offer
		for _, a := range agents {
			if len(states) == 0 || slices.Contains(states, a.State) {
				about := strings.Join([]string{string(a.State), a.Kind, output{}.project(a.Agent), a.Place, a.Title}, " ")
				completions = append(completions, cobra.CompletionWithDesc(plain.Line(a.ID), plain.Line(about)))
			}
		}
		return completions
	}
}
