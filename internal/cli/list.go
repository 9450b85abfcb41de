package cli

import (
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/headline"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

func listCommand() *cobra.Command {
	var all, asJSON bool
	var filter client.Filter
	var limit int
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the open questions, oldest first",
		Example: `  beckon list --turns
  beckon list --all --search migration --limit 20`,
		Args: cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			if cmd.Flags().Changed("limit") && limit < 1 {
				return usageError("--limit must be at least 1")
			}
			if !all {
				filter.States = []question.State{question.Open}
			}
			filter.NewestFirst = limit > 0
			questions := c.Find(cmd.Context(), filter)
			if limit > 0 {
				questions = firstReversed(questions, limit)
			}
			out := outputOf(cmd)
			if asJSON {
				return printArray(out, questions)
			}
			switch rows, err := listings(questions); {
			case err != nil:
				return err
			case len(rows) > 0:
				out.list(rows, all)
			case filter.Search != "":
				out.linef("No question matches.")
			case all:
				out.linef("No questions.")
			default:
				out.linef("No open questions.")
			}
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "add the questions that are no longer open")
	cmd.Flags().BoolVar(&filter.Turns, "turns", false, "add the turns that agents have finished or failed")
	cmd.Flags().IntVarP(&limit, "limit", "n", 0, "list only the newest `N`")
	cmd.Flags().StringVarP(&filter.Search, "search", "s", "", "list only those that hold this `TEXT`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

// firstReversed yields the first n questions, last to first.
func firstReversed(questions iter.Seq2[question.Question, error], n int) iter.Seq2[question.Question, error] {
	return func(yield func(question.Question, error) bool) {
		var first []question.Question
		for q, err := range questions {
			if err != nil {
				yield(q, err)
				return
			}
			if first = append(first, q); len(first) == n {
				break
			}
		}
		for _, q := range slices.Backward(first) {
			if !yield(q, nil) {
				return
			}
		}
	}
}

// printArray streams, since a whole history can be long.
func printArray(w io.Writer, questions iter.Seq2[question.Question, error]) error {
	separator, end := "[\n", "[]\n"
	for q, err := range questions {
		if err != nil {
			return err
		}
		text, err := encodeJSON(q)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(w, separator+text); err != nil {
			return err
		}
		separator, end = ",\n", "\n]\n"
	}
	_, err := io.WriteString(w, end)
	return err
}

// listed is the little that a list keeps of a question, which may hold a megabyte.
type listed struct {
	id, age, summary string
	state            question.State
	agent            question.Agent
}

func listing(q question.Question) listed {
	return listed{id: plain.Line(q.ID), age: age(q.AskedAt), summary: summary(q), state: q.State, agent: q.Agent}
}

func listings(questions iter.Seq2[question.Question, error]) (all []listed, err error) {
	for q, err := range questions {
		if err != nil {
			return nil, err
		}
		all = append(all, listing(q))
	}
	return all, nil
}

func (o output) list(questions []listed, withState bool) {
	agents := make([]question.Agent, len(questions))
	for i, q := range questions {
		agents[i] = q.agent
	}
	rows := [][]string{o.header("ID", "AGE", "STATE", "AGENT", "PROJECT", "QUESTION")}
	for i, who := range o.nameAgents(agents) {
		q := questions[i]
		rows = append(rows, []string{o.paint(cyan, q.id), q.age, o.state(q.state), who.name, who.project, q.summary})
	}
	if !withState {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 2, 3)
		}
	}
	o.table(rows)
}

type agentName struct{ name, project string }

// nameAgents names each agent as briefly as tells it from the others: with its
// machine if there are several, and with its id if it would look like another.
func (o output) nameAgents(agents []question.Agent) []agentName {
	several := slices.ContainsFunc(agents, func(a question.Agent) bool { return a.Machine != agents[0].Machine })
	names := make([]agentName, len(agents))
	first, shared := map[agentName]string{}, map[agentName]bool{}
	for i, a := range agents {
		name := agentName{kindOf(a, several), o.project(a)}
		if session, seen := first[name]; !seen {
			first[name] = a.Session
		} else if session != a.Session {
			shared[name] = true
		}
		names[i] = name
	}
	for i, a := range agents {
		if shared[names[i]] {
			names[i].name += "#" + a.ID()
		}
	}
	return names
}

func kindOf(a question.Agent, withMachine bool) string {
	kind := ansi.Truncate(plain.Line(a.Kind), 16, "…")
	if withMachine {
		kind += "@" + plain.Line(a.Machine)
	}
	return kind
}

// narrow reports whether the terminal has room only for what matters most.
func (o output) narrow() bool { return 0 < o.width && o.width < 100 }

// project names an agent's directory and, where there is room, its branch.
func (o output) project(a question.Agent) string {
	name, width := filepath.Base(a.Dir), 28
	switch {
	case a.Dir == "":
		return "-"
	case o.narrow():
		width = 14
	case a.Branch != "":
		name += ":" + a.Branch
	}
	return ansi.Truncate(plain.Line(name), width, "…")
}

// summary is a question on one line.
func summary(q question.Question) string {
	text := headline.Of(q)
	if q.Count > 1 {
		text = fmt.Sprintf("(%d/%d) %s", q.Index+1, q.Count, text)
	}
	if terminalOnly(q) {
		text = "(terminal) " + text
	}
	return text
}

// outcome is a question's summary and then its answer, for which the summary is cut to width.
func outcome(q question.Question, width int) string {
	if q.Answer == nil {
		return summary(q)
	}
	said := strings.TrimSpace(strings.Join(q.Answer.Selected, ", ") + " " + q.Answer.Custom)
	if q.Answer.Skipped {
		said = "skipped"
	}
	said = ansi.Truncate(plain.Line(said), headline.MaxWidth, "…")
	return fmt.Sprintf("%s → %s (by %s)", ansi.Truncate(summary(q), width, "…"), said, answerer(*q.Answer))
}
