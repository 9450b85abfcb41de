package rollout

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/beckon/beckon/codexui"
)

// inputTool is the tool with which Codex's model asks and waits, as it does in Plan mode.
const inputTool = "request_user_input"

// headBytes of a line hold its time and its types.
const headBytes = 512

// Entry is a line of a rollout that bears on the thread's prompts.
type Entry struct {
	codexui.Record

	ClientID string // of a user message: what its sender called it
	Plan     string // a plan that the model has proposed
	Settings *Settings
	End      End // of the end of a turn

	// Step is set when a response of the model has been dealt with. Codex takes
	// in what was steered before it asks for the next.
	Step bool
	// Calls is 1 when the model calls a tool, and -1 when it is given the output.
	Calls  int
	Input  *Input
	Result *Result
}

// Settings are those of the turn that is beginning.
type Settings struct {
	Dir, Model string
	Effort     string // empty for the model's own default
	Planning   bool
}

// End is how a turn ended.
type End struct {
	Aborted, Failed bool
	Text            string // the last message, or the error
}

// Input is a call of the tool that asks and waits.
type Input struct {
	Item      string
	Arguments string // JSON
}

// Result is how a call of a tool ended.
type Result struct {
	Item string
	At   time.Time
	// Allowed says whether a command, an edit or an MCP call was let through. It
	// is nil for a function, which has an Output.
	Allowed *bool
	Output  string
}

type line struct {
	Timestamp string  `json:"timestamp"`
	Type      string  `json:"type"`
	Payload   payload `json:"payload"`
}

type payload struct {
	Type     string `json:"type"`
	ThreadID string `json:"thread_id"`
	Item     item   `json:"item"`

	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Output    string `json:"output"`

	Cwd           string                `json:"cwd"`
	Model         string                `json:"model"`
	Effort        string                `json:"effort"`
	Collaboration struct{ Mode string } `json:"collaboration_mode"`

	LastMessage string   `json:"last_agent_message"`
	Error       *failure `json:"error"`
}

type item struct {
	Type     string   `json:"type"`
	ID       string   `json:"id"`
	ClientID string   `json:"client_id"`
	Text     string   `json:"text"`
	Status   string   `json:"status"`
	ExitCode *int     `json:"exit_code"`
	Error    *failure `json:"error"`
}

type failure struct {
	Message string `json:"message"`
}

// parse reports false for a line that is of no interest, or is not a record.
func parse(data []byte, threadID string) (Entry, bool) {
	if e, ok := parseScript(data); ok || !mentions(data, `"event_msg"`, `"function_call`, `"turn_context"`) {
		return e, ok
	}
	var l line
	_ = json.Unmarshal(data, &l) // fields of other types are skipped, and what is not JSON stays empty
	p := l.Payload
	e := Entry{ClientID: p.Item.ClientID, Step: p.Type == "token_count"}
	e.Time, _ = time.Parse(time.RFC3339Nano, l.Timestamp) // zero when missing
	switch {
	case p.ThreadID != "" && p.ThreadID != threadID: // a fork begins with a copy of its parent's history
		return e, false
	case l.Type == "turn_context":
		e.Settings = &Settings{Dir: p.Cwd, Model: p.Model, Effort: p.Effort, Planning: p.Collaboration.Mode == "plan"}
	case p.Type == "function_call":
		if e.Calls = 1; p.Name == inputTool {
			e.Input = &Input{Item: p.CallID, Arguments: p.Arguments}
		}
	case p.Type == "function_call_output":
		e.Calls, e.Result = -1, &Result{Item: p.CallID, At: e.Time, Output: p.Output}
	case p.Item.Type == "Plan":
		e.Plan = p.Item.Text
	case p.Item.Status != "":
		allowed, known := p.Item.allowed()
		e.Result = &Result{Item: p.Item.ID, At: e.Time, Allowed: &allowed}
		return e, known
	default:
		var err error
		e.Record, err = codexui.ParseRecord(data)
		e.End = p.end()
		return e, err == nil && (e.Step || e.Kind != codexui.OtherRecord)
	}
	return e, true
}

func (p payload) end() End {
	if p.Error == nil {
		return End{Aborted: p.Type == "turn_aborted", Text: p.LastMessage}
	}
	// For a request that the API refused, the message is the whole body of its reply.
	var body struct{ Error failure }
	_ = json.Unmarshal([]byte(p.Error.Message), &body)
	return End{Failed: true, Text: cmp.Or(body.Error.Message, p.Error.Message)}
}

func (it item) allowed() (allowed, known bool) {
	switch {
	case it.Status != "failed":
		return it.Status == "completed", it.Status == "completed" || it.Status == "declined"
	case it.Type == "CommandExecution": // it also fails when its approval does
		return true, it.ExitCode != nil
	case it.Type == "McpToolCall" && it.Error != nil: // a refusal has no status of its own
		refused := strings.HasPrefix(it.Error.Message, "user rejected") || strings.HasPrefix(it.Error.Message, "user cancelled")
		return !refused, true
	}
	return true, true
}

// parseScript counts a script's call or its output without decoding it. They make up most of a rollout.
func parseScript(data []byte) (e Entry, ok bool) {
	switch head := data[:min(len(data), headBytes)]; {
	case mentions(head, `"payload":{"type":"custom_tool_call"`):
		e.Calls = 1
	case mentions(head, `"payload":{"type":"custom_tool_call_output"`):
		e.Calls = -1
	}
	return e, e.Calls != 0
}

// parseHead reads the start of a line that is too long to keep. No question or
// answer within Beckon's limits is so long, but a prompt or a last message can be.
func parseHead(data []byte) (e Entry, ok bool) {
	head := data[:headBytes]
	switch {
	case mentions(head, `"type":"UserMessage"`):
		e.Kind = codexui.UserSaid
	case mentions(head, `"type":"task_complete"`):
		e.Kind, e.End.Text = codexui.TurnEnded, "Its last message is too long to show here."
	default:
		return parseScript(head)
	}
	_, stamp, _ := bytes.Cut(head, []byte(`"timestamp":"`))
	stamp, _, _ = bytes.Cut(stamp, []byte(`"`))
	e.Time, _ = time.Parse(time.RFC3339Nano, string(stamp)) // zero when missing
	return e, true
}

func mentions(data []byte, words ...string) bool {
	for _, word := range words {
		if bytes.Contains(data, []byte(word)) {
			return true
		}
	}
	return false
}
