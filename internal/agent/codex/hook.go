package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// HookEvent is the one event of Codex that Beckon's hook runs for.
const HookEvent = "PermissionRequest"

const (
	// maxHookBytes is the most that the hook reads. Past it, the screen alone announces the dialog.
	maxHookBytes = 8 << 20
	// maxHookText is as much of a command or a patch as an announcement shows.
	maxHookText = 128 << 10
)

// hookApproval is what the hook tells the daemon.
type hookApproval struct {
	Thread string          `json:"thread"`
	Prompt question.Prompt `json:"prompt"`
}

// Hook is one run of the hook. It tells the daemon at socket what an approval is for.
func Hook(ctx context.Context, socket string, stdin io.Reader) error {
	var event struct {
		Name    string          `json:"hook_event_name"`
		Session string          `json:"session_id"` // for a sub-agent, its parent's
		Tool    string          `json:"tool_name"`
		Input   json.RawMessage `json:"tool_input"`
	}
	if err := json.NewDecoder(io.LimitReader(stdin, maxHookBytes)).Decode(&event); err != nil || event.Name != HookEvent {
		return err
	}
	p := hookPrompt(event.Tool, event.Input)
	for _, text := range []*string{&p.Question, &p.Detail} {
		if len(*text) > maxHookText {
			*text, p.Incomplete = strings.ToValidUTF8((*text)[:maxHookText], ""), true
		}
	}
	return wire.Tell(ctx, socket, Name, hookApproval{event.Session, p})
}

// Handle announces the approval that a hook tells of. Only a Codex that runs
// alone needs that: the shared server's approvals are raised from its requests.
func (r *Relay) Handle(ctx context.Context, event []byte) (any, error) {
	var told hookApproval
	if err := jsonlimit.Unmarshal(event, &told); err != nil {
		return nil, err
	}
	r.mu.Lock()
	t := r.threads[told.Thread]
	r.mu.Unlock()
	if t == nil {
		return struct{}{}, nil
	}
	return struct{}{}, t.call(ctx, func() error {
		if !t.onScreen() {
			return nil
		}
		if err := t.catchUp(ctx); err != nil {
			return err
		}
		return t.announce(ctx, told.Prompt)
	})
}

func hookPrompt(tool string, input json.RawMessage) question.Prompt {
	var call struct{ Command, Description string }
	_ = json.Unmarshal(input, &call) // an MCP tool's arguments have any shape
	switch {
	case tool == "Bash" && call.Command != "":
		return question.Prompt{Header: "Command", Question: cmp.Or(strings.TrimSpace(call.Description), "Run this command?"), Detail: call.Command}
	case tool == "apply_patch" && call.Command != "":
		return question.Prompt{Header: "Edit", Question: "Make these edits?", Detail: patchAsDiff(call.Command)}
	}
	return question.Prompt{Header: "Tool", Question: "Call this tool?", Detail: strings.TrimSpace(word(tool) + " " + string(input))}
}

// patchAsDiff rewrites the headings of Codex's own patch format as those of a
// unified diff, by which lists name the files and the mask knows a .env file.
func patchAsDiff(patch string) string {
	var diff strings.Builder
	for line := range strings.Lines(patch) {
		heading, isHeading := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "*** ")
		switch action, path, _ := strings.Cut(heading, ": "); {
		case !isHeading:
			diff.WriteString(line)
		case action == "Add File":
			fmt.Fprintf(&diff, "--- /dev/null\n+++ %s\n", word(path))
		case action == "Delete File":
			fmt.Fprintf(&diff, "--- %s\n+++ /dev/null\n", word(path))
		case action == "Update File":
			fmt.Fprintf(&diff, "--- %[1]s\n+++ %[1]s\n", word(path))
		case action == "Move to":
			fmt.Fprintf(&diff, "@@ moved to %s @@\n", word(path))
		}
	}
	return cmp.Or(diff.String(), patch)
}
