package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/config"
)

type sourceState struct{}

func (d *daemon) agents(context.Context, config.Config) (part, error) { return nil, nil }
