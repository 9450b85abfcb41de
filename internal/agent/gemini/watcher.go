package gemini

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// settingPrefix begins the settings that hold each running session's transcript, for after a restart.
const settingPrefix = "gemini/"

// Watcher follows every Gemini CLI that its hooks tell of.
type Watcher struct {
	source *source.Source
	ctx    context.Context // ends when the daemon stops
	stop   context.CancelFunc
	tasks  sync.WaitGroup

	mu            sync.Mutex
	conversations map[*source.Session]*conversation
}

// Open returns a Watcher that works until ctx ends. It has caught up with the sessions that outlived the last daemon.
func Open(ctx context.Context, s *source.Source) (*Watcher, error) {
	w := &Watcher{source: s, conversations: map[*source.Session]*conversation{}}
	w.ctx, w.stop = context.WithCancel(ctx)
	paths, err := s.Store.Settings(ctx, settingPrefix)
	if err != nil {
		return nil, err
	}
	held, err := s.Held(ctx, Name)
	if err != nil {
		return nil, err
	}
	for _, ask := range held {
		var m memo
		_ = json.Unmarshal(ask.Memo, &m) // with no process, the session ends at once
		session := s.Join(source.Agent{Kind: Name, Session: ask.Questions[0].Agent.Session, Process: m.Process})
		w.conversation(session, m.Transcript).resume(ask, m)
	}
	for _, session := range s.Sessions(Name) {
		path := paths[settingKey(session)]
		if delete(paths, settingKey(session)); path == "" {
			continue // its next hook names it
		}
		c := w.conversation(session, path)
		if t := c.read(); t.phase == answered { // its hook may have found no daemon
			c.raiseTurn(ctx, t, question.Finished(t.message))
		}
	}
	for key := range paths {
		w.store(key, "")
	}
	return w, nil
}

// Run stops the Watcher when ctx ends, and waits for its work.
func (w *Watcher) Run(ctx context.Context) error {
	<-ctx.Done()
	w.mu.Lock() // after this, no task starts
	w.stop()
	w.mu.Unlock()
	w.tasks.Wait()
	return nil
}

// Health adds nothing, since the source lists these sessions.
func (w *Watcher) Health() health.Report { return health.Report{} }

// Handle takes one event from [Relay].
func (w *Watcher) Handle(_ context.Context, data []byte) (any, error) {
	var e event
	if err := jsonlimit.Unmarshal(data, &e); err != nil {
		return nil, err
	}
	if e.Session == "" || e.Process.Gone() {
		return nil, question.Refuse(question.Invalid, "the event is of no running session")
	}
	agent := source.Agent{Kind: Name, Session: e.Session, Dir: e.Dir, Process: e.Process, Route: "hooks, which only announce"}
	for _, other := range w.source.Sessions(Name) { // a process has one conversation at a time
		if known := other.Agent(); known.Process == e.Process && (known.Session != e.Session || e.Name == sessionEnd) {
			other.Leave()
		}
	}
	if e.Name == sessionEnd {
		return nil, nil
	}
	c := w.conversation(w.source.Join(agent), e.Transcript)
	// The hook gives up soon, and what it began must still be done: so the context is the daemon's.
	switch e.Name {
	case beforeAgent:
		w.source.Typed(e.At)
		c.turnBegan(e)
	case notification:
		return nil, c.announce(w.ctx, e)
	case afterTool:
		c.toolEnded(e)
	case afterAgent:
		c.turnEnded(w.ctx, e)
	}
	return nil, nil
}

func settingKey(s *source.Session) string {
	agent := s.Agent()
	return fmt.Sprintf("%s/%d", agent.Session, agent.Process.PID)
}

func (w *Watcher) store(key, path string) {
	if err := w.source.Store.SetSetting(w.ctx, settingPrefix+key, path); err != nil && w.ctx.Err() == nil {
		w.source.Log.Warn("cannot store the list of running agents", "error", err)
	}
}

// conversation returns that of a session, and begins to follow it if it is new.
func (w *Watcher) conversation(session *source.Session, path string) *conversation {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.conversations[session]
	if c == nil {
		c = newConversation(session, path)
		if w.conversations[session] = c; w.ctx.Err() == nil {
			w.tasks.Go(func() { w.follow(c) })
		}
	}
	return c
}

// follow keeps a session's state true where no hook does: at Esc, at an error, and while the daemon was down.
func (w *Watcher) follow(c *conversation) {
	w.store(settingKey(c.Session), c.path)
	changed := source.NewSignal()
	stop, err := w.source.Files.Watch(c.path, changed.Raise)
	if err != nil {
		w.source.Log.Warn("the end of a Gemini CLI turn may be missed", "error", err)
	}
	defer stop()
	for {
		c.look(w.ctx)
		select {
		case <-changed:
		case <-w.ctx.Done():
			return
		case <-c.Done():
			w.store(settingKey(c.Session), "")
			w.mu.Lock()
			defer w.mu.Unlock()
			delete(w.conversations, c.Session)
			return
		}
	}
}
