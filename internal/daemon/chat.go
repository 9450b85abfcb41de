package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/config"
)

// chat returns the channel that runs a platform.
func (d *daemon) chat(ctx context.Context, cfg config.Config, platform chat.Platform) (part, error) {
	return chat.New(ctx, chat.Options{Platform: platform, Config: cfg, Inbox: d.inbox, Store: d.db, Log: d.Log})
}
