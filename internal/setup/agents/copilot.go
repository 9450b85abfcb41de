package agents

import (
	"context"

	"github.com/beckon/beckon/internal/setup"
)

// Copilot is `beckon setup copilot`.
func Copilot() setup.Target {
	nothing := func(context.Context, *setup.Session) error { return nil }
	return setup.Target{Name: "copilot", Short: "Connect GitHub Copilot CLI", Kind: setup.Other, Program: "copilot", Add: nothing, Remove: nothing}
}
