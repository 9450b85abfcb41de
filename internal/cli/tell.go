package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/question"
)

func tellCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tell AGENT TEXT",
		Short: "Give a stopped agent its next prompt",
		Long: `Give an agent that has finished or failed its next prompt. AGENT is its id, which
"beckon agents" lists. If it has no open turn, the exit status is 3.`,
		Example: `  beckon tell 3571af "Renumber it, then run the tests"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return usageError("give an agent's id, and the text for it")
			}
			return nil
		},
		ValidArgsFunction: completeWith(agentIDs(question.AgentIdle, question.AgentFailed)),
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			turn, err := openTurn(cmd.Context(), c, readID(args[0]))
			if err != nil {
				return err
			}
			words := args[1:]
			if words[0] == "--" { // flags end at the id, so the parser has left it
				words = words[1:]
			}
			return giveReply(cmd.Context(), c, outputOf(cmd), turn, question.Reply{Text: strings.Join(words, " ")})
		}),
	}
	cmd.Flags().SetInterspersed(false) // a prompt may well name a flag
	return cmd
}

// openTurn returns the id of an agent's open turn, or says why it has none.
func openTurn(ctx context.Context, c *client.Client, agent string) (string, error) {
	open, err := waiting(ctx, c)
	if err != nil {
		return "", err
	}
	turns := slices.DeleteFunc(open, func(q question.Question) bool { return !q.Kind.Permits().Stop || q.Agent.ID() != agent })
	if len(turns) == 1 {
		return turns[0].ID, nil
	}
	if len(turns) > 1 {
		return "", question.Refuse(question.Ambiguous, "several agents have the id %s: find the turn with `beckon list --turns`, and use `beckon answer`", agent)
	}
	agents, err := c.Agents(ctx)
	if err != nil {
		return "", err
	}
	switch at := slices.IndexFunc(agents, func(a question.AgentStatus) bool { return a.ID == agent }); {
	case at < 0:
		return "", question.Refuse(question.NotFound, "there is no agent %q: `beckon agents` lists them", agent)
	case agents[at].State == question.AgentWaiting:
		return "", question.Refuse(question.Closed, "agent %s has no open turn: it waits for an answer, see `beckon show %s`", agent, agents[at].Question)
	default:
		return "", question.Refuse(question.Closed, "agent %s has no open turn: it is %s", agent, agents[at].State)
	}
}
