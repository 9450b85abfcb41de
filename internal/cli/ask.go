package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/place"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/question"
)

type askFlags struct {
	options                      []string
	multi, json, confirm, strict bool
	detail, from                 string
	timeout                      duration
}

func askCommand() *cobra.Command {
	var flags askFlags
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Ask a question and wait for the answer",
		Long: `Ask a question and wait. The answer is printed, one choice a line, and the exit
status is 0 whatever it says. If there is none, nothing is printed and the status
is 3. To go on only after a Yes, use --confirm.

With --json, the arguments of ask_user_question are read from stdin, and its
result is printed.`,
		Example: `  beckon ask "Deploy?" --confirm && ./deploy
  git diff | beckon ask "Commit this?" --confirm --strict --detail - --from nightly
  beckon ask "Which region?" -o eu -o us --strict --timeout 5m
  echo '{"questions":[{"id":"db","question":"Which database?"}]}' | beckon ask --json`,
		Args:              flags.check,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              withClient(flags.run),
	}
	cmd.Flags().StringArrayVarP(&flags.options, "option", "o", nil, "offer this `LABEL` (repeatable)")
	cmd.Flags().BoolVar(&flags.multi, "multi", false, "let several options be chosen")
	cmd.Flags().BoolVar(&flags.confirm, "confirm", false, "offer Yes and No, and exit with 1 for any answer but Yes")
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "take only the options: other text is refused, and the question stays open")
	cmd.Flags().StringVar(&flags.detail, "detail", "", "show this `FILE` below the question; - is stdin")
	cmd.Flags().StringVar(&flags.from, "from", "", "ask under this `NAME`")
	cmd.Flags().BoolVar(&flags.json, "json", false, "read and write the JSON of ask_user_question")
	cmd.Flags().Var(&flags.timeout, "timeout", "give up after this long, such as 5m or 2d; 0s is never (default: [ask] timeout, 12h)")
	for _, other := range []string{"option", "multi", "confirm", "detail"} {
		cmd.MarkFlagsMutuallyExclusive("json", other)
	}
	cmd.MarkFlagsMutuallyExclusive("confirm", "multi")
	return cmd
}

func (f *askFlags) check(cmd *cobra.Command, args []string) error {
	switch {
	case f.json && len(args) > 0:
		return errors.New("with --json the questions come on stdin")
	case !f.json && len(args) != 1:
		return errors.New("give one question, in quotes")
	case f.confirm && len(f.options) > 0 && !slices.ContainsFunc(f.options, isYes):
		return errors.New("with --confirm, one of the options must be Yes")
	case f.strict && !f.json && !f.confirm && len(f.options) == 0:
		return errors.New("--strict needs options: give -o or --confirm")
	case cmd.Flags().Changed("detail") && f.detail == "":
		return errors.New("--detail needs a file, or - for stdin")
	}
	return nil
}

func isYes(label string) bool { return strings.EqualFold(strings.TrimSpace(label), "yes") }

func (f *askFlags) run(cmd *cobra.Command, c *client.Client, args []string) error {
	prompts, err := f.prompts(cmd.Context(), cmd.InOrStdin(), args)
	if err != nil {
		return err
	}
	for i := range prompts {
		prompts[i].Strict = f.strict
	}
	dir, _ := os.Getwd() // a question from nowhere is still worth asking
	agent := question.Agent{Kind: strings.TrimSpace(f.from), Dir: dir, Branch: project.Branch(dir), MainDir: project.MainDir(dir)}
	agent.Place = place.Own(cmd.Context())
	ask := question.Ask{Agent: agent, Prompts: prompts, PID: os.Getpid()}
	if cmd.Flags().Changed("timeout") {
		ask.Timeout = &f.timeout.Duration
	}
	stopSaying := sayWaiting()
	questions, err := c.Await(cmd.Context(), ask)
	stopSaying()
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
	case f.strict && slices.ContainsFunc(questions, answeredInText):
		return errors.New("the answer is not one of the options: the daemon is too old for --strict, so restart it")
	case f.confirm && !slices.ContainsFunc(result.Answers[0].Selected, isYes) && !strings.EqualFold(result.Answers[0].Custom, "y"):
		return exitError{status: exitFailed}
	}
	return nil
}

func answeredInText(q question.Question) bool {
	return len(q.Options) > 0 && q.Answer != nil && q.Answer.Custom != ""
}

// sayWaiting tells a person at the terminal why nothing happens. It holds back
// for a moment, so as not to say it of a question that is refused at once.
func sayWaiting() (stop func() bool) {
	return time.AfterFunc(200*time.Millisecond, func() {
		if isTerminal(os.Stderr) {
			fmt.Fprintln(os.Stderr, "Waiting for an answer, from chat, the web inbox or `beckon answer`.")
		}
	}).Stop
}

func (f *askFlags) prompts(ctx context.Context, stdin io.Reader, args []string) ([]question.Prompt, error) {
	if f.json {
		data, err := readText(ctx, stdin)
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
	if f.confirm && len(prompt.Options) == 0 {
		prompt.Options = []question.Option{{Label: "Yes"}, {Label: "No"}}
	}
	detail, err := readDetail(ctx, f.detail, stdin)
	if err != nil {
		return nil, fmt.Errorf("reading the detail: %w", err)
	}
	prompt.Detail = string(detail)
	return []question.Prompt{prompt}, nil
}

func readDetail(ctx context.Context, path string, stdin io.Reader) ([]byte, error) {
	switch path {
	case "":
		return nil, nil
	case "-":
		return readText(ctx, stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readText(ctx, file)
}

// readText reads just past the limit of an ask, which then refuses it.
func readText(ctx context.Context, r io.Reader) ([]byte, error) {
	return readAll(ctx, io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), question.MaxAskBytes+1))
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
