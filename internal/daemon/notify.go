package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/api"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/notify"
)

// notify makes the source of every outward channel's gate.
func (d *daemon) notify(_ context.Context, cfg config.Config) (part, error) {
	d.notifier = notify.New(notify.Options{Config: cfg, Inbox: d.inbox, Presence: d.presence, Roster: d.roster, Store: d.db, Log: d.Log})
	d.routes = append(d.routes, api.Route{Pattern: "POST /v1/chats/retire", Handle: d.retireChats})
	return notifierPart{d.notifier}, nil
}

// notifierPart is a part only so that it is given each new configuration.
type notifierPart struct{ *notify.Notifier }

func (notifierPart) Run(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

func (notifierPart) Health() health.Report { return health.Report{} }
