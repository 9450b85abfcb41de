package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/config"
)

func (d *daemon) desktop(context.Context, config.Config) (part, error) { return nil, nil }
