// Package model has the scripted models that real agents talk to in tests, on loopback.
package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Hosts is the scripted model of every agent but Codex. It speaks Anthropic
// Messages, OpenAI chat completions and Gemini, on loopback.
//
// A prompt that holds "play NAME" starts that scene. Once the scene has run
// out, the model says "MODEL SAW: " and the newest tool results or prompt.
type Hosts struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	scenes   map[string][]HostStep
	requests []HostRequest
	arrived  chan struct{} // closed and replaced at every request
}

// HostStep is one message of the model: text, then tool calls. Either may be absent.
type HostStep struct {
	Text  string
	Calls []HostCall
	// Status fails the request with this HTTP status and with Text as the error, until another prompt follows.
	Status int
	// Hold keeps the message back until it is closed.
	Hold <-chan struct{}
}

// HostCall is a tool call. Tool may leave out the prefix that an agent gives an MCP tool.
type HostCall struct {
	Tool  string
	Input any    // marshalled as JSON; a string is taken to be JSON already
	ID    string // random, unless it is set
}

// Use is the step that calls one tool.
func Use(tool string, input any) HostStep {
	return HostStep{Calls: []HostCall{{Tool: tool, Input: input}}}
}

// HostRequest is what an agent sent: its tools, and all that follows the model's last message.
type HostRequest struct {
	Tools   map[string]json.RawMessage // each tool's declaration, by name
	Results []HostResult
	Texts   []string
	At      time.Time // when it arrived

	position string // where in which conversation it stands
}

// HostResult is a tool's result, as the model receives it.
type HostResult struct {
	CallID  string
	Text    string
	IsError bool // only Anthropic Messages has this flag
}

// NewHosts starts the model. It stops when the test ends.
func NewHosts(t testing.TB) *Hosts {
	h := &Hosts{t: t, scenes: map[string][]HostStep{}, arrived: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(h.serve))
	t.Cleanup(server.Close)
	h.URL = server.URL
	return h
}

// Scene sets the model's messages, in order, after the prompt "play NAME". A name is one word.
func (h *Hosts) Scene(name string, steps ...HostStep) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.scenes[name] = steps
}

// Requests returns every request so far that offered tools, which leaves out an agent's calls for a title.
func (h *Hosts) Requests() []HostRequest {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.requests)
}

// Results returns every tool result so far. One that is sent again counts once.
func (h *Hosts) Results() []HostResult {
	var results []HostResult
	for _, request := range h.Requests() {
		for _, result := range request.Results {
			if result.CallID == "" || !slices.Contains(results, result) {
				results = append(results, result)
			}
		}
	}
	return results
}

// Heard returns how many tool results and user messages have held the text. One that is sent again counts once.
func (h *Hosts) Heard(text string) (count int) {
	for _, result := range h.Results() {
		if strings.Contains(result.Text, text) {
			count++
		}
	}
	counted := map[string]int{}
	for _, request := range h.Requests() {
		n := strings.Count(strings.Join(request.Texts, "\n"), text)
		count += max(0, n-counted[request.position])
		counted[request.position] = max(n, counted[request.position])
	}
	return count
}

// AwaitResults waits until the model has received at least n tool results, and returns them all.
func (h *Hosts) AwaitResults(n int) []HostResult {
	h.t.Helper()
	ceiling := time.After(90 * time.Second)
	for {
		h.mu.Lock()
		arrived := h.arrived
		h.mu.Unlock()
		results := h.Results()
		if len(results) >= n {
			return results
		}
		select {
		case <-arrived:
		case <-ceiling:
			h.t.Fatalf("the model has %d tool results after %d requests, want %d: %+v", len(results), len(h.Requests()), n, results)
		}
	}
}

func (h *Hosts) serve(w http.ResponseWriter, r *http.Request) {
	path := r.URL.Path
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	if strings.Contains(path, "count") {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"input_tokens":10,"totalTokens":10}`)
		return
	}
	var body hostBody
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	message := h.respond(body)
	if message.hold != nil {
		select {
		case <-message.hold:
		case <-r.Context().Done():
			return
		}
	}
	switch {
	case message.status != 0:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Should-Retry", "false")
		if message.status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "3600")
		}
		w.WriteHeader(message.status)
		_ = json.NewEncoder(w).Encode(message.failure())
	case strings.Contains(path, "streamGenerateContent"):
		streamHostEvents(w, message.gemini())
	case strings.Contains(path, "generateContent"):
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(message.gemini())
	case strings.Contains(path, "chat/completions"):
		streamHostEvents(w, message.chatCompletion()...)
		_, _ = io.WriteString(w, "data: [DONE]\n\n")
	default:
		streamHostEvents(w, message.anthropic()...)
	}
}

// respond records a request and chooses the next message. It reads the place
// in the scene from the conversation, so that many agents can share one model.
func (h *Hosts) respond(body hostBody) hostReply {
	request, scene, played := body.read()
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(request.Tools) == 0 {
		return hostReply{text: "Scripted session"}
	}
	request.At = time.Now()
	h.requests = append(h.requests, request)
	close(h.arrived)
	h.arrived = make(chan struct{})

	steps := h.scenes[scene]
	if played >= len(steps) || steps[played].Status != 0 && request.promptedAfter(scene) {
		return hostReply{text: "MODEL SAW: " + request.newest()}
	}
	reply := hostReply{text: steps[played].Text, status: steps[played].Status, hold: steps[played].Hold}
	for _, call := range steps[played].Calls {
		input, isJSON := call.Input.(string)
		if !isJSON {
			data, err := json.Marshal(call.Input)
			if err != nil {
				h.t.Errorf("scene %s: %v", scene, err)
			}
			input = string(data)
		}
		reply.calls = append(reply.calls, hostToolUse{cmp.Or(call.ID, "toolu_"+rand.Text()), request.toolName(call.Tool), input})
	}
	return reply
}

// promptedAfter reports whether a prompt follows the scene's own, which an agent sends again after a failure.
func (r HostRequest) promptedAfter(scene string) bool {
	for _, text := range slices.Backward(r.Texts) {
		if text = strings.TrimSpace(text); !strings.HasPrefix(text, "<") || strings.Contains(text, "play "+scene) { // else an agent's own reminder
			return !strings.Contains(text, "play "+scene)
		}
	}
	return false
}

func (r HostRequest) newest() string {
	var seen []string
	for _, result := range r.Results {
		seen = append(seen, result.Text)
	}
	if len(seen) == 0 && len(r.Texts) > 0 {
		seen = r.Texts[len(r.Texts)-1:]
	}
	text := []rune(strings.Join(seen, " | "))
	return string(text[:min(len(text), 600)])
}

func (r HostRequest) toolName(short string) string {
	if r.Tools[short] == nil {
		for name := range r.Tools {
			if strings.HasSuffix(name, "_"+short) {
				return name
			}
		}
	}
	return short
}
