package claude

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/beckon/beckon/question"
)

// The tools whose permission request is not an approval.
const (
	questionTool = "AskUserQuestion"
	planTool     = "ExitPlanMode"
)

// payload is what Claude Code writes to a hook's stdin.
type payload struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`
	Turn       string `json:"prompt_id"`
	Subagent   string `json:"agent_id"`
	AgentType  string `json:"agent_type"`
	toolUse
	Suggestions []json.RawMessage `json:"permission_suggestions"`
	Batch       []toolUse         `json:"tool_calls"`
}

type toolUse struct {
	ID       string          `json:"tool_use_id"`
	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`
}

// event returns what the daemon needs of the payload, and none of a tool's output beyond that.
func (p payload) event() (event, error) {
	e := event{
		Name: p.Event, Session: identity{sessionKey: sessionKey{ID: p.Session}, Dir: p.Dir},
		Transcript: p.Transcript, Subagent: p.Subagent != "", Turn: p.Turn,
	}
	if e.Subagent {
		e.Transcript = filepath.Join(strings.TrimSuffix(p.Transcript, ".jsonl"), "subagents", "agent-"+p.Subagent+".jsonl")
	}
	switch p.Event {
	case sessionStart, sessionEnd:
	case preToolUse:
		e.Calls = []call{p.call(outcome{})}
	case permissionRequest:
		ask, err := p.ask()
		if err != nil {
			return e, err
		}
		e.Calls, e.Ask = []call{p.call(outcome{})}, &ask
	case postToolUse:
		e.Calls = []call{p.call(outcomeOfResult(p.Response))}
	case postToolBatch:
		for _, use := range p.Batch {
			e.Calls = append(e.Calls, use.call(outcomeOfText(use.Response)))
		}
	default:
		return e, fmt.Errorf("unknown event %q", p.Event)
	}
	return e, nil
}

func (u toolUse) call(o outcome) call {
	return call{ID: u.ID, Tool: u.Tool, Digest: u.digest(), Outcome: o}
}

// digest is the same at every event of a call, although they order keys
// differently, a question's input gains its answers, and a plan's loses the plan.
func (u toolUse) digest() string {
	var input map[string]any
	_ = json.Unmarshal(u.Input, &input) // what is no object counts as an empty one
	switch u.Tool {
	case questionTool:
		input = map[string]any{"questions": input["questions"]}
	case planTool:
		input = nil
	}
	canonical, _ := json.Marshal(input) // it came from JSON
	return digestOf(string(canonical))
}

func digestOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// ask turns a permission request into an ask, which the daemon completes.
func (p payload) ask() (question.Ask, error) {
	ask := question.Ask{Kind: question.KindApproval}
	var input map[string]json.RawMessage
	if err := json.Unmarshal(p.Input, &input); err != nil || input == nil || p.Tool == "" {
		return ask, fmt.Errorf("the request for %q has no input that Beckon knows", p.Tool)
	}
	var err error
	switch p.Tool {
	case questionTool:
		ask.Kind = question.KindQuestion
		ask.Prompts, err = questionPrompts(input["questions"])
	case planTool:
		ask.Kind = question.KindPlan
		ask.Prompts = []question.Prompt{p.grantPrompt(planPrompt(input))}
	default:
		ask.Prompts = []question.Prompt{p.grantPrompt(p.approvalPrompt())}
	}
	return ask, err
}

// maxDetailBytes leaves room in an ask for all that stands beside the detail.
const maxDetailBytes = question.MaxAskBytes - 64<<10

// grantPrompt adds what approvals and plans share.
func (p payload) grantPrompt(prompt question.Prompt) question.Prompt {
	if len(prompt.Detail) > maxDetailBytes {
		prompt.Detail, prompt.Incomplete = strings.ToValidUTF8(prompt.Detail[:maxDetailBytes], ""), true
	}
	if p.Subagent != "" {
		prompt.Header += " · " + strings.TrimSpace(p.AgentType+" subagent")
	}
	prompt.Wider = p.widerOption()
	return prompt
}

// decision is what a PermissionRequest hook prints.
type decision struct {
	Behavior    string            `json:"behavior"`
	Message     string            `json:"message,omitempty"`
	Input       any               `json:"updatedInput,omitempty"`
	Permissions []json.RawMessage `json:"updatedPermissions,omitempty"`
}

// output turns the answered questions of the payload's ask into the hook's output.
func (p payload) output(answered []question.Question) any {
	d := decision{Behavior: "allow"}
	switch first := answered[0]; {
	case first.Kind == question.KindQuestion:
		d.Input = withAnswers(p.Input, answered)
	case denies(first):
		d = decision{Behavior: "deny", Message: denial(first)}
	case first.Kind == question.KindPlan:
		d.Input = p.Input // without it, Claude Code ignores the approval
		fallthrough
	default:
		if first.Answer.Options[0] == question.AllowWider {
			d.Permissions = p.widerUpdates()
		}
	}
	return map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": permissionRequest, "decision": d}}
}

// denies reports whether q is an approval or a plan that was refused.
func denies(q question.Question) bool {
	return q.Kind.Grants() && q.Answer != nil && len(q.Answer.Options) == 1 && q.Answer.Options[0] == question.Deny
}

// denial is what the model reads in place of the tool's result.
func denial(q question.Question) string {
	message := "The user denied this tool call."
	if q.Kind == question.KindPlan {
		message = "The user did not approve this plan, and wants you to keep planning."
	}
	if q.Answer.Custom != "" {
		message += " The user said:\n" + q.Answer.Custom
	}
	return message
}
