package claude

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/source"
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
	Mode       string `json:"permission_mode"`
	toolUse
	stopped
	Suggestions []json.RawMessage `json:"permission_suggestions"`
	Batch       []toolUse         `json:"tool_calls"`

	Notification string `json:"notification_type"`
	Notice       string `json:"message"`

	// Mod is Beckon's mod's addition to a Stop or a StopFailure.
	Mod *struct {
		Step string `json:"step"` // offerTurn, offerEnded, or empty on its way to the settings' hooks
		offer
	} `json:"beckon"`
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
		e.Transcript = filepath.Join(subagentsDir(p.Transcript), "agent-"+p.Subagent+".jsonl")
	}
	switch p.Event {
	case sessionStart, sessionEnd:
	case stop, stopFailure:
		return p.stopEvent(e)
	case notification:
		if e.Notice = p.Notice; !isDialog(p.Notification) {
			return e, errNothingToTell
		}
	case preToolUse:
		e.Calls = []call{p.call(outcome{})}
	case permissionRequest:
		ask, err := p.ask()
		if err != nil {
			return e, err
		}
		e.Calls, e.Ask = []call{p.call(outcome{})}, &ask
		if e.Grants = p.grants(); len(e.Grants) > 0 { // a daemon that knows no grants offers this one
			ask.Prompts[0].Wider = &question.Option{Label: firstGrantAlias(ask.Kind), Description: e.Grants[0].Option.Description}
		}
	case postToolUse:
		ran := outcome{Ended: true, Verdict: allowed}
		if p.Tool == questionTool {
			ran = outcomeOfResult(p.Response)
		}
		ran.Mode = p.Mode
		e.Calls = []call{p.call(ran)}
	case postToolBatch:
		for _, use := range p.Batch {
			ended := outcomeOfText(use.Response)
			if ended.Mode = p.Mode; use.Tool != questionTool {
				ended.Text = ""
			}
			e.Calls = append(e.Calls, use.call(ended))
		}
	default:
		return e, fmt.Errorf("unknown event %q", p.Event)
	}
	return e, nil
}

var errNothingToTell = errors.New("the daemon has no use for this event")

func (p payload) stopEvent(e event) (event, error) {
	switch {
	case e.Subagent || p.Mod != nil && p.Mod.Step == "": // the mod will offer the turn
		return e, errNothingToTell
	case p.Mod != nil:
		e.Name, e.Offer = p.Mod.Step, p.Mod.offer
	}
	if e.Name != offerEnded {
		e.Ask = p.turnAsk()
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
	err := jsonlimit.Unmarshal(u.Input, &input) // what is no object counts as an empty one
	switch {
	case u.Tool == planTool:
		input = nil
	case question.ReasonOf(err) == question.OverLimit:
		return digestOf(strconv.Itoa(len(u.Input))) // the order of keys does not change it
	case u.Tool == questionTool:
		input = map[string]any{"questions": input["questions"]}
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
	if !bytes.HasPrefix(p.Input, []byte("{")) || p.Tool == "" {
		return ask, fmt.Errorf("the request for %q has no input that Beckon knows", p.Tool)
	}
	if p.Tool != questionTool && p.Tool != planTool {
		ask.Prompts = []question.Prompt{p.grantPrompt(p.approvalPrompt())}
		return ask, nil
	}
	var input map[string]json.RawMessage
	err := jsonlimit.Unmarshal(p.Input, &input)
	switch {
	case err != nil:
	case p.Tool == questionTool:
		ask.Kind = question.KindQuestion
		ask.Prompts, err = questionPrompts(input["questions"])
	default:
		ask.Kind = question.KindPlan
		ask.Prompts = []question.Prompt{p.grantPrompt(planPrompt(input))}
	}
	return ask, err
}

// grantPrompt adds what approvals and plans share.
func (p payload) grantPrompt(prompt question.Prompt) question.Prompt {
	prompt = source.Fit(prompt)
	if p.Subagent != "" {
		prompt.Header = strings.TrimPrefix(prompt.Header+" · "+strings.TrimSpace(p.AgentType+" subagent"), " · ")
	}
	return prompt
}

// decision is what a PermissionRequest hook prints.
type decision struct {
	Behavior    string   `json:"behavior"`
	Message     string   `json:"message,omitempty"`
	Input       any      `json:"updatedInput,omitempty"`
	Permissions []update `json:"updatedPermissions,omitempty"`
}

// output turns the answered questions of the payload's ask into the hook's output.
func (p payload) output(answered []question.Question) any {
	d := decision{Behavior: "allow"}
	switch first := answered[0]; {
	case first.Kind == question.KindTurn:
		return map[string]string{"text": source.PromptOf(first)}
	case first.Kind == question.KindQuestion:
		d.Input = withAnswers(p.Input, answered)
	case denies(first):
		d = decision{Behavior: "deny", Message: denial(first)}
	case first.Kind == question.KindPlan:
		d.Input = p.Input // without it, Claude Code ignores the approval
		fallthrough
	default:
		d.Permissions = chosenUpdates(first, p.grants())
	}
	return map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": permissionRequest, "decision": d}}
}

// chosenUpdates returns the changes to Claude Code's permissions that q's answer makes.
func chosenUpdates(q question.Question, grants []grant) []update {
	if i := q.Answer.Options[0] - question.AllowWider; i >= 0 && i < len(grants) {
		return grants[i].Updates
	}
	return nil
}

// denies reports whether q is an approval or a plan that was refused.
func denies(q question.Question) bool {
	return q.Kind.Permits().WholeView && q.Answer != nil && len(q.Answer.Options) == 1 && q.Answer.Options[0] == question.Deny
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
