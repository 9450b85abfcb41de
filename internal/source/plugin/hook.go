package plugin

import (
	"context"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// HookName is where the daemon takes a Relay's news.
const HookName = "plugin"

const hookPath = "/v1/hooks/" + HookName

// news is what a Relay cannot say through the public API.
type news struct {
	Agent source.Agent `json:"agent"`
	State string       `json:"state,omitempty"`
	Since time.Time    `json:"since,omitzero"`
	Typed bool         `json:"typed,omitempty"`

	// The ending of an ask that another process has raised.
	Key    string  `json:"key,omitempty"`
	Ending *Ending `json:"ending,omitempty"`
}

// Hook returns the daemon's half, which keeps the list of agents. To news with no state, it replies with the agent's place.
func Hook(s *source.Source) func(context.Context, []byte) (any, error) {
	return func(ctx context.Context, data []byte) (any, error) {
		var n news
		if err := jsonlimit.Unmarshal(data, &n); err != nil {
			return nil, err
		}
		if n.Ending != nil {
			return nil, settle(ctx, s.Inbox, n)
		}
		if n.Typed {
			s.Typed(time.Now())
		}
		// A process that seems gone is in another container, where its end could not be seen.
		if n.Agent.Process.Gone() {
			return nil, question.Refuse(question.NotFound, "the daemon cannot see the agent's process")
		}
		switch session := s.Find(n.Agent); {
		case n.State == stateGone && session != nil:
			session.Leave()
		case n.State == string(question.AgentWorking):
			s.Join(n.Agent).Working(n.Since)
		case n.State == string(question.AgentIdle), n.State == string(question.AgentFailed):
			s.Join(n.Agent).Stopped(n.Since, n.State == string(question.AgentFailed))
		case n.State == "" && session != nil:
			return session.Describe().Place, nil
		case n.State == "":
			return s.Place(ctx, n.Agent.Process.PID), nil
		}
		return nil, nil
	}
}

func settle(ctx context.Context, in *inbox.Inbox, n news) error {
	var of inbox.Record
	of.Agent = question.Agent{Kind: n.Agent.Kind, Session: n.Agent.Session}
	if n.Key == "" {
		return question.Refuse(question.Invalid, "an outcome needs the key of its ask")
	}
	records, err := in.Select(ctx, inbox.Query{AgentKey: of.AgentKey(), Key: n.Key, Turns: true})
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return question.Refuse(question.NotFound, "this agent has no ask with the key %.40q", n.Key)
	}
	return in.Report(ctx, inbox.Local, n.Ending.reports(inbox.Questions(records))...)
}
