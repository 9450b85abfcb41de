package source

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/question"
)

// settingPrefix begins the settings that list living sessions, so that a restart does not hide the idle ones.
const settingPrefix = "agent/"

// Agent is what its own package knows of one conversation.
type Agent struct {
	Kind    string `json:"kind"`
	Session string `json:"session"`
	Dir     string `json:"dir,omitempty"`
	Title   string `json:"title,omitempty"`
	Version string `json:"version,omitempty"`
	// Transcript is the agent's own record of the conversation, for after a restart.
	Transcript string `json:"transcript,omitempty"`
	// Process ends the session by its exit. A session without one is not stored, and ends only by Leave.
	Process proc.ID `json:"process,omitzero"`
	// Terminal is the pid of the process that has the agent's terminal, if that is not Process.
	Terminal int `json:"terminal,omitempty"`
	// Unlisted keeps a subagent, or a run with nobody at it, out of the list of agents.
	Unlisted bool `json:"unlisted,omitempty"`
	// Route, if it is set, has the Source report the agent in its Health.
	Route string `json:"route,omitempty"`
}

// sessionKey includes the process, because two can resume the same conversation.
type sessionKey struct {
	kind, session string
	process       proc.ID
}

func (a Agent) key() sessionKey { return sessionKey{a.Kind, a.Session, a.Process} }

func (a Agent) terminal() int { return cmp.Or(a.Terminal, a.Process.PID) }

// standing is all that is stored of a session.
type standing struct {
	Agent
	State question.AgentState `json:"state,omitempty"` // empty until it is known
	Since time.Time           `json:"since"`
}

// Session is a running agent.
type Session struct {
	source  *Source
	key     sessionKey
	ctx     context.Context // ends with the session, and not with the daemon
	end     context.CancelFunc
	changed Signal
	placed  chan struct{} // closed once its place has been looked for

	// The Source's mutex guards the rest.
	now   standing
	where question.Agent // its branch, main directory and place
	asks  map[string]*Ask
}

// Join returns an agent's session, which it begins if it is new. Of one that is
// known it updates what the caller gives. It does no I/O.
func (s *Source) Join(agent Agent) *Session {
	return s.join(standing{Agent: agent, Since: time.Now()})
}

func (s *Source) join(first standing) *Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.sessions[first.key()]; known != nil {
		now := known.now
		now.Dir, now.Title, now.Version = cmp.Or(first.Dir, now.Dir), cmp.Or(first.Title, now.Title), cmp.Or(first.Version, now.Version)
		now.Terminal, now.Transcript = cmp.Or(first.Terminal, now.Terminal), cmp.Or(first.Transcript, now.Transcript)
		known.update(now)
		return known
	}
	session := &Session{source: s, key: first.key(), now: first, changed: NewSignal(), placed: make(chan struct{}), asks: map[string]*Ask{}}
	session.ctx, session.end = context.WithCancel(context.Background())
	s.sessions[session.key] = session
	session.list()
	s.spawn(session.follow)
	if first.Process != (proc.ID{}) {
		s.spawn(session.awaitExit)
	}
	return session
}

// Agent returns what is known of the agent.
func (s *Session) Agent() Agent {
	s.source.mu.Lock()
	defer s.source.mu.Unlock()
	return s.now.Agent
}

// Describe returns the agent as its questions show it. A new session's place can take a moment to find.
func (s *Session) Describe() question.Agent {
	select {
	case <-s.placed:
	case <-s.source.ctx.Done():
	}
	return Located(s.described())
}

// Located returns the agent with what git knows of its directory.
func Located(agent question.Agent) question.Agent {
	agent.Branch, agent.MainDir = project.Branch(agent.Dir), project.MainDir(agent.Dir)
	return agent
}

// calledFrom returns an agent as one call shows it, which may be made in another
// directory. Outside the agent's own project, that project's routes still hold.
func calledFrom(agent question.Agent, dir string) question.Agent {
	if dir == "" || dir == agent.Dir {
		return agent
	}
	home, main := agent.Dir, cmp.Or(agent.MainDir, agent.Dir)
	agent.Dir = dir
	if agent = Located(agent); !project.Within(home, dir) && !project.Within(main, agent.MainDir) {
		agent.MainDir = main
	}
	return agent
}

func (s *Session) described() question.Agent {
	s.source.mu.Lock()
	defer s.source.mu.Unlock()
	return s.public()
}

// public needs the mutex, as do update and list.
func (s *Session) public() question.Agent {
	agent := s.where
	agent.Kind, agent.Session, agent.Dir, agent.Title = s.key.kind, s.key.session, s.now.Dir, s.now.Title
	return agent
}

func (s *Session) update(now standing) {
	if now != s.now {
		s.now = now
		s.list()
		s.changed.Raise()
	}
}

func (s *Session) list() {
	// Until its main directory is known, a route that keeps it private might not be seen to fit.
	if !s.now.Unlisted && s.ctx.Err() == nil && s.where.Dir == s.now.Dir {
		s.source.Roster.Set(s.public(), s.now.terminal(), cmp.Or(s.now.State, question.AgentIdle), s.now.Since)
	}
}

// Working says that the agent began a turn at that time, which overtakes the last one. News older than the last is ignored.
func (s *Session) Working(since time.Time) {
	s.source.mu.Lock()
	defer s.source.mu.Unlock()
	if s.setState(question.AgentWorking, since) {
		for _, a := range s.asks {
			if a.turn {
				a.overtake()
			}
		}
	}
}

// Stopped says that the agent's turn ended at that time.
func (s *Session) Stopped(since time.Time, failed bool) {
	s.source.mu.Lock()
	defer s.source.mu.Unlock()
	state := question.AgentIdle
	if failed {
		state = question.AgentFailed
	}
	s.setState(state, since)
}

// setState reports whether the news is the latest. The caller holds the mutex.
func (s *Session) setState(state question.AgentState, since time.Time) bool {
	if s.now.State != "" && since.Before(s.now.Since) {
		return false
	}
	if state != s.now.State {
		s.update(standing{s.now.Agent, state, since})
	}
	return true
}

func (s *Session) working() bool {
	s.source.mu.Lock()
	defer s.source.mu.Unlock()
	return s.now.State == question.AgentWorking
}

// Done is closed when the session has ended. The daemon's end does not close it.
func (s *Session) Done() <-chan struct{} { return s.ctx.Done() }

// Ended reports whether the session is over.
func (s *Session) Ended() bool {
	return s.ctx.Err() != nil || s.key.process != (proc.ID{}) && s.key.process.Gone()
}

// Leave ends the session, and with it each ask whose judge has nothing to add.
func (s *Session) Leave() {
	source := s.source
	source.mu.Lock()
	defer source.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	s.end()
	delete(source.sessions, s.key)
	source.Roster.Remove(s.public())
	for key, twin := range source.sessions {
		if key.kind == s.key.kind && key.session == s.key.session {
			twin.list()
		}
	}
}

func (s *Session) awaitExit() {
	ctx, cancel := context.WithCancel(s.source.ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	if err := s.key.process.Wait(ctx); err == nil {
		s.Leave()
	} else if ctx.Err() == nil {
		s.source.Log.Warn("the end of an agent may be noticed late", "agent", s.key.kind, "error", err)
	}
}

// follow does the I/O that each change to the session calls for.
func (s *Session) follow() {
	source := s.source
	placed := sync.OnceFunc(func() { close(s.placed) })
	var terminal int
	var place string
	for {
		agent := s.Agent()
		if agent.terminal() != terminal {
			terminal = agent.terminal()
			place = source.Place(source.ctx, terminal)
		}
		where := Located(question.Agent{Dir: agent.Dir, Place: place})
		source.mu.Lock()
		s.where = where
		s.list()
		source.mu.Unlock()
		placed()
		source.store(s.key)

		select {
		case <-s.changed:
		case <-s.ctx.Done():
			source.store(s.key)
			return
		case <-source.ctx.Done():
			source.store(s.key)
			return
		}
	}
}

// store writes a session as it now stands, or deletes it.
func (s *Source) store(key sessionKey) {
	if key.process == (proc.ID{}) {
		return
	}
	s.storing.Lock()
	defer s.storing.Unlock()
	var value []byte
	s.mu.Lock()
	if session := s.sessions[key]; session != nil {
		value, _ = json.Marshal(session.now) // plain fields
	}
	s.mu.Unlock()
	name := fmt.Sprintf("%s%s/%s/%d", settingPrefix, key.kind, key.session, key.process.PID)
	if err := s.Store.SetSetting(context.WithoutCancel(s.ctx), name, string(value)); err != nil {
		s.Log.Warn("cannot store the list of running agents", "error", err)
	}
}
