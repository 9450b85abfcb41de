package daemon

import (
	"context"
	"net/http"

	"github.com/beckon/beckon/internal/api"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/desktop"
	"github.com/beckon/beckon/internal/roster"
)

// desktop serves status bars, and shows notifications where there is a desktop.
func (d *daemon) desktop(context.Context, config.Config) (part, error) {
	tally := &roster.Tally{Roster: d.roster}
	d.routes = append(d.routes, api.Route{Pattern: "GET /v1/agents/waiting", Handle: func(ctx context.Context, _ *http.Request, _ []byte) (any, error) {
		return tally.Counts(ctx)
	}})
	if !desktop.Possible() {
		return nil, nil
	}
	return desktop.New(desktop.Options{
		Inbox: d.inbox, Sockets: d.tmuxSockets, PageURL: d.pageURL, Log: d.Log,
		Wanted: func() bool { return d.config().Notify.Desktop },
		Quiet:  func() bool { return !d.presence.QuietUntil("").IsZero() },
	}), nil
}
