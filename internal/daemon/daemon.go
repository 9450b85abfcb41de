// Package daemon wires the inbox to its store, its sources and its channels,
// and runs them until it is told to stop.
package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/beckon/beckon/internal/api"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/hub"
	"github.com/beckon/beckon/internal/inbox"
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
}

type daemon struct {
	Options
	db      *store.DB
	inbox   *inbox.Inbox
	hub     *hub.Hub
	hooks   map[string]api.Hook // filled by the builders of sources
	pageURL string
	started time.Time

	sourceCrew, channelCrew *crew
}

// Run runs a daemon until ctx ends.
func Run(ctx context.Context, opts Options) error {
	unlock, err := lockHome(opts.Home)
	if err != nil {
		return err
	}
	defer unlock()

	d := &daemon{Options: opts, hooks: map[string]api.Hook{}, started: time.Now().UTC()}
	if d.db, err = store.Open(ctx, d.Home.Database()); err != nil {
		return err
	}
	defer d.db.Close()
	d.inbox, err = inbox.Open(ctx, inbox.Options{
		Store: d.db, Machine: d.Config.Machine, Log: d.Log,
		AskTimeout: d.Config.Ask.Timeout.Duration, History: d.Config.History.Duration,
	})
	if err != nil {
		return fmt.Errorf("reading %s: %w", d.Home.Database(), err)
	}
	if d.hub, err = hub.Open(ctx, hub.Options{Inbox: d.inbox, Store: d.db, Name: d.Config.Machine, Log: d.Log}); err != nil {
		return err
	}
	if d.sourceCrew, err = newCrew(ctx, d.Config, d.sources()); err != nil {
		return err
	}
	if d.channelCrew, err = newCrew(ctx, d.Config, d.channels()); err != nil {
		return err
	}
	return d.run(ctx)
}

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
		return nil, fmt.Errorf("another `beckon serve` is already running in %s: see `beckon status`, or set BECKON_HOME for a second one", home)
	}
	return func() { lock.Close() }, nil
}

func (d *daemon) run(ctx context.Context) error {
	token, err := api.LoadToken(d.Home.Token())
	if err != nil {
		return err
	}
	tcp, pageURL, err := listenTCP(d.Config.Web)
	if err != nil {
		return err
	}
	defer tcp.Close()
	socket, err := listenSocket(d.Home.Socket())
	if err != nil {
		return err
	}
	d.pageURL = pageURL
	server := api.New(api.Options{
		Inbox: d.inbox, Hub: d.hub, Token: token, Page: web.Handler(), PageURL: pageURL,
		Status: d.status, Reload: d.reload, Hooks: d.hooks, Log: d.Log,
	})

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.inbox.Run(ctx) })
	group.Go(func() error { return d.serve(ctx, socket, server.Socket()) })
	group.Go(func() error { return d.serve(ctx, tcp, server.TCP()) })
	group.Go(func() error {
		if err := wake.Watch(ctx, d.woke); err != nil {
			d.Log.Warn("timers will run late after sleep", "error", err)
		}
		return nil
	})
	group.Go(func() error { return d.sourceCrew.run(ctx) })
	group.Go(func() error { return d.channelCrew.run(ctx) })
	d.Ready(pageURL)
	return group.Wait()
}

// reload gives the chats and the hub what config.toml now says.
func (d *daemon) reload(ctx context.Context) error {
	cfg, err := config.Load(d.Home)
	if err != nil {
		return question.Refuse(question.Invalid, "%v", err)
	}
	return d.channelCrew.reconfigure(ctx, cfg)
}

func (d *daemon) parts() []part {
	return slices.Concat(d.sourceCrew.current(), d.channelCrew.current())
}

func (d *daemon) woke() {
	d.inbox.Woke()
	for _, p := range d.parts() {
		if s, ok := p.(sleeper); ok {
			s.Woke()
		}
	}
}

func (d *daemon) status(ctx context.Context) (health.Status, error) {
	status := health.Status{
		Version: version.String(), Machine: d.Config.Machine, PID: os.Getpid(), StartedAt: d.started,
		Web: d.pageURL, Away: d.inbox.Away(""),
	}
	for _, p := range d.parts() {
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
