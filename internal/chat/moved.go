package chat

import (
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/notify"
)

// RouteProblems is [notify.RouteProblems].
func RouteProblems(cfg config.Config) []string { return notify.RouteProblems(cfg) }
