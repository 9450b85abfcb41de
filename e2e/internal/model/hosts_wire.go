package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// hostBody is a request in any of the three dialects; their field names do not collide.
type hostBody struct {
	Messages []hostMessage     `json:"messages"`
	Contents []hostMessage     `json:"contents"`
	Tools    []json.RawMessage `json:"tools"`
	Metadata json.RawMessage   `json:"metadata"` // names Claude Code's session
}

type hostMessage struct {
	Role    string    `json:"role"`
	CallID  string    `json:"tool_call_id"`
	Content hostParts `json:"content"`
	Parts   hostParts `json:"parts"`
}

type hostPart struct {
	Text     string    `json:"text"`
	CallID   string    `json:"tool_use_id"`
	IsError  bool      `json:"is_error"`
	Content  hostParts `json:"content"`
	Function *struct {
		ID       string          `json:"id"`
		Response json.RawMessage `json:"response"`
	} `json:"functionResponse"`
}

// hostParts is a list of parts, which a plain string stands for too.
type hostParts []hostPart

func (p *hostParts) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]hostPart)(p))
	}
	*p = hostParts{{}}
	return json.Unmarshal(data, &(*p)[0].Text)
}

func (p hostParts) text() string {
	texts := make([]string, len(p))
	for i, part := range p {
		texts[i] = part.Text
	}
	return strings.Join(texts, "\n")
}

var hostCue = regexp.MustCompile(`(?s).*\bplay (\w+)`)

// read returns the request, the scene that was last called for, and how many messages the model has sent since.
func (b hostBody) read() (request HostRequest, scene string, played int) {
	said := []string{string(b.Metadata)}
	for _, m := range append(b.Messages, b.Contents...) {
		switch m.Role {
		case "assistant", "model":
			request = HostRequest{}
			said = append(said, append(m.Content, m.Parts...).text())
			played++
			continue
		case "tool":
			request.Results = append(request.Results, HostResult{CallID: m.CallID, Text: m.Content.text()})
			continue
		}
		for _, part := range append(m.Content, m.Parts...) {
			switch {
			case part.CallID != "":
				request.Results = append(request.Results, HostResult{part.CallID, part.Content.text(), part.IsError})
			case part.Function != nil:
				request.Results = append(request.Results, HostResult{CallID: part.Function.ID, Text: string(part.Function.Response)})
			case m.Role == "user" && part.Text != "":
				request.Texts = append(request.Texts, part.Text)
				if cue := hostCue.FindStringSubmatch(part.Text); cue != nil {
					scene, played = cue[1], 0
				}
			}
		}
	}
	request.Tools, request.position = map[string]json.RawMessage{}, strings.Join(said, "\n")
	request.declare(b.Tools...)
	return request, scene, played
}

func (r HostRequest) declare(tools ...json.RawMessage) {
	for _, raw := range tools {
		var tool struct {
			Name     string            `json:"name"`
			Function json.RawMessage   `json:"function"`
			Group    []json.RawMessage `json:"functionDeclarations"`
		}
		if json.Unmarshal(raw, &tool) != nil {
			continue
		}
		if tool.Name != "" {
			r.Tools[tool.Name] = raw
		}
		r.declare(append(tool.Group, tool.Function)...)
	}
}

// hostReply is one message of the model, in no dialect yet.
type hostReply struct {
	text   string
	calls  []hostToolUse
	status int
	hold   <-chan struct{}
}

type hostToolUse struct{ id, name, input string }

type hostEvent map[string]any

// failure has the fields that each dialect's errors have.
func (r hostReply) failure() hostEvent {
	return hostEvent{"type": "error", "error": hostEvent{
		"type": "invalid_request_error", "code": r.status, "status": "INVALID_ARGUMENT", "message": cmp.Or(r.text, "Scripted failure"),
	}}
}

func (r hostReply) anthropic() []hostEvent {
	usage := hostEvent{"input_tokens": 10, "output_tokens": 5}
	events := []hostEvent{{"type": "message_start", "message": hostEvent{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage,
	}}}
	index, stop := 0, "end_turn"
	block := func(start, delta hostEvent) {
		events = append(events,
			hostEvent{"type": "content_block_start", "index": index, "content_block": start},
			hostEvent{"type": "content_block_delta", "index": index, "delta": delta},
			hostEvent{"type": "content_block_stop", "index": index})
		index++
	}
	if r.text != "" {
		block(hostEvent{"type": "text", "text": ""}, hostEvent{"type": "text_delta", "text": r.text})
	}
	for _, call := range r.calls {
		stop = "tool_use"
		block(hostEvent{"type": "tool_use", "id": call.id, "name": call.name, "input": hostEvent{}},
			hostEvent{"type": "input_json_delta", "partial_json": call.input})
	}
	return append(events,
		hostEvent{"type": "message_delta", "delta": hostEvent{"stop_reason": stop}, "usage": usage},
		hostEvent{"type": "message_stop"})
}

func (r hostReply) chatCompletion() []hostEvent {
	delta, finish := hostEvent{"role": "assistant", "content": r.text}, ""
	var calls []hostEvent
	for i, call := range r.calls {
		calls = append(calls, hostEvent{"index": i, "id": call.id, "type": "function", "function": hostEvent{"name": call.name, "arguments": call.input}})
		delta["tool_calls"], finish = calls, "tool_calls"
	}
	chunk := func(choice hostEvent) hostEvent {
		return hostEvent{"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": []hostEvent{choice}}
	}
	last := chunk(hostEvent{"index": 0, "delta": hostEvent{}, "finish_reason": cmp.Or(finish, "stop")})
	last["usage"] = hostEvent{"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
	return []hostEvent{chunk(hostEvent{"index": 0, "delta": delta}), last}
}

func (r hostReply) gemini() hostEvent {
	var parts []hostEvent
	if r.text != "" {
		parts = append(parts, hostEvent{"text": r.text})
	}
	for _, call := range r.calls {
		parts = append(parts, hostEvent{"functionCall": hostEvent{"name": call.name, "args": json.RawMessage(call.input)}})
	}
	return hostEvent{
		"candidates":    []hostEvent{{"content": hostEvent{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": hostEvent{"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
	}
}

func streamHostEvents(w http.ResponseWriter, events ...hostEvent) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprint(w, "data: ")
		_ = json.NewEncoder(w).Encode(event) // the agent has hung up
		fmt.Fprint(w, "\n")
	}
}
