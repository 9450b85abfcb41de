package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/agent/claude"
	"github.com/beckon/beckon/internal/config"
)

func (d *daemon) claude(context.Context, config.Config) (part, error) {
	source := claude.New(claude.Options{
		Source: d.source, Presence: d.presence, Home: claude.Home(),
		PrintApprovals: func() bool { return d.config().Claude.PrintApprovals },
	})
	d.hooks[claude.Name] = source.Handle
	return source, nil
}
