// Package push tells the browsers that have subscribed, through their push
// services, of what waits. It says what [notify] lets through, and when that
// says so. A push takes no answer: it opens the page.
package push

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/notify"
)

// Options configures a Pusher.
type Options struct {
	Devices *Devices
	Gate    *notify.Gate
	// Transport reaches the push services. Nil is the default transport.
	Transport http.RoundTripper
	Log       *slog.Logger
}

// Pusher sends the pushes. With no device it follows nothing.
type Pusher struct {
	opts    Options
	client  *http.Client
	running atomic.Pointer[notify.Schedule]
}

// New returns a pusher that does nothing until it is run.
func New(opts Options) *Pusher {
	return &Pusher{opts: opts, client: newClient(opts.Transport)}
}

// Run works until ctx ends.
func (p *Pusher) Run(ctx context.Context) error {
	for p.awaitDevices(ctx, true) {
		subscribed, stop := context.WithCancel(ctx)
		var following sync.WaitGroup
		following.Go(func() { p.follow(subscribed) })
		p.awaitDevices(ctx, false)
		stop()
		following.Wait()
	}
	return nil
}

// awaitDevices waits until there are some devices, or none. It reports whether ctx still lasts.
func (p *Pusher) awaitDevices(ctx context.Context, some bool) bool {
	for ctx.Err() == nil {
		devices, changed := p.opts.Devices.ids()
		if (len(devices) > 0) == some {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

func (p *Pusher) follow(ctx context.Context) {
	o := &outbox{Pusher: p, owed: map[string]*owed{}}
	// Not every browser keeps a push silent, so quiet hours hold them back.
	o.schedule = p.opts.Gate.Schedule(notify.Channel{
		Due:  func(_ string, it notify.Item) { o.add(ctx, owed{questions: []string{it.Question}}) },
		List: func(_ string, why notify.Occasion) { o.add(ctx, owed{lists: []notify.Occasion{why}}) },
	})
	p.running.Store(o.schedule)
	o.schedule.Run(ctx, func() {})
	o.sending.Wait()
}

// Woke tells the pusher that the machine has slept.
func (p *Pusher) Woke() {
	p.client.CloseIdleConnections()
	if schedule := p.running.Load(); schedule != nil {
		schedule.Woke()
	}
}

// Health names each device, and what went wrong with its last push.
func (p *Pusher) Health() (report health.Report) {
	for _, d := range p.opts.Devices.List() {
		link := health.Link{Name: "push", OK: d.Problem == "", Detail: fmt.Sprintf("%s, through %s", d.Name, d.Service)}
		if !link.OK {
			link.Detail += ": " + d.Problem
			link.Fix = "if this lasts, turn Push off and on again in that device's inbox, or remove the device in any inbox's settings"
		}
		report.Links = append(report.Links, link)
	}
	return report
}
