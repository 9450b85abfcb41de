package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/place"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

func jumpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "jump [ID]",
		Short: "Bring the terminal of a question or an agent to the front",
		Long: `Bring the terminal of a question or an agent to the front. With no ID, go to the
question that has waited longest, or else to the agent that stopped first. With
nowhere to go, the exit status is 1.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeWith(agentIDs()),
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			ctx := cmd.Context()
			if len(args) == 0 {
				return jumpToLongestWaiting(ctx, c)
			}
			agents, err := c.Agents(ctx)
			if err != nil {
				return err
			}
			if at := slices.IndexFunc(agents, func(a question.AgentStatus) bool { return a.ID == readID(args[0]) }); at >= 0 {
				return jump(ctx, agents[at].ID, agents[at].Agent)
			}
			q, err := findQuestion(ctx, c, args[0])
			if question.ReasonOf(err) == question.NotFound {
				return fmt.Errorf("there is no question or agent %q", args[0])
			} else if err != nil {
				return err
			}
			return jump(ctx, q.ID, q.Agent)
		}),
	}
}

// jumpToLongestWaiting passes over what has no terminal here, or it would block the way to the rest.
func jumpToLongestWaiting(ctx context.Context, c *client.Client) error {
	open, err := waiting(ctx, c)
	if err != nil {
		return err
	}
	var first error
	for _, q := range turnsLast(open) {
		if err := jump(ctx, q.ID, q.Agent); err == nil {
			return nil
		} else if first == nil {
			first = err
		}
	}
	if first == nil {
		return errors.New("nowhere to go: nothing is waiting")
	}
	return first
}

// jump goes to the terminal of the agent that a question's or an agent's id stands for.
func jump(ctx context.Context, id string, agent question.Agent) error {
	if err := raiseTerminal(ctx, id); err != nil {
		where := agent.Kind + " " + agent.ID() + " on " + agent.Machine
		if agent.Place != "" {
			where += ", at " + agent.Place
		}
		return fmt.Errorf("cannot go to %s: %w", plain.Line(where), err)
	}
	return nil
}

func raiseTerminal(ctx context.Context, id string) error {
	if os.Getenv("BECKON_URL") != "" { // its processes are not this machine's
		return errors.New("BECKON_URL names another daemon")
	}
	var found wire.Terminal
	if err := callDaemon(ctx, http.MethodGet, "/v1/terminals/"+url.PathEscape(id), nil, &found); question.ReasonOf(err) == question.NotFound {
		return errors.New("it has no terminal on this machine")
	} else if err != nil {
		return err
	}
	terminal, err := place.Find(ctx, found.Sockets, found.PID)
	if err == nil {
		err = terminal.Raise(ctx)
	}
	if detached, ok := errors.AsType[*place.DetachedError](err); ok && isTerminal(os.Stdin) && os.Getenv("TMUX") == "" {
		attach := exec.Command(detached.Attach[0], detached.Attach[1:]...)
		attach.Stdin, attach.Stdout, attach.Stderr = os.Stdin, os.Stdout, os.Stderr
		return attach.Run()
	}
	return err
}
