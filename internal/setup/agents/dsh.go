package agents

import (
	"github.com/beckon/beckon/internal/agent/dsh"
	"github.com/beckon/beckon/internal/setup"
)

// DSH is `beckon setup dsh`.
func DSH() setup.Target { return dsh.Setup() }
