package cli

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/question"
)

func answerCommand() *cobra.Command {
	var reply question.Reply
	cmd := &cobra.Command{
		Use:   "answer [ID [REPLY]]",
		Short: "Answer a question",
		Long: `Answer a question. REPLY is an option's label or number, several of them with
commas between for a multiple choice, or else free text. With no reply, a picker
opens.

Read a command, a diff or a plan with "beckon show ID" before you allow it.`,
		Example: `  beckon answer
  beckon answer k3f9x2mq7d SQLite
  beckon answer k3f9x2mq7d --option 2 --text "Not on main"`,
		ValidArgsFunction: completeID,
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			flagged := len(reply.Options) > 0 || cmd.Flags().Changed("text") || reply.Skip
			switch {
			case len(args) == 0 && flagged:
				return usageError("give the ID of the question to answer")
			case len(args) > 1 && flagged:
				return usageError("give a REPLY, or --option, --text or --skip, but not both")
			case len(args) <= 1 && !flagged:
				if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
					return usageError("the picker needs a terminal: give an ID and a reply")
				}
				return runPicker(cmd.Context(), c, outputOf(cmd), reply.Queue, args)
			}
			reply.Typed = strings.Join(args[1:], " ")
			for i := range reply.Options {
				reply.Options[i]--
			}
			return giveReply(cmd.Context(), c, outputOf(cmd), readID(args[0]), reply)
		}),
	}
	cmd.Flags().IntSliceVarP(&reply.Options, "option", "o", nil, "choose option `N`, from 1 (repeatable)")
	cmd.Flags().StringVarP(&reply.Text, "text", "t", "", "answer with free `TEXT`, or give the reason for a denial")
	cmd.Flags().BoolVar(&reply.Skip, "skip", false, "give no answer")
	cmd.Flags().BoolVar(&reply.Queue, "queue", false, "hold a Codex answer for the next turn")
	cmd.MarkFlagsMutuallyExclusive("skip", "option")
	cmd.MarkFlagsMutuallyExclusive("skip", "text")
	cmd.MarkFlagsMutuallyExclusive("skip", "queue")
	return cmd
}

func giveReply(ctx context.Context, c *client.Client, out output, id string, reply question.Reply) error {
	reply.By, reply.SawAll = "cli", true // `show` prints it all
	q, err := c.Answer(ctx, id, reply)
	if err != nil {
		return err
	}
	out.receipt(awaitReceipt(ctx, c, q))
	return nil
}

// receiptWait is about as long as a person will watch for a receipt.
const receiptWait = time.Second

// awaitReceipt follows an answer for a moment, while it is on its way.
func awaitReceipt(ctx context.Context, c *client.Client, q question.Question) question.Question {
	if !inTransit(q) {
		return q
	}
	ctx, cancel := context.WithTimeout(ctx, receiptWait)
	defer cancel()
	for changed, err := range c.Follow(ctx, q.Rev) {
		if err == nil && changed.ID == q.ID {
			if q = changed; !inTransit(q) {
				break
			}
		}
	}
	return q
}

func inTransit(q question.Question) bool {
	sent := q.State == question.Answered && !q.SentAt.IsZero()
	return sent || q.Note.Code == "on_its_way" || q.Note.Code == "proposed"
}
