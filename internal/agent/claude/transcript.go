package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/source/files"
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

	Timestamp time.Time
	Cwd       string
	Origin    struct { // of a prompt
		Kind, Name string
		AsUser     bool
	}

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
	Name           string
	Input          json.RawMessage
	ResultOf       string `json:"tool_use_id"`
	Content        json.RawMessage
	IsError        bool `json:"is_error"`
}

func (r record) blocks() []block { return blocksOf(r.Message.Content) }

func blocksOf(content json.RawMessage) (blocks []block) {
	_ = jsonlimit.Unmarshal(content, &blocks, "input", "content") // a prompt may be a plain string
	return blocks
}

// textOf reads the content of a message or a result, which is a string or a list of blocks.
func textOf(content json.RawMessage) (text string) {
	if json.Unmarshal(content, &text) == nil {
		return text
	}
	var texts []string
	for _, b := range blocksOf(content) {
		texts = append(texts, b.Text)
	}
	return strings.Join(texts, "\n")
}

func (r record) isPrompt() bool {
	return r.Type == "user" && !r.IsMeta && !slices.ContainsFunc(r.blocks(), func(b block) bool { return b.Type == "tool_result" })
}

// readRecords passes on the lines written since the last read, and reports
// whether there is a transcript: a session need not keep one.
func readRecords(transcript *files.Lines, each func(record)) bool {
	decode := func(line []byte, _ bool) {
		var r record
		_ = json.Unmarshal(line, &r) // fields of another shape stay empty, as do all of half a line
		each(r)
	}
	err := transcript.Read(maxPayloadBytes, decode)
	if errors.Is(err, files.ErrRewritten) {
		err = transcript.Read(maxPayloadBytes, decode)
	}
	return err == nil
}

// transcriptTail returns a reader of a transcript's end, and of what follows it.
func transcriptTail(path string) files.Lines {
	lines := files.End(path)
	lines.Offset = max(0, lines.Offset-lookBackBytes)
	return lines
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
		ran := outcomeOfResult(r.ToolUseResult).or(decided)
		if ran.Answers != nil {
			ran.Text = outcomeOfText(result.Content).Text
		}
		return ran
	case decided.Verdict == "" && r.ToolDenialBeforeRun:
		return outcome{Ended: true, Verdict: dismissed}
	case decided.Verdict == "":
		return outcomeOfText(result.Content)
	case decided.Verdict == denied:
		return decided.or(outcomeOfText(result.Content))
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

// background is what a transcript says around a request or a stop.
type background struct {
	said         string    // the agent's last message in this turn
	named, title string    // by the person, and by Claude Code
	promptedAt   time.Time // of the last prompt, or the last interruption
	reached      bool      // the request's call has been written
}

func readBackground(path string) background { return awaitBackground(context.Background(), path, nil) }

// awaitBackground waits a moment for one of the calls to be written, since the
// message that leads up to it is written with it.
func awaitBackground(ctx context.Context, path string, calls []string) (b background) {
	lines := transcriptTail(path)
	ctx, cancel := context.WithTimeout(ctx, flushWait)
	defer cancel()
	for {
		readRecords(&lines, func(r record) { b.note(r, calls) })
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
	switch {
	case b.reached:
	case r.isPrompt():
		b.said, b.promptedAt = "", r.Timestamp
	case r.Type == "assistant":
		for _, part := range r.blocks() {
			if part.Type == "text" && strings.TrimSpace(part.Text) != "" {
				b.said = part.Text
			}
			b.reached = b.reached || part.Type == "tool_use" && slices.Contains(calls, part.ID)
		}
	}
}
