package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/question"
)

// sessionPrefix begins the settings that list living sessions, so that a restart does not hide the idle ones.
const sessionPrefix = "claude/session/"

// maxCalls bounds the calls that a session remembers, begun or ended.
const maxCalls = 256

// session is a living session. The Source's mutex guards all but its context.
type session struct {
	identity
	ctx       context.Context // ends with the session, or with the daemon
	end       context.CancelFunc
	announced []announcement
	retired   []string // the latest calls that have asked or ended
}

// announcement is a call that has begun, and may yet ask for permission.
type announcement struct {
	call
	turn       string
	transcript transcript // from when it began
}

func (id identity) agent() question.Agent {
	return question.Agent{Kind: Name, Session: id.ID, Dir: id.Dir, Branch: project.Branch(id.Dir), Title: id.Title}
}

func (k sessionKey) setting() string {
	return fmt.Sprintf("%s%s/%d", sessionPrefix, k.ID, k.Process.PID)
}

// join returns the session, which it begins to watch if it is new. The caller holds the mutex.
func (s *Source) join(id identity) *session {
	if known := s.sessions[id.sessionKey]; known != nil {
		known.Dir = id.Dir
		return known
	}
	joined := &session{identity: id}
	joined.ctx, joined.end = context.WithCancel(s.ctx)
	s.sessions[id.sessionKey] = joined
	s.spawn(func() { s.watchSession(joined, id) })
	return joined
}

func (s *Source) watchSession(watched *session, id identity) {
	stored, _ := json.Marshal(id) // plain fields
	s.store(id.setting(), string(stored))
	if err := id.Process.Wait(watched.ctx); err != nil && watched.ctx.Err() == nil {
		s.opts.Log.Warn("cannot watch Claude Code's process", "error", err)
		<-watched.ctx.Done()
	}
	if s.ctx.Err() == nil {
		s.store(id.setting(), "")
		s.mu.Lock()
		defer s.mu.Unlock()
		s.leave(watched)
	}
}

// leave ends a session. The caller holds the mutex.
func (s *Source) leave(ended *session) {
	ended.end()
	if s.sessions[ended.sessionKey] == ended {
		delete(s.sessions, ended.sessionKey)
	}
}

func (s *Source) store(key, value string) {
	if err := s.opts.Store.SetSetting(s.ctx, key, value); err != nil && s.ctx.Err() == nil {
		s.opts.Log.Warn("cannot store the list of Claude Code's sessions", "error", err)
	}
}

// announce notes that a call has begun. Those of an earlier turn are over, though Escape ends them unreported.
func (s *session) announce(e event) {
	s.announced = slices.DeleteFunc(s.announced, func(a announcement) bool {
		return !e.Subagent && a.transcript.Path == e.Transcript && a.turn != e.Turn
	})
	s.announced = s.announced[max(0, len(s.announced)-maxCalls):]
	for _, c := range e.Calls {
		s.announced = append(s.announced, announcement{c, e.Turn, transcriptEnd(e.Transcript)})
	}
}

// retire takes a call out of those that may yet ask, and reports whether it is a stranger to the session.
func (s *session) retire(id string) (stranger bool) {
	if slices.Contains(s.retired, id) {
		return false
	}
	s.retired = append(s.retired[max(0, len(s.retired)-maxCalls):], id)
	before := len(s.announced)
	s.announced = slices.DeleteFunc(s.announced, func(a announcement) bool { return a.ID == id })
	return len(s.announced) == before
}

// candidates returns the calls that a permission request can be for, and the
// transcript from when the first began. There are several if identical calls
// run side by side, and none if the daemon missed the call's beginning.
func (s *session) candidates(e event) (ids []string, from transcript) {
	asked := e.Calls[0]
	var found, exact []announcement
	for _, a := range s.announced {
		if a.Tool == asked.Tool && a.transcript.Path == e.Transcript && (e.Subagent || a.turn == e.Turn) {
			found = append(found, a) // another hook may since have rewritten its input
			if a.Digest == asked.Digest {
				exact = append(exact, a)
			}
		}
	}
	if len(exact) > 0 {
		found = exact
	}
	if len(found) == 0 {
		return nil, transcriptEnd(e.Transcript)
	}
	for _, a := range found {
		ids = append(ids, a.ID)
	}
	if len(ids) == 1 {
		s.retire(ids[0])
	}
	return ids, found[0].transcript
}
