package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/config"
)

func (d *daemon) plugin(context.Context, config.Config) (part, error) { return nil, nil }
