package claude

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	// flushWait is how long Claude Code may take to write what it has already acted on. It usually takes 100 ms.
	flushWait = 2 * time.Second
	// lookBackBytes is how much of a transcript's end is searched for the last message and the title.
	lookBackBytes = 1 << 20
)

// record is the part of a transcript's line that Beckon reads.
type record struct {
	Type    string
	Message struct{ Content json.RawMessage }
	IsMeta  bool

	CustomTitle, AITitle string

	ToolUseID  string // of a call that has started
	Attachment struct{ Type, Decision, ToolUseID string }

	ToolUseResult       json.RawMessage
	PermissionDecision  struct{ Decision, Source string }
	ToolDenialBeforeRun bool
	UserFeedback        string
}

type block struct {
	Type, Text, ID string
	ResultOf       string `json:"tool_use_id"`
	Content        json.RawMessage
	IsError        bool `json:"is_error"`
}

func (r record) blocks() (blocks []block) {
	_ = json.Unmarshal(r.Message.Content, &blocks) // a prompt may be a plain string
	return blocks
}

// transcript reads a session's record as it grows.
type transcript struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
}

// transcriptEnd returns a reader of what is yet to be written to path.
func transcriptEnd(path string) transcript {
	t := transcript{Path: path}
	if info, err := os.Stat(path); err == nil {
		t.Offset = info.Size()
	}
	return t
}

// read passes on the whole lines written since the last read, and reports
// whether there is a transcript: a session need not keep one.
func (t *transcript) read(each func(record)) bool {
	info, err := os.Stat(t.Path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(t.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	if info.Size() < t.Offset { // it was rewritten
		t.Offset = 0
	}
	for lines := bufio.NewReader(io.NewSectionReader(file, t.Offset, info.Size()-t.Offset)); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return true
		}
		t.Offset += int64(len(line))
		var r record
		_ = json.Unmarshal(line, &r) // fields of another shape stay empty, as do all of half a line
		each(r)
	}
}

// outcomes holds what is known of calls, by their ids.
type outcomes map[string]outcome

func (known outcomes) add(id string, news outcome) { known[id] = news.or(known[id]) }

// note takes in one line of a transcript.
func (known outcomes) note(r record) {
	switch {
	case r.Type == "call-started":
		known.add(r.ToolUseID, outcome{Verdict: allowed})
	case r.Attachment.Type == "hook_permission_decision":
		known.add(r.Attachment.ToolUseID, outcome{Verdict: verdictOf(r.Attachment.Decision), Decider: byHook})
	case r.Type == "user":
		for _, b := range r.blocks() {
			if b.Type == "tool_result" {
				known.add(b.ResultOf, r.outcome(b))
			}
		}
	}
}

func (r record) outcome(result block) outcome {
	decided := outcome{Ended: true, Verdict: verdictOf(r.PermissionDecision.Decision), Decider: r.PermissionDecision.Source, Reason: r.UserFeedback}
	switch {
	case !result.IsError:
		return outcomeOfResult(r.ToolUseResult).or(decided)
	case decided.Verdict == "" && r.ToolDenialBeforeRun:
		return outcome{Ended: true, Verdict: dismissed}
	case decided.Verdict == "":
		return outcomeOfText(result.Content)
	}
	return decided
}

func verdictOf(decision string) verdict {
	switch decision {
	case "accept", "allow":
		return allowed
	case "reject", "deny":
		return denied
	}
	return ""
}

// background is what a transcript says around a request.
type background struct {
	said         string // the agent's last message in this turn
	named, title string // by the person, and by Claude Code
	reached      bool   // the request's call has been written
}

// readBackground waits a moment for one of the calls to be written, since the
// message that leads up to it is written with it.
func readBackground(ctx context.Context, path string, calls []string) (b background) {
	t := transcriptEnd(path)
	t.Offset = max(0, t.Offset-lookBackBytes)
	ctx, cancel := context.WithTimeout(ctx, flushWait)
	defer cancel()
	for {
		t.read(func(r record) { b.note(r, calls) })
		if b.reached || len(calls) == 0 {
			return b
		}
		select {
		case <-time.After(10 * time.Millisecond): // the file, and its directory, may not be there to watch yet
		case <-ctx.Done():
			return b
		}
	}
}

func (b *background) note(r record, calls []string) {
	b.named, b.title = cmp.Or(r.CustomTitle, b.named), cmp.Or(r.AITitle, b.title)
	if b.reached {
		return
	}
	blocks := r.blocks()
	switch r.Type {
	case "user":
		if !r.IsMeta && !slices.ContainsFunc(blocks, func(part block) bool { return part.Type == "tool_result" }) {
			b.said = ""
		}
	case "assistant":
		for _, part := range blocks {
			if part.Type == "text" && strings.TrimSpace(part.Text) != "" {
				b.said = part.Text
			}
			b.reached = b.reached || part.Type == "tool_use" && slices.Contains(calls, part.ID)
		}
	}
}
