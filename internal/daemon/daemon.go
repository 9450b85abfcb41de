// Package daemon wires the inbox to its store, its sources and its channels,
// and runs them until it is told to stop.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/beckon/beckon/internal/api"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/hub"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/presence/sensor"
	"github.com/beckon/beckon/internal/roster"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/store"
	"github.com/beckon/beckon/internal/version"
	"github.com/beckon/beckon/internal/wake"
	"github.com/beckon/beckon/internal/web"
	"github.com/beckon/beckon/question"
)

// Options configures a daemon.
type Options struct {
	Home   config.Home
	Config config.Config
	Log    *slog.Logger
	// Ready is called once, with the page's address, when calls are being taken.
	Ready func(pageURL string)
	// Reload gets a value when the configuration is to be read again. It may be nil.
	Reload <-chan os.Signal
}

type daemon struct {
	Options   // its Config is the one that the daemon started with
	db        *store.DB
	inbox     *inbox.Inbox
	roster    *roster.Roster
	presence  *presence.Presence
	hub       *hub.Hub
	token     *api.Token
	listenURL string
	running   context.Context // ends when the daemon stops
	started   time.Time

	// The builders of parts that last as long as the daemon fill these.
	hooks     map[string]api.Hook
	routes    []api.Route
	source    *source.Source
	notifier  *notify.Notifier
	sensorSet *sensor.Set

	parts    []*slot
	settings settings
}

// Run runs a daemon until ctx ends.
func Run(ctx context.Context, opts Options) error {
	unlock, err := lockHome(opts.Home)
	if err != nil {
		return err
	}
	defer unlock()

	d := &daemon{Options: opts, hooks: map[string]api.Hook{}, started: time.Now().UTC()}
	d.settings.good = opts.Config
	if d.db, err = store.Open(ctx, d.Home.Database()); err != nil {
		return err
	}
	defer d.db.Close()
	// Loading is short, and an interruption would read as damage.
	if err := d.load(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("reading %s: %w", d.Home.Database(), err)
	}
	return d.run(ctx)
}

// load opens what every part builds on.
func (d *daemon) load(ctx context.Context) (err error) {
	d.inbox, err = inbox.Open(ctx, inbox.Options{
		Store: withFault(d.db), Machine: d.Config.Machine, CatchUp: d.catchUp, Log: d.Log,
		AskTimeout: d.Config.Ask.Timeout.Duration, History: d.Config.History.Duration,
	})
	if err != nil {
		return err
	}
	d.roster = roster.New(d.inbox, d.Config.Machine)
	d.presence, err = presence.Open(ctx, presence.Options{Store: d.db, Sense: d.sense, Waiting: d.inbox.AnyOpen})
	if err != nil {
		return err
	}
	d.presence.Configure(d.Config.Notify)
	d.hub, err = hub.Open(ctx, hub.Options{Inbox: d.inbox, Roster: d.roster, Presence: d.presence, Store: d.db, Name: d.Config.Machine, Log: d.Log})
	return err
}

// ErrRunning is returned, wrapped, when the home has a daemon.
var ErrRunning = errors.New("another `beckon serve` is already running")

// lockHome keeps a second daemon out. The kernel drops the lock with its holder, however that ends.
func lockHome(home config.Home) (unlock func(), err error) {
	if err := home.Create(); err != nil {
		return nil, err
	}
	lock := flock.New(home.File("beckon.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", home, err)
	}
	if !locked {
		return nil, fmt.Errorf("%w in %s: see `beckon status`, or set BECKON_HOME for a second one", ErrRunning, home)
	}
	return func() { lock.Close() }, nil
}

func (d *daemon) run(ctx context.Context) (err error) {
	if d.token, err = api.LoadToken(d.Home.Token()); err != nil {
		return err
	}
	tcp, err := d.listenTCP(context.WithoutCancel(ctx), config.DefaultListen)
	if err != nil {
		return err
	}
	defer tcp.Close()
	if err := d.buildParts(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	socket, err := listenSocket(d.Home.Socket())
	if err != nil {
		return err
	}
	server := api.New(api.Options{
		Inbox: d.inbox, Hub: d.hub, Roster: d.roster, Presence: d.presence, Token: d.token, Page: web.Handler(), PageURL: d.pageURL,
		Status: d.status, Reload: d.reload, TmuxSockets: d.tmuxSockets,
		Routes: d.routes, Hooks: d.hooks, Log: d.Log,
	})

	group, ctx := errgroup.WithContext(ctx)
	d.running = ctx
	group.Go(func() error { return d.inbox.Run(ctx) })
	group.Go(func() error { return d.serve(ctx, socket, server.Socket()) })
	group.Go(func() error { return d.serve(ctx, tcp, server.TCP()) })
	group.Go(func() error {
		if err := wake.Watch(ctx, d.woke); err != nil {
			d.Log.Warn("timers will run late after sleep", "error", err)
		}
		return nil
	})
	group.Go(func() error { return d.presence.Run(ctx) })
	group.Go(func() error { return d.watchConfig(ctx) })
	for _, s := range d.parts {
		group.Go(func() error { return s.run(ctx) })
	}
	d.Ready(d.pageURL())
	return group.Wait()
}

func (d *daemon) woke() {
	d.presence.Woke()
	for s := range partsThatAre[sleeper](d) {
		s.Woke()
	}
	d.inbox.Woke()
}

func (d *daemon) catchUp(ctx context.Context) {
	var all sync.WaitGroup
	for c := range partsThatAre[catcher](d) {
		all.Go(func() { c.CatchUp(ctx) })
	}
	all.Wait()
}

func (d *daemon) status(ctx context.Context) (health.Status, error) {
	status := health.Status{
		Version: version.String(), Machine: d.Config.Machine, PID: os.Getpid(), StartedAt: d.started,
		Web: d.pageURL(), Presence: d.presence.Describe(ctx),
	}
	status.BrokenEdit, status.NeedRestart = d.configTroubles()
	status.Links = d.db.Troubles(ctx)
	for p := range partsThatAre[part](d) {
		report := p.Health()
		status.Links = append(status.Links, report.Links...)
		status.Agents = append(status.Agents, report.Agents...)
	}
	var err error
	if status.Open, err = d.inbox.Count(ctx, inbox.Query{States: []question.State{question.Open}}); err != nil {
		return status, err
	}
	status.Answered, err = d.inbox.Count(ctx, inbox.Query{States: []question.State{question.Answered}})
	return status, err
}
