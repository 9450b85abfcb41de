// Package notify decides when, where and how much a third party is told.
//
// A channel that leaves the machine, such as a chat or Web Push, holds a [Gate]
// in place of the inbox. The gate applies routes, kinds, announce and the mask to
// all that it hands out, so the channel has no other text to send. Its [Schedule]
// says when: after the grace, on leaving, for reminders, and around quiet hours.
package notify

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/notify/mask"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/roster"
)

// Options configures a Notifier.
type Options struct {
	Config   config.Config
	Inbox    *inbox.Inbox
	Presence *presence.Presence
	Roster   *roster.Roster
	Store    Store
	Log      *slog.Logger
}

// Store keeps what a schedule must know after a restart. An empty value deletes its key.
type Store interface {
	Settings(ctx context.Context, prefix string) (map[string]string, error)
	SetSetting(ctx context.Context, key, value string) error
}

// Notifier is the one source of gates. It is safe for concurrent use.
type Notifier struct {
	opts  Options
	rules atomic.Pointer[rules]
}

// rules is one configuration, made ready for use. It never changes.
type rules struct {
	config   config.Config
	routes   *routes
	mask     *mask.Mask    // nil if masking is off
	replaced chan struct{} // closed when other rules are in force
}

// New returns a notifier.
func New(opts Options) *Notifier {
	n := &Notifier{opts: opts}
	n.Configure(opts.Config)
	return n
}

// Configure puts a configuration in force, for every gate and schedule at once.
func (n *Notifier) Configure(cfg config.Config) {
	r := &rules{config: cfg, routes: newRoutes(cfg), replaced: make(chan struct{})}
	if cfg.Notify.Mask {
		r.mask = mask.New(cfg.Secrets()...)
	}
	if old := n.rules.Swap(r); old != nil {
		close(old.replaced)
	}
}

// ChatGate returns the gate of a chat platform, named as its table is.
func (n *Notifier) ChatGate(platform string) *Gate { return &Gate{notifier: n, name: platform} }

// Devices is the one chat of the gate for the person's own devices.
const Devices = "devices"

// DeviceGate returns the gate for pushes to the person's own devices. They get
// every kind, whichever chats a route names, unless it names none.
func (n *Notifier) DeviceGate() *Gate { return &Gate{notifier: n, name: Devices} }

// earlier returns the earlier of two times, where the zero time means never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
