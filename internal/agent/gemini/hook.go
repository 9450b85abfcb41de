// Package gemini announces Gemini CLI's dialogs and stopped turns. Nothing
// outside its terminal can answer them: while a hook waits, no dialog shows.
//
// It has two halves. [Relay] is the hook process, which passes an event on and
// returns. [Watcher] lives in the daemon, and reads the transcript for what no
// hook tells: which call a dialog is for, Esc, and an error.
package gemini

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// Name is the kind of agent, and the name of its hook.
const Name = "gemini"

// The hook events that Beckon reads.
const (
	sessionStart = "SessionStart"
	beforeAgent  = "BeforeAgent"
	notification = "Notification"
	afterTool    = "AfterTool"
	afterAgent   = "AfterAgent"
	sessionEnd   = "SessionEnd"
)

// Events returns the hook events that must run `beckon hook gemini`.
func Events() []string {
	return []string{sessionStart, beforeAgent, notification, afterTool, afterAgent, sessionEnd}
}

const (
	// maxPayloadBytes is far past any dialog; only a tool's output comes near it.
	maxPayloadBytes = 64 << 20
	// maxTextBytes keeps an event within what the daemon takes.
	maxTextBytes = question.MaxAskBytes / 4
)

// event is what the daemon needs of a hook's payload.
type event struct {
	Name       string    `json:"hook_event_name"`
	Session    string    `json:"session_id"`
	Transcript string    `json:"transcript_path"`
	Dir        string    `json:"cwd"`
	At         time.Time `json:"timestamp"`
	Dialog     dialog    `json:"details,omitzero"`
	Tool       string    `json:"tool_name,omitempty"`
	Input      arguments `json:"tool_input,omitzero"`
	Response   string    `json:"prompt_response,omitempty"`
	Process    proc.ID   `json:"process"`             // added by the hook
	PlansDir   string    `json:"plans_dir,omitempty"` // added by the hook
}

// Relay is one run of the hook. It tells the daemon at socket of the payload on stdin, unless nobody is at this Gemini CLI.
func Relay(ctx context.Context, socket string, stdin io.Reader) error {
	var payload struct {
		event
		Input json.RawMessage `json:"tool_input"`
	}
	if err := json.NewDecoder(io.LimitReader(stdin, maxPayloadBytes)).Decode(&payload); err != nil {
		return err
	}
	gemini, args, err := proc.Caller()
	if err != nil || !gemini.AtTerminal() || slices.ContainsFunc(args, runsOnce) {
		return err
	}
	e := payload.event
	e.Process, e.PlansDir, e.Input = gemini.ID, os.Getenv("GEMINI_PLANS_DIR"), argumentsOf(payload.Input)
	e.Response = strings.ToValidUTF8(e.Response[max(0, len(e.Response)-maxTextBytes):], "")
	e.Dialog.Command, e.Dialog.Diff = shorten(e.Dialog.Command), shorten(e.Dialog.Diff)
	return wire.Tell(ctx, socket, Name, e)
}

// runsOnce reports whether an argument keeps Gemini CLI from showing its interface.
func runsOnce(arg string) bool {
	flag, _, _ := strings.Cut(arg, "=")
	return slices.Contains([]string{"-p", "--prompt", "--acp", "--experimental-acp"}, flag)
}

func shorten(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + "…"
}
