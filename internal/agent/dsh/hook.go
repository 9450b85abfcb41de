// Package dsh relays DeepSeek Harness's questions and approvals.
//
// A plugin inside the Harness runs [Hook] once for each. They exchange three
// lines of JSON: the plugin's request, the hook's reply, and the plugin's
// verdict on who won, which may come before any reply. Only that verdict makes
// an answer delivered. If the plugin's end closes without one, the Harness is gone.
package dsh

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/beckon/beckon/question"
)

// Daemon is the part of the client that the hook needs.
type Daemon interface {
	Raise(ctx context.Context, ask question.Ask) ([]question.Question, error)
	Await(ctx context.Context, ask question.Ask) ([]question.Question, error)
	Report(ctx context.Context, reports ...question.Report) error
}

// decision is a person's answer in the Harness's terms: answers, or an approval's outcome.
type decision struct {
	Answers []question.ResultAnswer `json:"answers,omitempty"`
	Outcome string                  `json:"outcome,omitempty"`
	Reason  string                  `json:"reason,omitempty"`
}

// The outcomes that a person can give an approval.
const (
	allowedOnce = "allowed-once"
	rejected    = "rejected"
)

type reply struct {
	decision
	Error string `json:"error,omitempty"`
}

type verdict struct {
	Verdict  string `json:"verdict"` // empty if the Harness is gone
	decision        // what won, if the hook lost
}

const (
	// maxLineBytes leaves room beside the largest ask for what describes its agent.
	maxLineBytes = 2 * question.MaxAskBytes
	// farewell is how long a receipt may take once the hook has been told to stop.
	farewell = 2 * time.Second
)

var (
	cancelled   = question.Note{Code: "cancelled", Text: "The agent cancelled the question", Chinese: "智能体已取消此问题"}
	harnessGone = question.Note{Code: "agent_gone", Text: "DeepSeek Harness has ended", Chinese: "DeepSeek Harness 已退出"}
)

// Hook serves one request of the plugin, which is told of any error too.
func Hook(ctx context.Context, daemon Daemon, in io.Reader, out io.Writer) error {
	replies := json.NewEncoder(out)
	err := relay(ctx, daemon, in, replies)
	if err != nil {
		_ = replies.Encode(reply{Error: err.Error()}) // the plugin may be gone
	}
	return err
}

func relay(ctx context.Context, daemon Daemon, in io.Reader, replies *json.Encoder) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLineBytes)
	ask, err := readAsk(lines)
	if err != nil {
		return err
	}
	// Raising first gives the ids that a verdict needs, should it come before an answer.
	raised, err := daemon.Raise(ctx, ask)
	if err != nil {
		return err
	}
	verdicts := make(chan verdict, 1)
	go func() { verdicts <- readVerdict(lines) }()

	// Ending the wait withdraws the ask, so it must outlast the receipt.
	lingering, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(farewell, stop) })()
	type outcome struct {
		questions []question.Question
		err       error
	}
	settled := make(chan outcome, 1)
	go func() {
		questions, err := daemon.Await(lingering, ask)
		settled <- outcome{questions, err}
	}()

	for {
		select {
		case got := <-settled:
			if got.err != nil {
				return got.err
			}
			raised = got.questions
			if slices.ContainsFunc(raised, givenUp) {
				return errors.New("the question was withdrawn")
			}
			if replies.Encode(reply{decision: decisionOf(raised)}) != nil {
				return daemon.Report(lingering, question.Report{Ask: raised[0].Ask, State: question.Undelivered, Note: harnessGone})
			}
		case v := <-verdicts:
			return daemon.Report(lingering, v.reports(raised)...)
		case <-ctx.Done():
			return daemon.Report(lingering, question.Report{Ask: raised[0].Ask, State: question.Withdrawn, Note: cancelled})
		}
	}
}

func readAsk(lines *bufio.Scanner) (question.Ask, error) {
	if !lines.Scan() && errors.Is(lines.Err(), bufio.ErrTooLong) {
		return question.Ask{}, errors.New("the ask is larger than the limit of 1 MiB")
	}
	var r request
	if err := json.Unmarshal(lines.Bytes(), &r); err != nil {
		return question.Ask{}, fmt.Errorf("stdin holds no request of Beckon's Harness plugin: %w", err)
	}
	return r.ask()
}

// readVerdict takes anything but a verdict to mean that the Harness is gone.
func readVerdict(lines *bufio.Scanner) (v verdict) {
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &v) != nil {
		return verdict{}
	}
	return v
}

// givenUp reports whether people were told that this question will not reach the agent.
func givenUp(q question.Question) bool {
	return q.State == question.Withdrawn || q.State == question.Undelivered
}

// decisionOf leaves out which questions went unanswered: the Harness's schema is closed.
func decisionOf(questions []question.Question) decision {
	switch first := questions[0]; {
	case first.Kind == question.KindQuestion:
		return decision{Answers: question.ResultOf(questions).Answers}
	case first.Answer == nil:
		return decision{Outcome: rejected}
	case slices.Equal(first.Answer.Options, []int{question.Allow}):
		return decision{Outcome: allowedOnce}
	default:
		return decision{Outcome: rejected, Reason: first.Answer.Custom}
	}
}

func (v verdict) reports(questions []question.Question) []question.Report {
	ask := questions[0].Ask
	switch v.Verdict {
	case "won":
		return []question.Report{{Ask: ask, State: question.Delivered}}
	case "cancelled":
		return []question.Report{{Ask: ask, State: question.Undelivered, Note: cancelled}}
	case "lost":
		reports := make([]question.Report, len(questions))
		for i, q := range questions {
			reports[i] = question.Report{ID: q.ID, State: question.Elsewhere, Answer: v.answerTo(q)}
		}
		return reports
	}
	return []question.Report{{Ask: ask, State: question.Withdrawn, Note: harnessGone}}
}

// answerTo returns what was given on the Harness's own page, or nil if that is not known.
func (d decision) answerTo(q question.Question) *question.Answer {
	answer := &question.Answer{By: "dsh"}
	i := slices.IndexFunc(d.Answers, func(a question.ResultAnswer) bool { return a.ID == q.Name })
	switch {
	case d.Outcome == allowedOnce && q.Kind.Grants():
		answer.Selected = []string{q.Options[question.Allow].Label}
	case d.Outcome == rejected && q.Kind.Grants():
		answer.Selected = []string{q.Options[question.Deny].Label}
	case i >= 0:
		answer.Selected, answer.Custom = d.Answers[i].Selected, d.Answers[i].Custom
	default:
		return nil
	}
	for position, option := range q.Options {
		if slices.Contains(answer.Selected, option.Label) {
			answer.Options = append(answer.Options, position)
		}
	}
	answer.Skipped = len(answer.Selected) == 0 && answer.Custom == ""
	return answer
}
