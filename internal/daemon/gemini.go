package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/agent/gemini"
	"github.com/beckon/beckon/internal/config"
)

func (d *daemon) gemini(ctx context.Context, _ config.Config) (part, error) {
	watcher, err := gemini.Open(ctx, d.source)
	if err != nil {
		return nil, err
	}
	d.hooks[gemini.Name] = watcher.Handle
	return nil, nil
}
