package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/config"
)

type notifyState struct{}

// chatRules returns what a chat is built again for, beside its connection.
func chatRules(cfg config.Config) any { return cfg }

func (d *daemon) notify(context.Context, config.Config) (part, error) { return nil, nil }
