package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/source/plugin"
)

func (d *daemon) plugin(context.Context, config.Config) (part, error) {
	d.hooks[plugin.HookName] = plugin.Hook(d.source)
	return nil, nil
}
