package cli

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/width"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/question"
)

func answerCommand() *cobra.Command {
	var reply question.Reply
	cmd := &cobra.Command{
		Use:   "answer [ID [REPLY]]",
		Short: "Answer a question",
		Long: `Answer a question. REPLY is an option's label or number, several of them with
commas between for a multiple choice, or else free text. An approval or a plan
also takes y, yes, n and no, and a reason, in quotes, after a denial. With no
reply, a picker opens.

The start of an id is enough, except to allow. Read a command, a diff or a plan
with "beckon show ID" before you allow it.`,
		Example: `  beckon answer
  beckon answer k3f9x2mq7d SQLite
  beckon answer k3f9x2mq7d y
  beckon answer k3f deny "Not on main"`,
		ValidArgsFunction: completeWith(openIDs),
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
			for i := range reply.Options {
				reply.Options[i]--
			}
			return answerByID(cmd.Context(), c, outputOf(cmd), args[0], args[1:], reply)
		}),
	}
	cmd.Flags().IntSliceVarP(&reply.Options, "option", "o", nil, "choose option `N`, from 1 (repeatable)")
	cmd.Flags().StringVarP(&reply.Text, "text", "t", "", "answer with free `TEXT`, or give the reason for a denial")
	cmd.Flags().BoolVar(&reply.Skip, "skip", false, "give no answer, or dismiss a turn")
	cmd.Flags().BoolVar(&reply.Queue, "queue", false, "hold a Codex answer for the next turn")
	cmd.MarkFlagsMutuallyExclusive("skip", "option")
	cmd.MarkFlagsMutuallyExclusive("skip", "text")
	cmd.MarkFlagsMutuallyExclusive("skip", "queue")
	return cmd
}

func answerByID(ctx context.Context, c *client.Client, out output, id string, words []string, reply question.Reply) error {
	q, err := findQuestion(ctx, c, id)
	if err != nil {
		return err
	}
	reply.Typed = strings.Join(words, " ")
	if option, reason, ok := readVerdict(q, words); ok {
		reply.Typed, reply.Options, reply.Text = "", []int{option}, reason
	}
	// `show` prints it all, but a slip in a few letters must not allow what was never read.
	reply.SawAll = q.ID == readID(id)
	err = giveReply(ctx, c, out, q.ID, reply)
	if question.ReasonOf(err) == question.Unseen && !reply.SawAll && !q.Incomplete {
		return question.Refuse(question.Unseen, "to allow, give the whole id: read it with `beckon show %s`", q.ID)
	}
	return err
}

// readVerdict reads words that begin with an option of an approval or a plan,
// or with a yes or a no. The words after it are the reason.
func readVerdict(q question.Question, words []string) (option int, reason string, ok bool) {
	if !q.Kind.Permits().WholeView || len(words) == 0 {
		return 0, "", false
	}
	const longestLabel = 16 // in words; this keeps a long reason from being read at each of its own
	for n := min(len(words), longestLabel); n > 0; n-- {
		if answer, err := q.Resolve(question.Reply{Typed: strings.Join(words[:n], " "), SawAll: true}); err == nil {
			return answer.Options[0], strings.Join(words[n:], " "), true
		}
	}
	switch strings.ToLower(strings.TrimSpace(width.Fold.String(words[0]))) {
	case "y", "yes":
		return question.Allow, strings.Join(words[1:], " "), true
	case "n", "no": // in "no need to test", the first word is no verdict, and the rest alone says the opposite
		return question.Deny, strings.Join(words[1:], " "), len(words) <= 2
	}
	return 0, "", false
}

func giveReply(ctx context.Context, c *client.Client, out output, id string, reply question.Reply) error {
	reply.By = "cli"
	q, err := c.Answer(ctx, id, reply)
	if err != nil {
		return err
	}
	q = awaitReceipt(ctx, c, q)
	if out.receipt(q); q.Proposal != nil && q.Proposal.Lost {
		return exitError{status: exitUnanswered}
	}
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
	for changed, err := range c.Watch(ctx, client.Watching{Since: q.Rev, Turns: true}) {
		if err == nil && changed.ID == q.ID {
			if q = changed; !inTransit(q) {
				break
			}
		}
	}
	return q
}

// noteProposed marks an answer that a hub holds for the question's own machine.
const noteProposed = "proposed"

func inTransit(q question.Question) bool {
	sent := q.State == question.Answered && !q.SentAt.IsZero()
	return sent || q.Note.Code == "on_its_way" || q.Note.Code == noteProposed
}
