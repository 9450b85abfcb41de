package daemon

import (
	"context"
	"time"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/place"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/source/plugin"
)

// freshPrompt is how old a typed prompt may be and still show that the person is here.
const freshPrompt = 10 * time.Second

func (d *daemon) agents(ctx context.Context, _ config.Config) (_ part, err error) {
	d.source, err = source.Open(ctx, source.Options{
		Inbox: d.inbox, Roster: d.roster, Store: d.db, Log: d.Log,
		Place: func(ctx context.Context, pid int) string { return place.Of(ctx, d.config().Tmux.Sockets, pid) },
		Typed: func(at time.Time) {
			if time.Since(at) < freshPrompt {
				d.presence.Input()
			}
		},
	})
	d.hooks[plugin.HookName] = plugin.Hook(d.source)
	return d.source, err
}
