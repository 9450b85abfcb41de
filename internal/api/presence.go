package api

import (
	"context"
	"time"

	"github.com/beckon/beckon/internal/roster"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

func (s *Server) presence(ctx context.Context) wire.Presence {
	return wire.Presence{Presence: s.Presence.Describe(ctx), Machines: s.Hub.List()}
}

func (s *Server) setAway(c *call) (any, error) {
	body, err := decode[wire.Away](c)
	if err != nil {
		return nil, err
	}
	return body, s.Presence.SetAway(c.ctx, "", body.Away, time.Duration(body.For))
}

func (s *Server) mute(c *call) (any, error) {
	body, err := decode[wire.Mute](c)
	if err == nil {
		err = s.Presence.Mute(c.ctx, time.Duration(body.For))
	}
	return s.presence(c.ctx), err
}

func (s *Server) agents(*call) (any, error) {
	return wire.Agents{Agents: roster.Statuses(s.Roster.List())}, nil
}

// terminal finds the process behind a question's or an agent's id. Only this machine's have one.
func (s *Server) terminal(c *call) (any, error) {
	id := c.r.PathValue("id")
	r, err := s.Inbox.Get(c.ctx, id)
	if err != nil && question.ReasonOf(err) != question.NotFound {
		return nil, err
	}
	found := wire.Terminal{Sockets: s.TmuxSockets()}
	if r.State.Waiting() { // or its process may have ended, and another have its number
		found.PID = r.PID
	}
	for _, e := range s.Roster.List() {
		if e.PID != 0 && (e.ID == id || r.ID != "" && r.Holder == "" && e.ID == r.Agent.ID()) {
			found.PID = e.PID
		}
	}
	if found.PID == 0 {
		return nil, question.Refuse(question.NotFound, "no terminal of %.40q is known on this machine", id)
	}
	return found, nil
}
