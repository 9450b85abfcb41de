package daemon

import (
	"context"
	"net/http"

	"github.com/beckon/beckon/internal/api"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/push"
)

func (d *daemon) push(ctx context.Context, _ config.Config) (part, error) {
	devices, err := push.LoadDevices(ctx, d.db, d.token.Fingerprint)
	if err != nil {
		return nil, err
	}
	d.routes = append(d.routes,
		api.Route{Pattern: "POST /v1/push/key", Handle: func(ctx context.Context, _ *http.Request, _ []byte) (any, error) {
			key, err := devices.PublicKey(ctx)
			return map[string]string{"key": key}, err
		}},
		api.Route{Pattern: "GET /v1/push/devices", Handle: func(context.Context, *http.Request, []byte) (any, error) {
			return map[string][]push.Device{"devices": devices.List()}, nil
		}},
		api.Route{Pattern: "POST /v1/push/devices", Handle: func(ctx context.Context, _ *http.Request, body []byte) (any, error) {
			var subscription push.Subscription
			if err := jsonlimit.Unmarshal(body, &subscription); err != nil {
				return nil, err
			}
			return devices.Add(ctx, subscription)
		}},
		api.Route{Pattern: "DELETE /v1/push/devices/{id}", Handle: func(ctx context.Context, r *http.Request, _ []byte) (any, error) {
			return nil, devices.Remove(ctx, r.PathValue("id"))
		}},
	)
	return push.New(push.Options{Devices: devices, Gate: d.notifier.DeviceGate(), Log: d.Log}), nil
}
