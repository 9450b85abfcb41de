package daemon

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/beckon/beckon/internal/agent/opencode"
	"github.com/beckon/beckon/internal/config"
)

func (d *daemon) opencode(context.Context, config.Config) (part, error) {
	state := cmp.Or(os.Getenv("XDG_STATE_HOME"), config.ExpandTilde("~/.local/state"))
	if !filepath.IsAbs(state) { // there is no home directory
		return nil, nil
	}
	return opencode.New(d.source, filepath.Join(state, "opencode")), nil
}
