package slack

import (
	"context"
	_ "embed"
)

// Manifest describes an app with all that Beckon needs, and no more.
//
//go:embed manifest.json
var Manifest string

// Check proves both tokens, and returns the names of the workspace and the bot. It connects no socket.
func (p *Platform) Check(ctx context.Context) (workspace, bot string, _ error) {
	me, err := p.api.AuthTestContext(ctx)
	if err == nil {
		_, _, err = p.api.StartSocketModeContext(ctx)
	}
	if err != nil {
		return "", "", failure(err)
	}
	return me.Team, me.User, nil
}
