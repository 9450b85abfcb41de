package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/desktop"
)

// desktop shows notifications where there is a desktop.
func (d *daemon) desktop(context.Context, config.Config) (part, error) {
	if !desktop.Possible() {
		return nil, nil
	}
	return desktop.New(desktop.Options{
		Inbox: d.inbox, Sockets: d.tmuxSockets, PageURL: d.pageURL, Log: d.Log,
		Wanted: func() bool { return d.config().Notify.Desktop },
		Quiet:  func() bool { return !d.presence.QuietUntil("").IsZero() },
	}), nil
}
