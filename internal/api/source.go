package api

import (
	"context"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

func (s *Server) raise(c *call) (any, error) {
	ask, err := decode[question.Ask](c)
	if err != nil {
		return nil, err
	}
	questions, err := s.Inbox.Raise(c.ctx, c.principal, ask)
	return wire.Questions{Questions: questions}, err
}

func (s *Server) await(wait func(context.Context, inbox.Principal, string) ([]question.Question, error)) func(*call) (any, error) {
	return func(c *call) (any, error) {
		questions, err := wait(c.ctx, c.principal, c.r.PathValue("ask"))
		return wire.Questions{Questions: questions}, err
	}
}

func (s *Server) held(c *call) (any, error) {
	source := c.r.URL.Query().Get("source")
	if source == "" {
		return nil, question.Refuse(question.Invalid, "name the source whose asks you want, like /v1/asks?source=my-watcher")
	}
	defer s.Inbox.Watch(source)()
	asks, err := s.Inbox.Held(c.ctx, source)
	held := wire.HeldAsks{Asks: make([]wire.HeldAsk, len(asks))}
	for i, records := range asks {
		held.Asks[i] = wire.HeldAsk{Key: records[0].Key, Memo: records[0].Memo, Questions: inbox.Questions(records)}
	}
	return held, err
}

func (s *Server) report(c *call) (any, error) {
	body, err := decode[wire.Reports](c)
	if err != nil {
		return nil, err
	}
	return nil, s.Inbox.Report(c.ctx, c.principal, body.Reports...)
}

func (s *Server) marks(change func(context.Context, inbox.Principal, ...string) error) func(*call) (any, error) {
	return func(c *call) (any, error) {
		body, err := decode[wire.Marks](c)
		if err != nil {
			return nil, err
		}
		return nil, change(c.ctx, c.principal, body.IDs...)
	}
}

func (s *Server) withdraw(c *call) (any, error) {
	body, err := decode[wire.Withdrawal](c)
	if err != nil {
		return nil, err
	}
	return nil, s.Inbox.Withdraw(c.ctx, c.principal, body.Agent, body.Note)
}

func (s *Server) hook(c *call) (any, error) {
	hook := s.Hooks[c.r.PathValue("name")]
	if hook == nil {
		return nil, question.Refuse(question.NotFound, "there is no hook %.40q", c.r.PathValue("name"))
	}
	event, err := c.body()
	if err != nil {
		return nil, err
	}
	return hook(c.ctx, event)
}
