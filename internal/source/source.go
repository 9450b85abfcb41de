// Package source is the life of an agent's prompt, written once: raise it, wait
// for the answer, mark it, hand it over, learn who won, and end it when its
// agent goes. It also keeps the list of running agents, across restarts.
//
// An agent's own package says what it saw ([Source.Join], [Session.Raise]),
// sends an answer ([Ask.Take]) and judges evidence ([Judge], [Outcome]).
package source

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/roster"
	"github.com/beckon/beckon/internal/source/files"
)

// Store keeps small values across restarts. An empty value deletes its key.
type Store interface {
	Settings(ctx context.Context, prefix string) (map[string]string, error)
	SetSetting(ctx context.Context, key, value string) error
}

// Options configures a Source.
type Options struct {
	Inbox  *inbox.Inbox
	Roster *roster.Roster
	Store  Store
	Log    *slog.Logger
	// Place names the terminal of a process, or returns "".
	Place func(ctx context.Context, pid int) string
	// Typed is told when a person typed a prompt to an agent.
	Typed func(at time.Time)
}

// Source is what all of a daemon's agents share. It is safe for concurrent use.
type Source struct {
	Options
	Files files.Watcher

	ctx   context.Context // ends when the daemon stops
	stop  context.CancelFunc
	tasks sync.WaitGroup

	storing sync.Mutex // keeps the writes of sessions in order

	mu       sync.Mutex // never held over I/O
	sessions map[sessionKey]*Session
}

// Open returns a Source that knows the sessions which have outlived the last daemon. It works until ctx ends, or Run's.
func Open(ctx context.Context, opts Options) (*Source, error) {
	stored, err := opts.Store.Settings(ctx, settingPrefix)
	if err != nil {
		return nil, fmt.Errorf("reading the list of running agents: %w", err)
	}
	s := &Source{Options: opts, sessions: map[sessionKey]*Session{}}
	s.ctx, s.stop = context.WithCancel(ctx)
	for _, value := range stored {
		var last standing
		if json.Unmarshal([]byte(value), &last) == nil {
			s.join(last)
		}
	}
	return s, nil
}

// Run stops the Source when ctx ends, and waits for its work.
func (s *Source) Run(ctx context.Context) error {
	<-ctx.Done()
	s.mu.Lock() // after this, spawn starts nothing
	s.stop()
	s.mu.Unlock()
	s.tasks.Wait()
	return nil
}

// Health lists the agents that have no package in the daemon to speak for them.
func (s *Source) Health() (report health.Report) {
	for _, session := range s.Sessions("") {
		if agent := session.Agent(); agent.Route != "" {
			report.Agents = append(report.Agents, health.Agent{Agent: session.described(), Version: agent.Version, Route: agent.Route})
		}
	}
	return report
}

// spawn starts a task that Run waits for. The caller holds the mutex.
func (s *Source) spawn(task func()) {
	if s.ctx.Err() == nil {
		s.tasks.Go(task)
	}
}

// Find returns an agent's session, or nil if it has none.
func (s *Source) Find(agent Agent) *Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions[agent.key()]
}

// Sessions returns the living sessions of one kind of agent, or with "" of all, by directory.
func (s *Source) Sessions(kind string) (found []*Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, session := range s.sessions {
		if kind == "" || key.kind == kind {
			found = append(found, session)
		}
	}
	slices.SortFunc(found, func(a, b *Session) int {
		return cmp.Or(cmp.Compare(a.now.Dir, b.now.Dir), cmp.Compare(a.key.session, b.key.session))
	})
	return found
}
