package api

import "github.com/beckon/beckon/internal/wire"

func (s *Server) listMachines(*call) (any, error) {
	return wire.Machines{Machines: s.Hub.List()}, nil
}

func (s *Server) addMachine(c *call) (any, error) {
	body, err := decode[wire.Machine](c)
	if err != nil {
		return nil, err
	}
	return s.Hub.Add(c.ctx, body.Name)
}

func (s *Server) removeMachine(c *call) (any, error) {
	return nil, s.Hub.Remove(c.ctx, c.r.PathValue("name"))
}

func (s *Server) whoami(c *call) (any, error) {
	return wire.Machine{Name: c.principal.Machine}, nil
}

func (s *Server) hello(c *call) (any, error) {
	body, err := decode[wire.Hello](c)
	if err != nil {
		return nil, err
	}
	return s.Hub.Hello(c.ctx, c.principal.Machine, body)
}

func (s *Server) publish(c *call) (any, error) {
	body, err := decode[wire.Publication](c)
	if err != nil {
		return nil, err
	}
	return s.Hub.Publish(c.ctx, c.principal.Machine, body)
}

func (s *Server) proposals(c *call) (any, error) {
	after, err := c.number("after")
	if err != nil {
		return nil, err
	}
	return s.Hub.Proposals(c.ctx, c.principal.Machine, c.r.URL.Query().Get("session"), after)
}

func (s *Server) reject(c *call) (any, error) {
	body, err := decode[wire.Rejection](c)
	if err != nil {
		return nil, err
	}
	return nil, s.Inbox.Reject(c.ctx, c.principal.Machine, body.ID, body.Key, body.Reason)
}
