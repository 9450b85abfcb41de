package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/question"
)

type askFlags struct {
	options []string
	multi   bool
	json    bool
	timeout time.Duration
}

func askCommand() *cobra.Command {
	var flags askFlags
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Ask a question and wait for the answer",
		Long: `Ask a question and wait. The answer is printed, one choice a line. If there is
none, nothing is printed and the exit status is 3.

With --json, the arguments of ask_user_question are read from stdin, and its
result is printed.`,
		Example: `  beckon ask "Ship it?" -o Yes -o No --timeout 5m
  echo '{"questions":[{"id":"db","question":"Which database?"}]}' | beckon ask --json`,
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case flags.json && len(args) > 0:
				return errors.New("with --json the questions come on stdin")
			case !flags.json && len(args) != 1:
				return errors.New("give one question, in quotes")
			case flags.timeout < 0:
				return errors.New("--timeout cannot be negative")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              withClient(flags.run),
	}
	cmd.Flags().StringArrayVarP(&flags.options, "option", "o", nil, "offer this `LABEL` (repeatable)")
	cmd.Flags().BoolVar(&flags.multi, "multi", false, "let several options be chosen")
	cmd.Flags().BoolVar(&flags.json, "json", false, "read and write the JSON of ask_user_question")
	cmd.Flags().DurationVar(&flags.timeout, "timeout", 0, "give up after this long; 0s is never (default: [ask] timeout, 12h)")
	cmd.MarkFlagsMutuallyExclusive("json", "option")
	cmd.MarkFlagsMutuallyExclusive("json", "multi")
	return cmd
}

func (f *askFlags) run(cmd *cobra.Command, c *client.Client, args []string) error {
	prompts, err := f.prompts(cmd.Context(), cmd.InOrStdin(), args)
	if err != nil {
		return err
	}
	dir, _ := os.Getwd() // a question from nowhere is still worth asking
	ask := question.Ask{Agent: question.Agent{Dir: dir, Branch: project.Branch(dir)}, Prompts: prompts}
	if cmd.Flags().Changed("timeout") {
		ask.Timeout = new(question.Duration(f.timeout))
	}
	questions, err := c.Await(cmd.Context(), ask)
	if errors.Is(err, context.Canceled) {
		return exitError{exitUnanswered, "interrupted: the question was withdrawn"}
	}
	if err != nil {
		return err
	}

	result := question.ResultOf(questions)
	signal.Ignore(syscall.SIGPIPE) // live to report a reader that has gone
	receipt := question.Report{Ask: questions[0].Ask, State: question.Delivered}
	if err = f.print(outputOf(cmd), result); err != nil {
		receipt.State = question.Undelivered
	}
	// Without this receipt the answer ends unconfirmed, which is true, so it is not worth failing for.
	_ = c.Report(cmd.Context(), receipt)
	switch {
	case err != nil:
		return fmt.Errorf("printing the answer: %w", err)
	case len(result.Unanswered) > 0:
		return exitError{exitUnanswered, "no answer: " + whyUnanswered(result)}
	}
	return nil
}

func (f *askFlags) prompts(ctx context.Context, stdin io.Reader, args []string) ([]question.Prompt, error) {
	if f.json {
		data, err := readAll(ctx, io.LimitReader(unicode.UTF8BOM.NewDecoder().Reader(stdin), question.MaxAskBytes+1))
		if err != nil {
			return nil, fmt.Errorf("reading stdin: %w", err)
		}
		return question.ParseArguments(data)
	}
	prompt := question.Prompt{Question: args[0], MultiSelect: f.multi}
	for _, label := range f.options {
		if strings.TrimSpace(label) == "" {
			return nil, usageError("an option needs a label")
		}
		prompt.Options = append(prompt.Options, question.Option{Label: label})
	}
	return []question.Prompt{prompt}, nil
}

// readAll gives up when ctx ends, which a read from a terminal or a pipe would not notice.
func readAll(ctx context.Context, r io.Reader) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(r)
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (f *askFlags) print(out output, result question.Result) error {
	if f.json {
		return printJSON(out, result)
	}
	lines := result.Answers[0].Selected
	if custom := result.Answers[0].Custom; custom != "" {
		lines = append(lines, custom)
	}
	if len(lines) == 0 {
		return nil
	}
	text := strings.Join(lines, "\n")
	if out.width > 0 { // a script gets the answer byte for byte
		text = plain.Text(text)
	}
	_, err := fmt.Fprintln(out, text)
	return err
}

func whyUnanswered(result question.Result) string {
	if len(result.Answers) == 1 {
		return result.Unanswered[0].Reason
	}
	var reasons []string
	for _, u := range result.Unanswered {
		reasons = append(reasons, fmt.Sprintf("%q %s", u.ID, u.Reason))
	}
	return strings.Join(reasons, ", ")
}
