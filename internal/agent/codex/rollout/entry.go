package rollout

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/beckon/beckon/codexui"
)

// Entry is a line of a rollout that bears on the thread's prompts.
type Entry struct {
	codexui.Record

	ClientID string // of a user message: what its sender called it
	Aborted  bool   // of the end of a turn
	Dir      string // where the thread works from now on
	// Step is set when a response of the model has been dealt with. Codex takes
	// in what was steered before it asks for the next.
	Step   bool
	Result *Result
}

// Result is how a call of a tool ended.
type Result struct {
	Item string
	// Allowed says whether a command, an edit or an MCP call was let through. It
	// is nil for a function, which has an Output.
	Allowed *bool
	Output  string
}

type line struct {
	Type    string `json:"type"`
	Payload struct {
		Type     string `json:"type"`
		ThreadID string `json:"thread_id"`
		Cwd      string `json:"cwd"`
		CallID   string `json:"call_id"`
		Output   string `json:"output"`
		Item     item   `json:"item"`
	} `json:"payload"`
}

type item struct {
	Type     string `json:"type"`
	ID       string `json:"id"`
	ClientID string `json:"client_id"`
	Status   string `json:"status"`
	ExitCode *int   `json:"exit_code"`
	Error    *struct {
		Message string `json:"message"`
	} `json:"error"`
}

// parse reports false for a line that is of no interest, or is not a record.
func parse(data []byte, threadID string) (Entry, bool) {
	if !mentions(data, `"event_msg"`, `"function_call_output"`, `"turn_context"`) {
		return Entry{}, false
	}
	var l line
	_ = json.Unmarshal(data, &l) // fields of other types are skipped, and what is not JSON stays empty
	p := l.Payload
	e := Entry{ClientID: p.Item.ClientID, Aborted: p.Type == "turn_aborted", Step: p.Type == "token_count"}
	switch {
	case p.ThreadID != "" && p.ThreadID != threadID: // a fork begins with a copy of its parent's history
		return e, false
	case l.Type == "turn_context":
		e.Dir = p.Cwd
		return e, true
	case p.Type == "function_call_output":
		e.Result = &Result{Item: p.CallID, Output: p.Output}
		return e, true
	case p.Item.Status != "":
		allowed, known := p.Item.allowed()
		e.Result = &Result{Item: p.Item.ID, Allowed: &allowed}
		return e, known
	}
	var err error
	e.Record, err = codexui.ParseRecord(data)
	return e, err == nil && (e.Step || e.Kind != codexui.OtherRecord)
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

// parseHead reads the start of a line that is too long to keep. Of those only a
// prompt matters: no question or answer within Beckon's limits is so long.
func parseHead(head []byte, each func(Entry)) {
	if mentions(head[:512], `"type":"UserMessage"`) {
		each(Entry{Record: codexui.Record{Kind: codexui.UserSaid}})
	}
}

func mentions(data []byte, words ...string) bool {
	for _, word := range words {
		if bytes.Contains(data, []byte(word)) {
			return true
		}
	}
	return false
}
