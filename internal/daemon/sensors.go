package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/presence"
)

type sensorState struct{}

func (d *daemon) sense(context.Context) presence.Reading { return presence.Reading{} }

func (d *daemon) sensors(context.Context, config.Config) (part, error) { return nil, nil }
