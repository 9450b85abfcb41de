package mcp

import (
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/beckon/beckon/question"
)

// instructions reach models from which the client hides the tool's description.
const instructions = "When you cannot go on without a decision or a fact from the user, call ask_user_question. " +
	"It reaches them even away from this terminal. The answer may take hours: wait for the call to return before you end your turn."

const description = "Ask the user, and wait for the answer. It reaches them in chat or on their phone, so use it in place of a question in prose " +
	"whenever you need a decision, a confirmation or a fact that you cannot find out yourself. " +
	"Put related questions in one call. Offer options where you can; the user may always write something else. " +
	"Never ask for a password or a key. A question listed under \"unanswered\" got no answer: that is not consent."

// inputSchema is DeepSeek Harness's, so that a model calls the tool alike everywhere.
const inputSchema = `{
  "type": "object",
  "required": ["questions"],
  "properties": {"questions": {
    "type": "array",
    "description": "The questions, in the order in which to ask them.",
    "items": {
      "type": "object",
      "additionalProperties": true,
      "required": ["id", "question"],
      "properties": {
        "id": {"type": "string", "description": "A short name of your own. The answer carries it."},
        "question": {"type": "string", "description": "The whole question. The user may see nothing else of the conversation."},
        "header": {"type": "string", "description": "The topic, in a word or two."},
        "options": {
          "type": "array",
          "description": "The choices, with the one that you recommend first. Leave it out for a written answer.",
          "items": {
            "type": "object",
            "additionalProperties": true,
            "required": ["label"],
            "properties": {
              "label": {"type": "string", "description": "A few words, for a button."},
              "description": {"type": "string", "description": "What follows from this choice."}
            }
          }
        },
        "multi_select": {"type": "boolean", "description": "True if several options may be chosen."}
      }
    }
  }}
}`

const outputSchema = `{
  "type": "object",
  "required": ["answers"],
  "properties": {
    "answers": {"type": "array", "items": {
      "type": "object",
      "required": ["id", "selected"],
      "properties": {
        "id": {"type": "string"},
        "selected": {"type": "array", "items": {"type": "string"}, "description": "The labels that were chosen."},
        "custom": {"type": "string", "description": "What the user wrote."}
      }
    }},
    "unanswered": {"type": "array", "items": {
      "type": "object",
      "required": ["id", "reason"],
      "properties": {
        "id": {"type": "string"},
        "reason": {"type": "string", "enum": ["skipped", "expired", "withdrawn"]}
      }
    }}
  }
}`

func tool() *sdk.Tool {
	return &sdk.Tool{
		Name:         "ask_user_question",
		Title:        "Ask the user",
		Description:  description,
		InputSchema:  json.RawMessage(inputSchema),
		OutputSchema: json.RawMessage(outputSchema),
		// Without the hint, Codex asks at the terminal for leave to ask.
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)},
		// Without this, Claude Code hides the tool behind its tool search.
		Meta: sdk.Meta{"anthropic/alwaysLoad": true},
	}
}

func resultText(result question.Result) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // a model should read "a && b" as it was written
	_ = encoder.Encode(result)   // only strings
	return strings.TrimSpace(text.String())
}

// failure is an error for the model to read, where a protocol error would reach only the client.
func failure(format string, args ...any) *sdk.CallToolResult {
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprintf(format, args...)}}}
}
