package claude

import (
	"slices"

	"github.com/beckon/beckon/internal/source/files"
)

// maxCalls bounds the calls that a session remembers, begun or ended.
const maxCalls = 256

// calls pairs a session's permission requests, which lack their call's id, with the calls that have begun.
type calls struct {
	begun   []begunCall
	retired []string // the latest that have asked or ended
}

// begunCall is a call that may yet ask for permission.
type begunCall struct {
	call
	turn       string
	transcript files.Lines // from when it began
}

// begin notes that a call has begun. Those of an earlier turn are over, though Escape ends them unreported.
func (c *calls) begin(e event, transcript files.Lines) {
	c.begun = slices.DeleteFunc(c.begun, func(b begunCall) bool {
		return !e.Subagent && b.transcript.Path == e.Transcript && b.turn != e.Turn
	})
	c.begun = c.begun[max(0, len(c.begun)-maxCalls):]
	for _, begun := range e.Calls {
		c.begun = append(c.begun, begunCall{begun, e.Turn, transcript})
	}
}

// retire takes a call out of those that may yet ask, and reports whether it is a stranger to the session.
func (c *calls) retire(id string) (stranger bool) {
	if slices.Contains(c.retired, id) {
		return false
	}
	c.retired = append(c.retired[max(0, len(c.retired)-maxCalls):], id)
	before := len(c.begun)
	c.begun = slices.DeleteFunc(c.begun, func(b begunCall) bool { return b.ID == id })
	return len(c.begun) == before
}

// candidates returns the calls that a permission request can be for, and the
// transcript from when the first began. There are several if identical calls
// run side by side, and none if the daemon missed the call's beginning.
func (c *calls) candidates(e event, fromNow files.Lines) (ids []string, from files.Lines) {
	asked := e.Calls[0]
	var found, exact []begunCall
	for _, b := range c.begun {
		if b.Tool == asked.Tool && b.transcript.Path == e.Transcript && (e.Subagent || b.turn == e.Turn) {
			found = append(found, b) // another hook may since have rewritten its input
			if b.Digest == asked.Digest {
				exact = append(exact, b)
			}
		}
	}
	if len(exact) > 0 {
		found = exact
	}
	if len(found) == 0 {
		return nil, fromNow
	}
	for _, b := range found {
		ids = append(ids, b.ID)
	}
	if len(ids) == 1 {
		c.retire(ids[0])
	}
	return ids, found[0].transcript
}
