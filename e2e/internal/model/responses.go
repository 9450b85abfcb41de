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
	"time"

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
	items   int             // how many ids have been given out
	planned map[string]Step // by prompt; nil unless the model plays by itself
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
	arrived  time.Time   // when the newest did
	input    []inputItem // of the newest request
	effort   string      // the reasoning effort that it asked for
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
		Input     []inputItem
		Text      struct{ Format any }
		Reasoning struct{ Effort string }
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
	th.requests, th.arrived = th.requests+1, time.Now()
	th.input, th.effort, th.open = request.Input, request.Reasoning.Effort, reply
	if m.planned != nil {
		th.run(m.nextStep(th))
	}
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

// On has the model take a step once it is given this prompt. From the first call
// on, it ends the turn at every other request, so that it needs no more steps.
func (m *Responses) On(prompt string, step Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.planned == nil {
		m.planned = map[string]Step{}
	}
	m.planned[prompt] = step
}

func (m *Responses) nextStep(th *Thread) Step {
	for _, it := range th.input {
		if step := m.planned[string(it.Content)]; step != nil {
			delete(m.planned, string(it.Content))
			return step
		}
	}
	return Finish("Done.")
}

// Heard counts the user messages and the outputs of tools that hold the text, in all threads.
func (m *Responses) Heard(text string) (count int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, th := range m.threads {
		for _, it := range th.input {
			if it.Role == "user" && strings.Contains(string(it.Content), text) || strings.Contains(string(it.Output), text) {
				count++
			}
		}
	}
	return count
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

// AwaitRequest waits until the thread has made n requests, and returns when the newest arrived.
func (th *Thread) AwaitRequest(n int) (arrived time.Time) {
	th.m.t.Helper()
	th.m.eventually(func() error {
		if arrived = th.arrived; th.requests < n {
			return fmt.Errorf("the thread has made %d requests, want %d", th.requests, n)
		}
		return nil
	})
	return arrived
}

// Effort returns the reasoning effort of the newest request.
func (th *Thread) Effort() string {
	th.m.mu.Lock()
	defer th.m.mu.Unlock()
	return th.effort
}

// addedByCodex is how the messages begin that Codex itself writes in the user's role.
var addedByCodex = []string{"<environment_context", "# AGENTS.md", "<turn_aborted", "<user_shell_command"}

// Heard returns the user messages of the newest request, which repeats the
// whole conversation, without the context that Codex adds.
func (th *Thread) Heard() []string {
	th.m.mu.Lock()
	defer th.m.mu.Unlock()
	var heard []string
	for _, it := range th.input {
		text := string(it.Content)
		added := slices.ContainsFunc(addedByCodex, func(start string) bool { return strings.HasPrefix(text, start) })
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

// Output returns the text of a call's output, if the model has it.
func (th *Thread) Output(callID string) (string, bool) {
	th.m.mu.Lock()
	defer th.m.mu.Unlock()
	return th.output(callID)
}

// AwaitOutput waits for the output of a call, and returns its text.
func (th *Thread) AwaitOutput(callID string) (output string) {
	th.m.t.Helper()
	th.m.eventually(func() error {
		var found bool
		if output, found = th.output(callID); !found {
			return fmt.Errorf("the model has no output of %s", callID)
		}
		return nil
	})
	return output
}

func (th *Thread) output(callID string) (string, bool) {
	for _, it := range th.input {
		if it.CallID == callID && strings.HasSuffix(it.Type, "_output") {
			return string(it.Output), true
		}
	}
	return "", false
}

// Step is what the model writes to a response. It reports whether that closes the response.
type Step func(r *response, id string) (closed bool)

// Finish writes the final message. The turn ends, unless input is waiting.
func Finish(text string) Step {
	return func(r *response, id string) bool {
		r.item(assistantMessage("msg_"+id, "final_answer", text))
		return r.complete(true)
	}
}

// Fail ends the turn with an error of the API that Codex does not retry.
func Fail(message string) Step {
	return func(r *response, _ string) bool {
		r.event("response.failed", "response", object{"id": "resp", "error": object{"code": "invalid_prompt", "message": message}})
		close(r.closed)
		return true
	}
}

// Call calls a function, named "tool" or "namespace.tool".
func Call(name string, arguments any) Step {
	item := object{"type": "function_call", "name": name, "arguments": mustJSON(arguments)}
	if namespace, tool, ok := strings.Cut(name, "."); ok {
		item["namespace"], item["name"] = namespace, tool
	}
	return callStep(item)
}

// Escalate asks to run a command outside the sandbox, which brings up an
// approval. With no dir it runs in the thread's directory.
func Escalate(command, dir, reason string) Step {
	return useStep("exec_command", object{
		"cmd": command, "workdir": cmp.Or(dir, "."), "sandbox_permissions": "require_escalated", "justification": reason,
	})
}

func useStep(tool string, argument any) Step {
	return scriptStep(fmt.Sprintf("// @exec: {\"yield_time_ms\": 600000}\ntext(await tools.%s(%s));", tool, mustJSON(argument)))
}

func scriptStep(source string) Step {
	return callStep(object{"type": "custom_tool_call", "name": "exec", "input": source})
}

func callStep(item object) Step {
	return func(r *response, id string) bool {
		item["id"], item["call_id"] = "fc_"+id, "call_"+id
		r.item(item)
		return r.complete(true)
	}
}

// Say writes a remark, and leaves the response open.
func (th *Thread) Say(text string) {
	th.m.t.Helper()
	th.play(func(r *response, id string) bool {
		r.item(assistantMessage("msg_"+id, "commentary", text))
		return false
	})
}

// Tick closes the response and lets the turn go on, so that Codex takes in what was steered.
func (th *Thread) Tick() {
	th.m.t.Helper()
	th.play(func(r *response, _ string) bool { return r.complete(false) })
}

// Finish plays [Finish].
func (th *Thread) Finish(text string) {
	th.m.t.Helper()
	th.play(Finish(text))
}

// Fail plays [Fail].
func (th *Thread) Fail(message string) {
	th.m.t.Helper()
	th.play(Fail(message))
}

// Ask asks async questions, waits until Codex has come back for the next
// response, and returns the call's id.
func (th *Thread) Ask(questions ...codexui.Question) string {
	th.m.t.Helper()
	id := th.Call(codexui.Tool, object{"questions": questions})
	th.AwaitOutput(id)
	return id
}

// Call plays [Call], and returns the call's id.
func (th *Thread) Call(name string, arguments any) string {
	th.m.t.Helper()
	return th.play(Call(name, arguments))
}

// Script runs JavaScript in the exec tool, which is how Codex's default models
// reach most others, and returns the call's id.
func (th *Thread) Script(source string) string {
	th.m.t.Helper()
	return th.play(scriptStep(source))
}

// Use calls one tool from a script, which waits for it and prints its result.
func (th *Thread) Use(tool string, argument any) string {
	th.m.t.Helper()
	return th.play(useStep(tool, argument))
}

// Escalate plays [Escalate], and returns the call's id.
func (th *Thread) Escalate(command, dir, reason string) string {
	th.m.t.Helper()
	return th.play(Escalate(command, dir, reason))
}

// play waits for an open response and writes to it. From 0.162 a steer cuts the
// response short, so wait for the request that carries it before the next step.
func (th *Thread) play(step Step) (callID string) {
	th.m.t.Helper()
	th.m.eventually(func() error {
		if th.open == nil {
			return errors.New("the thread is not waiting for the model")
		}
		callID = th.run(step)
		return nil
	})
	return callID
}

func (th *Thread) run(step Step) (callID string) {
	th.m.items++
	if step(th.open, fmt.Sprint(th.m.items)) {
		th.open = nil
	}
	return fmt.Sprint("call_", th.m.items)
}

type object = map[string]any

func assistantMessage(id, phase, text string) object {
	return object{"type": "message", "id": id, "role": "assistant", "phase": phase, "content": []object{{"type": "output_text", "text": text}}}
}

func (r *response) item(item object) { r.event("response.output_item.done", "item", item) }

func (r *response) complete(endTurn bool) (closed bool) {
	body := object{"id": "resp", "usage": object{"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}}
	if !endTurn {
		body["end_turn"] = false
	}
	r.event("response.completed", "response", body)
	close(r.closed)
	return true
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
