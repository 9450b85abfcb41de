package gemini

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/source/files"
)

const (
	// maxLineBytes is enough for an entry that holds a whole ask, and the results of its calls.
	maxLineBytes = 8 << 20
	// maxEarlierCalls keeps a dialog's answer to be found, though the model has made more calls since.
	maxEarlierCalls = 16
)

// entry is a line of the transcript. An entry is written again, whole, each time that it changes.
type entry struct {
	ID      string          `json:"id"`
	At      time.Time       `json:"timestamp"`
	Type    string          `json:"type"`
	Content json.RawMessage `json:"content"` // text, or a list of parts
	Calls   []call          `json:"toolCalls"`
}

func (e entry) text() (text string) {
	var parts []struct{ Text string }
	if json.Unmarshal(e.Content, &text) != nil && json.Unmarshal(e.Content, &parts) == nil {
		for _, part := range parts {
			text += part.Text
		}
	}
	return text
}

// call is a tool call. It stays scheduled, whether in a dialog or running, until all the calls of its message have ended.
type call struct {
	ID     string          `json:"id"`
	Tool   string          `json:"name"`
	Args   json.RawMessage `json:"args"`
	Status string          `json:"status"`
	// Result is what the model was told.
	Result [1]struct {
		FunctionResponse struct {
			Response struct{ Output, Error string }
		}
	}
}

const scheduled = "scheduled"

// phase is how the latest turn stands.
type phase int

const (
	unknown   phase = iota
	working         // the model or a tool is awaited
	answered        // the model's last message calls no tool, though one may yet be added to it
	cancelled       // by the person
	failed
)

// transcript is what a conversation's file says of its latest turn.
type transcript struct {
	lines files.Lines

	phase   phase
	since   time.Time // of the phase
	last    string    // the id of the entry that began the phase
	message string    // the model's last words, or the error
	calls   []call    // of the model's last message that has any, after a few that have ended
}

// catchUp reads what has been added. A file that cannot be read adds nothing.
func (t *transcript) catchUp() {
	each := func(line []byte, whole bool) {
		var e entry
		_ = json.Unmarshal(line, &e) // one tool's odd result spoils no more than itself
		if t.add(e); !whole {        // only results are so long
			t.endCalls()
		}
	}
	if errors.Is(t.lines.Read(maxLineBytes, each), files.ErrRewritten) {
		*t = transcript{lines: t.lines}
		_ = t.lines.Read(maxLineBytes, each)
	}
}

func (t *transcript) add(e entry) {
	enter := func(p phase, message string) { t.phase, t.since, t.last, t.message = p, e.At, e.ID, message }
	switch text := e.text(); {
	case e.Type == "user" && !strings.HasPrefix(text, "<session_context>"):
		t.endCalls()
		enter(working, "")
	case e.Type == "gemini" && len(e.Calls) == 0:
		enter(answered, text)
	case e.Type == "gemini":
		// The results of cancelled calls can come after the word that the turn was cancelled.
		if t.setCalls(e.Calls); slices.ContainsFunc(e.Calls, func(c call) bool { return c.Status == scheduled }) {
			enter(working, text)
		}
	case e.Type == "error" && t.phase == working: // else it is of a command that the person typed
		t.endCalls()
		enter(failed, text)
	case e.Type == "info" && text == "Request cancelled.":
		t.endCalls()
		enter(cancelled, "")
	}
}

// setCalls takes the calls of a message, which may have been written before.
func (t *transcript) setCalls(latest []call) {
	t.calls = slices.DeleteFunc(t.calls, func(c call) bool {
		return slices.ContainsFunc(latest, func(l call) bool { return l.ID == c.ID })
	})
	t.endCalls()
	t.calls = slices.Concat(t.calls[max(0, len(t.calls)-maxEarlierCalls):], latest)
}

// endCalls notes that the conversation has gone on, whatever became of its calls.
func (t *transcript) endCalls() {
	for i := range t.calls {
		if t.calls[i].Status == scheduled {
			t.calls[i].Status = ""
		}
	}
}
