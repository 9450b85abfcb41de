package daemon

import (
	"context"
	"fmt"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/internal/uplink"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

func (d *daemon) uplink(_ context.Context, cfg config.Config) (part, error) {
	if cfg.Hub == nil {
		return nil, nil
	}
	conn, err := wire.Connect(wire.HubAddress(*cfg.Hub))
	if err != nil {
		return nil, fmt.Errorf("hub: %w", err)
	}
	return uplink.New(uplink.Options{
		Inbox: d.inbox, Roster: d.roster, Presence: d.presence, Hub: conn, Kinds: cfg.Hub.Kinds, Log: d.Log,
		NoChat: func(q question.Question) bool { return notify.KeptOutOfChat(cfg, q) },
	}), nil
}

// machines has the hub, which the API needs first, run and report like any other source.
func (d *daemon) machines(context.Context, config.Config) (part, error) { return d.hub, nil }
