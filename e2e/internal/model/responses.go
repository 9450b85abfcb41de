package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/e2e/internal/rig"
)

// Responses is a scripted model behind OpenAI's Responses API, for Codex. Each
// response stays open, so that Codex keeps working, until the test plays a step
// that closes it. Named as a proxy, it refuses every request.
type Responses struct {
	URL string

	t       testing.TB
	mu      sync.Mutex
	threads []*Thread
	items   int // how many ids have been given out
}

// NewResponses starts a model on loopback.
func NewResponses(t testing.TB) *Responses {
	m := &Responses{t: t}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(func() {
		server.Listener.Close()
		server.CloseClientConnections()
	})
	m.URL = server.URL
	return m
}

// Thread is the model's side of one conversation.
type Thread struct {
	ID string // Codex's thread id

	m        *Responses
	requests int
	input    []inputItem // of the newest request
	open     *response   // the response to it, until that is closed
}

type response struct {
	w      http.ResponseWriter
	closed chan struct{}
}

type inputItem struct {
	Type, Role      string
	CallID          string `json:"call_id"`
	Content, Output inputText
}

// inputText is a string, or a list of parts that each hold one.
type inputText string

func (text *inputText) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(text))
	}
	for _, part := range parts {
		*text += inputText(part.Text)
	}
	return nil
}

func (m *Responses) serve(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Input []inputItem
		Text  struct{ Format any }
	}
	if r.Method != http.MethodPost || r.RequestURI != "/v1/responses" || json.NewDecoder(r.Body).Decode(&request) != nil {
		http.Error(w, "this is only a scripted model", http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	reply := &response{w, make(chan struct{})}
	reply.event("response.created", "response", object{"id": "resp"})
	if request.Text.Format != nil { // a side request for the thread's title
		reply.item(assistantMessage("msg_title", "final_answer", `{"title":"Demo"}`))
		reply.complete(true)
		return
	}
	m.mu.Lock()
	th := m.thread(r.Header.Get("Thread-Id"))
	th.requests++
	th.input, th.open = request.Input, reply
	m.mu.Unlock()

	select {
	case <-reply.closed:
	case <-r.Context().Done():
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if th.open == reply {
		th.open = nil
	}
}

func (m *Responses) thread(id string) *Thread {
	if i := slices.IndexFunc(m.threads, func(th *Thread) bool { return th.ID == id }); i >= 0 {
		return m.threads[i]
	}
	m.threads = append(m.threads, &Thread{ID: id, m: m})
	return m.threads[len(m.threads)-1]
}

func (m *Responses) eventually(check func() error) {
	m.t.Helper()
	rig.Eventually(m.t, func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		return check()
	})
}

// Thread waits for a thread that was sent a message with this text in it.
func (m *Responses) Thread(text string) (found *Thread) {
	m.t.Helper()
	m.eventually(func() error {
		for _, found = range m.threads {
			if slices.ContainsFunc(found.input, func(it inputItem) bool { return strings.Contains(string(it.Content), text) }) {
				return nil
			}
		}
		return fmt.Errorf("no thread has been sent %q", text)
	})
	return found
}

// Other waits for a thread besides this one, such as its sub-agent's.
func (m *Responses) Other(known *Thread) (found *Thread) {
	m.t.Helper()
	m.eventually(func() error {
		for _, found = range m.threads {
			if found != known {
				return nil
			}
		}
		return errors.New("there is no other thread")
	})
	return found
}

// Requests returns how many requests the thread has made.
func (th *Thread) Requests() int {
	th.m.mu.Lock()
	defer th.m.mu.Unlock()
	return th.requests
}

// Heard returns the user messages of the newest request, which repeats the
// whole conversation, without the context that Codex adds.
func (th *Thread) Heard() []string {
	th.m.mu.Lock()
	defer th.m.mu.Unlock()
	var heard []string
	for _, it := range th.input {
		text := string(it.Content)
		added := strings.HasPrefix(text, "<environment_context") || strings.HasPrefix(text, "# AGENTS.md") || strings.HasPrefix(text, "<turn_aborted")
		if it.Role == "user" && !added {
			heard = append(heard, text)
		}
	}
	return heard
}

// AwaitHeard waits until [Thread.Heard] is exactly these messages.
func (th *Thread) AwaitHeard(want ...string) {
	th.m.t.Helper()
	rig.Eventually(th.m.t, func() error {
		if heard := th.Heard(); !slices.Equal(heard, want) {
			return fmt.Errorf("the model has heard %q, want %q", heard, want)
		}
		return nil
	})
}

// AwaitOutput waits for the output of a call, and returns its text.
func (th *Thread) AwaitOutput(callID string) (output string) {
	th.m.t.Helper()
	th.m.eventually(func() error {
		for _, it := range th.input {
			if it.CallID == callID && strings.HasSuffix(it.Type, "_output") {
				output = string(it.Output)
				return nil
			}
		}
		return fmt.Errorf("the model has no output of %s", callID)
	})
	return output
}

// Say writes a remark, and leaves the response open.
func (th *Thread) Say(text string) {
	th.m.t.Helper()
	th.play(func(r *response, id string) { r.item(assistantMessage("msg_"+id, "commentary", text)) })
}

// Tick closes the response and lets the turn go on, so that Codex takes in what was steered.
func (th *Thread) Tick() {
	th.m.t.Helper()
	th.play(func(r *response, _ string) {
		r.complete(false)
		th.open = nil
	})
}

// Finish writes the final message. The turn ends, unless input is waiting.
func (th *Thread) Finish(text string) {
	th.m.t.Helper()
	th.play(func(r *response, id string) {
		r.item(assistantMessage("msg_"+id, "final_answer", text))
		r.complete(true)
		th.open = nil
	})
}

// Ask asks async questions, waits until Codex has come back for the next
// response, and returns the call's id.
func (th *Thread) Ask(questions ...codexui.Question) string {
	th.m.t.Helper()
	id := th.Call(codexui.Tool, object{"questions": questions})
	th.AwaitOutput(id)
	return id
}

// Call calls a function, named "tool" or "namespace.tool", and returns the call's id.
func (th *Thread) Call(name string, arguments any) string {
	th.m.t.Helper()
	call := object{"type": "function_call", "name": name, "arguments": mustJSON(arguments)}
	if namespace, tool, ok := strings.Cut(name, "."); ok {
		call["namespace"], call["name"] = namespace, tool
	}
	return th.call(call)
}

// Script runs JavaScript in the exec tool, which is how Codex's default models
// reach most others, and returns the call's id.
func (th *Thread) Script(source string) string {
	th.m.t.Helper()
	return th.call(object{"type": "custom_tool_call", "name": "exec", "input": source})
}

// Use calls one tool from a script, which waits for it and prints its result.
func (th *Thread) Use(tool string, argument any) string {
	th.m.t.Helper()
	return th.Script(fmt.Sprintf("// @exec: {\"yield_time_ms\": 600000}\ntext(await tools.%s(%s));", tool, mustJSON(argument)))
}

// Escalate asks to run a command outside the sandbox, which brings up an
// approval. With no dir it runs in the thread's directory.
func (th *Thread) Escalate(command, dir, reason string) string {
	th.m.t.Helper()
	return th.Use("exec_command", object{
		"cmd": command, "workdir": cmp.Or(dir, "."), "sandbox_permissions": "require_escalated", "justification": reason,
	})
}

func (th *Thread) call(item object) (callID string) {
	th.m.t.Helper()
	th.play(func(r *response, id string) {
		callID = "call_" + id
		item["id"], item["call_id"] = "fc_"+id, callID
		r.item(item)
		r.complete(true)
		th.open = nil
	})
	return callID
}

// play waits for an open response and writes to it. From 0.162 a steer cuts the
// response short, so wait for the request that carries it before the next step.
func (th *Thread) play(step func(r *response, id string)) {
	th.m.t.Helper()
	th.m.eventually(func() error {
		if th.open == nil {
			return errors.New("the thread is not waiting for the model")
		}
		th.m.items++
		step(th.open, fmt.Sprint(th.m.items))
		return nil
	})
}

type object = map[string]any

func assistantMessage(id, phase, text string) object {
	return object{"type": "message", "id": id, "role": "assistant", "phase": phase, "content": []object{{"type": "output_text", "text": text}}}
}

func (r *response) item(item object) { r.event("response.output_item.done", "item", item) }

func (r *response) complete(endTurn bool) {
	body := object{"id": "resp", "usage": object{"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}}
	if !endTurn {
		body["end_turn"] = false
	}
	r.event("response.completed", "response", body)
	close(r.closed)
}

func (r *response) event(kind, field string, value object) {
	fmt.Fprintf(r.w, "event: %s\ndata: %s\n\n", kind, mustJSON(object{"type": kind, field: value}))
	_ = http.NewResponseController(r.w).Flush() // Codex may have hung up
}

func mustJSON(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}
