// Package dsh holds the plugin that relays DeepSeek Harness's questions,
// approvals, plans and turns through `beckon plugin`.
//
// The plugin of Beckon's first release runs [Hook] instead, once for each
// prompt. They exchange three lines of JSON: the plugin's request, the hook's
// reply, and the plugin's verdict on who won, which may come before any reply.
package dsh

import (
	"bufio"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/source/plugin"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// Plugin is the plugin's code, for [plugin.Script].
//
//go:embed plugin.mjs
var Plugin string

// request is the first release's first line.
type request struct {
	Session, Dir, Title, Context string
	OnScreen                     bool `json:"on_screen"`
	// Arguments are those of ask_user_question, or of the call that needs approval.
	Arguments json.RawMessage
	Approval  *struct{ Tool, Reason string }
}

// decision is the hook's reply, or with Verdict the plugin's last line.
type decision struct {
	Verdict string                  `json:"verdict,omitempty"`
	Answers []question.ResultAnswer `json:"answers,omitempty"`
	Outcome string                  `json:"outcome,omitempty"`
	Reason  string                  `json:"reason,omitempty"`
	Error   string                  `json:"error,omitempty"`
}

// The outcomes that a person can give an approval.
const (
	allowedOnce = "allowed-once"
	rejected    = "rejected"
)

// Hook serves one request by translating it for `beckon plugin`. The plugin is told of any error too.
func Hook(ctx context.Context, daemon *wire.Conn, in io.Reader, out io.Writer) error {
	input, replies := bufio.NewReader(in), json.NewEncoder(out)
	var r request
	if _, err := plugin.ReadLine(input, &r); err != nil {
		err = fmt.Errorf("stdin holds no request of Beckon's Harness plugin: %w", err)
		return errors.Join(err, replies.Encode(decision{Error: err.Error()}))
	}
	asked := r.line()
	lines := make(chan plugin.Line, 2)
	lines <- asked
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer close(lines)
		var last decision
		_, _ = plugin.ReadLine(input, &last) // anything but a verdict means that the Harness is gone
		lines <- last.line(asked.Key)
	}()
	var failure error
	plugin.NewRelay(daemon, func(reply plugin.Reply) error {
		if reply.Error != "" && reply.Error != plugin.Ended {
			failure = errors.New(reply.Error)
			defer cancel()
		}
		return replies.Encode(r.decision(reply))
	}).Run(ctx, lines)
	return failure
}

func (r request) line() plugin.Line {
	line := plugin.Line{Type: "ask", Agent: plugin.Agent{Kind: "dsh", Session: r.Session, Dir: r.Dir, Title: r.Title}, Arguments: r.Arguments}
	// A call's id is no key: a model may repeat one, and a call may need several approvals.
	line.Key, line.Context, line.OnScreen = rand.Text(), r.Context, r.OnScreen
	if a := r.Approval; a != nil {
		p := question.Prompt{Header: a.Tool, Question: fmt.Sprintf("Allow this call of %s?", a.Tool)}
		if a.Tool == "bash" {
			p.Detail = plainCommand(r.Arguments)
		}
		if p.Detail != "" {
			p.Question = "Run this command?"
		}
		if a.Reason != "" {
			p.Question += "\n" + a.Reason
		}
		line.Kind, line.Prompts = question.KindApproval, []question.Prompt{p}
	}
	return line
}

// plainCommand returns a shell command that says all there is to know about its call, or else "".
func plainCommand(arguments json.RawMessage) (command string) {
	var fields map[string]json.RawMessage
	_ = jsonlimit.Unmarshal(arguments, &fields) // then there is no command
	for name := range fields {
		if !slices.Contains([]string{"command", "description", "timeoutMs", "sandbox_permissions", "justification"}, name) {
			return ""
		}
	}
	_ = json.Unmarshal(fields["command"], &command)
	return command
}

func (r request) decision(reply plugin.Reply) (d decision) {
	switch {
	case reply.Error != "":
		d.Error = reply.Error
	case r.Approval == nil:
		for _, answer := range reply.Answers {
			d.Answers = append(d.Answers, answer.ResultAnswer)
		}
	case reply.Allow:
		d.Outcome = allowedOnce
	default:
		d.Outcome, d.Reason = rejected, reply.Text
	}
	return d
}

func (d decision) line(key string) plugin.Line {
	line := plugin.Line{Type: "outcome"}
	line.Key = key
	switch d.Verdict {
	case "won":
		line.Outcome = "taken"
	case "cancelled":
		line.Outcome = "dropped"
	case "lost":
		line.Outcome = "elsewhere"
	default:
		line.Outcome, line.Note = "ended", source.AgentGone("DeepSeek Harness")
	}
	for _, a := range d.Answers {
		line.Answers = append(line.Answers, plugin.Given{ID: a.ID, Selected: a.Selected, Custom: a.Custom, By: "dsh"})
	}
	if option := slices.Index([]string{question.Allow: allowedOnce, question.Deny: rejected}, d.Outcome); option >= 0 {
		line.Answers = []plugin.Given{{Options: []int{option}, By: "dsh"}}
	}
	return line
}
