package gemini

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// Watcher follows every Gemini CLI that its hooks tell of.
type Watcher struct {
	source        *source.Source
	conversations sync.Map // by *source.Session
}

// Open returns a Watcher that has caught up with the sessions which outlived the last daemon.
func Open(ctx context.Context, s *source.Source) (*Watcher, error) {
	w := &Watcher{source: s}
	held, err := s.Held(ctx, Name)
	for _, ask := range held {
		m := memo{Agent: source.Agent{Kind: Name}}
		_ = json.Unmarshal(ask.Memo, &m) // with no call to wait for, the ask ends
		w.conversation(s.Join(m.Agent)).resume(ask, m)
	}
	for _, session := range s.Sessions(Name) {
		c := w.conversation(session)
		if t := c.read(); t.phase == answered { // its hook may have found no daemon
			c.raiseTurn(ctx, t.last, question.Finished(t.message))
		}
	}
	return w, err
}

// Handle takes one event from [Relay].
func (w *Watcher) Handle(ctx context.Context, data []byte) (any, error) {
	var e event
	if err := jsonlimit.Unmarshal(data, &e); err != nil {
		return nil, err
	}
	if e.Session == "" || e.Process.Gone() {
		return nil, question.Refuse(question.Invalid, "the event is of no running session")
	}
	for _, other := range w.source.Sessions(Name) { // a process has one conversation at a time
		if known := other.Agent(); known.Process == e.Process && (known.Session != e.Session || e.Name == sessionEnd) {
			other.Leave()
		}
	}
	if e.Name == sessionEnd {
		return nil, nil
	}
	c := w.conversation(w.source.Join(source.Agent{
		Kind: Name, Session: e.Session, Dir: e.Dir, Process: e.Process, Transcript: e.Transcript, Route: "hooks, which only announce",
	}))
	switch ctx := context.WithoutCancel(ctx); e.Name { // the hook gives up soon, and the person must still be told
	case beforeAgent:
		w.source.Typed(e.At)
		c.turnBegan(e)
	case notification:
		return nil, c.announce(ctx, e)
	case afterTool:
		c.endUnmatched(func(d dialog) bool { return d.isFor(e.Tool, e.Input) })
	case afterAgent:
		c.turnEnded(ctx, e)
	}
	return nil, nil
}

// conversation returns that of a session, and begins to follow it if it is new.
func (w *Watcher) conversation(session *source.Session) *conversation {
	stored, known := w.conversations.LoadOrStore(session, newConversation(session))
	c := stored.(*conversation)
	if !known {
		session.Follow(c.path, func(ctx context.Context) {
			if c.look(ctx); c.Ended() {
				w.conversations.Delete(session)
			}
		})
	}
	return c
}
