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
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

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
	// tellWait is how long a daemon that hangs can hold Gemini CLI up.
	tellWait = 2 * time.Second
)

// event is what the daemon needs of a hook's payload.
type event struct {
	Name       string    `json:"hook_event_name"`
	Session    string    `json:"session_id"`
	Transcript string    `json:"transcript_path"`
	Dir        string    `json:"cwd"`
	At         time.Time `json:"timestamp"`
	Dialog     *dialog   `json:"details,omitempty"`
	Tool       string    `json:"tool_name,omitempty"`
	Input      subject   `json:"tool_input,omitzero"`
	Response   string    `json:"prompt_response,omitempty"`

	// These the hook adds.
	Process  proc.ID `json:"process"`
	PlansDir string  `json:"plans_dir,omitempty"`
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
	gemini, args, err := caller(ctx)
	if err != nil || !attended(gemini, args) {
		return err
	}
	e := payload.event
	e.Process, e.PlansDir, e.Input = gemini.ID, os.Getenv("GEMINI_PLANS_DIR"), subjectOf(payload.Input)
	e.Response = strings.ToValidUTF8(e.Response[max(0, len(e.Response)-maxTextBytes):], "")
	if e.Dialog != nil {
		e.Dialog.Command, e.Dialog.Diff = shorten(e.Dialog.Command), shorten(e.Dialog.Diff)
	}

	conn, err := wire.Connect(wire.Address{Socket: socket})
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, tellWait)
	defer cancel()
	return conn.Call(ctx, http.MethodPost, "/v1/hooks/"+Name, e, nil)
}

const ellipsis = "…"

func shorten(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + ellipsis
}

// caller returns Gemini CLI's process and arguments. It runs hooks with `bash -c`, which may stand in between.
func caller(ctx context.Context) (info proc.Info, args []string, err error) {
	for pid := os.Getppid(); ; pid = info.Parent {
		if info, err = proc.Find(pid); err != nil {
			return info, nil, err
		}
		args, err = (&process.Process{Pid: int32(pid)}).CmdlineSliceWithContext(ctx)
		if err != nil || len(args) < 2 || args[1] != "-c" {
			return info, args, err
		}
	}
}

// attended reports whether Gemini CLI shows its interface. With a prompt as a flag, or with a pipe, it runs once and ends.
func attended(gemini proc.Info, args []string) bool {
	for _, fd := range []string{"0", "1"} { // where there is no /proc, the terminal and the flags must do
		if file, err := os.Stat("/proc/" + strconv.Itoa(gemini.ID.PID) + "/fd/" + fd); err == nil && file.Mode()&os.ModeCharDevice == 0 {
			return false
		}
	}
	return gemini.Terminal != 0 && !slices.ContainsFunc(args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains([]string{"-p", "--prompt", "--acp", "--experimental-acp"}, flag)
	})
}
