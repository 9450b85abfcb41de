package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/agent/claude"
	"github.com/beckon/beckon/internal/config"
)

func (d *daemon) claude(context.Context, config.Config) (part, error) {
	source := claude.New(claude.Options{Inbox: d.inbox, Store: d.db, Log: d.Log})
	d.hooks[claude.Name] = source.Handle
	return source, nil
}
