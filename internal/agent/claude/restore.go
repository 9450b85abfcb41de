package claude

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

const (
	// homePrefix begins the settings that name the configuration directories in which hooks have run.
	homePrefix = "claude/home/"
	// oldSessionPrefix begins the settings in which earlier releases listed the living sessions.
	oldSessionPrefix = "claude/session/"
)

// remember stores a configuration directory, which the daemon's own environment need not name.
func (s *Source) remember(ctx context.Context, home string) {
	if _, known := s.homes.LoadOrStore(home, true); known || home == "" || home == s.opts.Home {
		return
	}
	if err := s.opts.Source.Store.SetSetting(ctx, homePrefix+home, home); err != nil {
		s.homes.Delete(home) // the next event tries again
	}
}

// restore follows the sessions that are running, and resumes the asks that were not settled.
func (s *Source) restore(ctx context.Context) error {
	shared := s.opts.Source
	homes, homesErr := shared.Store.Settings(ctx, homePrefix)
	old, oldErr := shared.Store.Settings(ctx, oldSessionPrefix)
	held, heldErr := shared.Held(ctx, Name)
	if err := errors.Join(homesErr, oldErr, heldErr); err != nil {
		return fmt.Errorf("reading what is stored of Claude Code: %w", err)
	}

	var listed []identity
	for _, known := range shared.Sessions(Name) {
		a := known.Agent()
		listed = append(listed, identity{sessionKey: sessionKey{a.Session, a.Process}, Dir: a.Dir, Title: a.Title, Version: a.Version})
	}
	for name, stored := range old {
		var id identity
		if json.Unmarshal([]byte(stored), &id) == nil {
			listed = append(listed, id)
		}
		_ = shared.Store.SetSetting(ctx, oldSessionPrefix+name, "") // a row that stays is only read again
	}
	current := map[proc.ID]string{} // the conversation that each process has now
	for _, home := range append(slices.Collect(maps.Values(homes)), s.opts.Home) {
		for _, id := range runningIn(home) {
			current[id.Process] = id.ID
			if connected(home) || slices.ContainsFunc(listed, func(l identity) bool { return l.Process == id.Process }) {
				s.join(id)
			}
		}
	}
	for _, id := range listed {
		s.join(id)
	}
	for _, h := range held {
		s.resume(h)
	}
	for _, known := range shared.Sessions(Name) {
		a := known.Agent()
		if in := s.find(sessionKey{a.Session, a.Process}); in != nil && current[a.Process] != "" && current[a.Process] != a.Session {
			in.leave()
		}
	}
	return nil
}

func (s *Source) resume(held source.Held) {
	var m memo
	_ = json.Unmarshal(held.Memo, &m) // an empty memo names processes that are gone, which ends the ask
	first := held.Questions[0]
	if first.State == question.Unconfirmed && s.find(m.Session.sessionKey) == nil {
		return // its session has said all that it will
	}
	in := s.join(m.Session)
	if first.Kind == question.KindTurn {
		if !m.Announced && !m.Hook.Gone() {
			s.offeredBy(in, m.Hook)
		}
		t := &turn{memo: m, session: in}
		s.followTurn(held.Key, t, in.Resume(held, t.judge), m.Transcript.Path)
		return
	}
	in.mu.Lock()
	r := in.newRequest(held.Key, m)
	in.mu.Unlock()
	r.follow(held.Key, in.Resume(held, r.judge))
}
