package daemon

import (
	"context"
	"net/http"

	"github.com/beckon/beckon/internal/api"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/desktop"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/presence/sensor"
)

func (d *daemon) sense(ctx context.Context) presence.Reading { return d.sensorSet.Read(ctx) }

// sensors makes no part, since they do nothing until they are asked.
func (d *daemon) sensors(context.Context, config.Config) (part, error) {
	d.sensorSet = sensor.New(sensor.Options{Sockets: d.tmuxSockets, Agents: d.roster.PIDs})
	d.routes = append(d.routes, api.Route{Pattern: "GET /v1/desk", Handle: func(ctx context.Context, _ *http.Request, _ []byte) (any, error) {
		desk := health.Desk{Sensors: d.sensorSet.Check(ctx)}
		if d.config().Notify.Desktop {
			desk.Notifications = new(desktop.Check(ctx))
		}
		return desk, nil
	}})
	return nil, nil
}

func (d *daemon) tmuxSockets() []string { return d.config().Tmux.Sockets }
