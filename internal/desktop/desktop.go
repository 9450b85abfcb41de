// Package desktop shows a notification on this machine's screen while a
// question is open. A click leads to the question. It offers no answers, since
// notification servers cut text without saying so.
package desktop

import (
	"context"
	"log/slog"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/beckon/beckon/internal/backoff"
	"github.com/beckon/beckon/internal/headline"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/place"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

const (
	// maxShown is more than a screen has room for. The oldest makes way for the next, a finished turn first.
	maxShown = 10
	// patience bounds the wait for a notification server that does not answer.
	patience = 2 * time.Second
	// lookAgain is how soon a question is shown after the person has looked away from its terminal.
	lookAgain = 5 * time.Second
)

// Options configures a Notifier.
type Options struct {
	Inbox   *inbox.Inbox
	Wanted  func() bool     // whether the configuration now asks for notifications
	Sockets func() []string // of tmux; nil means the user's own servers
	PageURL func() string   // without its token
	Quiet   func() bool     // whether sounds are unwelcome now
	Log     *slog.Logger
}

// Notifier keeps the notifications in step with the inbox.
type Notifier struct {
	opts    Options
	known   map[string]bool // the open asks that have had their notification
	shown   []shown         // oldest first
	showing sync.WaitGroup
}

type shown struct {
	ask      string
	fleeting bool
	takeDown context.CancelFunc
}

// notification is what the screen shows. Its texts are safe, and hold no markup.
type notification struct {
	title, body string
	silent      bool
	fleeting    bool // nothing is blocked, so it need not stay on screen
}

// New returns a Notifier, which shows nothing until it runs.
func New(opts Options) *Notifier { return &Notifier{opts: opts, known: map[string]bool{}} }

// Check says whether notifications can be shown here.
func Check(ctx context.Context) health.Link {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	link := health.Link{Name: "desktop notifications"}
	detail, err := probe(ctx)
	if link.Detail, link.OK = detail, err == nil; err != nil {
		link.Detail = err.Error()
	}
	return link
}

// Health reports nothing: a machine need not have a desktop, and [Check] has to ask it.
func (n *Notifier) Health() health.Report { return health.Report{} }

// Run works until ctx ends, and then takes its notifications down.
func (n *Notifier) Run(ctx context.Context) error {
	defer n.showing.Wait()
	for pause := (backoff.Pauses{First: time.Second, Longest: time.Minute}); ; {
		err := n.follow(ctx)
		if ctx.Err() != nil {
			return nil
		}
		n.opts.Log.Warn("cannot follow the inbox for desktop notifications", "error", err)
		pause.Wait(ctx)
	}
}

func (n *Notifier) follow(ctx context.Context) error {
	start := n.opts.Inbox.Rev()
	open, err := n.opts.Inbox.Select(ctx, inbox.Query{States: []question.State{question.Open}, Limit: maxShown, MaxBytes: inbox.PageBytes})
	if err != nil {
		return err
	}
	for _, r := range open {
		n.raise(ctx, r)
	}
	for since := start; ; {
		changed := n.opts.Inbox.Changed()
		records, err := n.opts.Inbox.ChangesWithTurns(ctx, since)
		if err != nil {
			return err
		}
		for _, r := range records {
			if since = r.Rev; r.State != question.Open {
				if err := n.withdraw(ctx, r.Ask); err != nil {
					return err
				}
			} else if r.Seq > start {
				n.raise(ctx, r)
			}
		}
		if len(records) == 0 {
			select {
			case <-changed:
			case <-ctx.Done():
				return nil
			}
		}
	}
}

func (n *Notifier) raise(ctx context.Context, r inbox.Record) {
	if n.known[r.Ask] || !n.opts.Wanted() {
		return
	}
	n.known[r.Ask] = true
	if len(n.shown) == maxShown {
		n.takeDown(max(slices.IndexFunc(n.shown, func(s shown) bool { return s.fleeting }), 0))
	}
	up, takeDown := context.WithCancel(ctx)
	n.shown = append(n.shown, shown{r.Ask, r.Kind.Permits().Stop, takeDown})
	id, pid, text := r.ID, r.PID, describe(r)
	if r.Holder != "" { // another machine's pid means nothing here
		pid = 0
	}
	text.silent = n.opts.Quiet()
	n.showing.Go(func() { n.notify(up, id, pid, text) })
}

// withdraw takes an ask's notification down, once none of its questions is open.
func (n *Notifier) withdraw(ctx context.Context, ask string) error {
	if !n.known[ask] {
		return nil
	}
	open, err := n.opts.Inbox.Select(ctx, inbox.Query{Ask: ask, States: []question.State{question.Open}, Limit: 1})
	if err != nil || len(open) > 0 {
		return err
	}
	delete(n.known, ask)
	if at := slices.IndexFunc(n.shown, func(s shown) bool { return s.ask == ask }); at >= 0 {
		n.takeDown(at)
	}
	return nil
}

func (n *Notifier) takeDown(at int) {
	n.shown[at].takeDown()
	n.shown = slices.Delete(n.shown, at, at+1)
}

func (n *Notifier) notify(ctx context.Context, id string, pid int, text notification) {
	// The person may only have seemed to be looking, so a question that stays open is shown once they are not.
	for terminal, err := place.Find(ctx, n.opts.Sockets(), pid); err == nil && terminal.Watched(ctx); {
		if text.fleeting {
			return
		}
		select {
		case <-time.After(lookAgain):
		case <-ctx.Done():
			return
		}
	}
	if ctx.Err() != nil {
		return
	}
	clicked, err := show(ctx, text)
	if err != nil {
		n.opts.Log.Debug("no desktop notification", "question", id, "error", err)
	}
	if !clicked {
		return
	}
	// It is found anew, since the agent may have moved or gone meanwhile.
	if terminal, err := place.Find(ctx, n.opts.Sockets(), pid); err == nil && terminal.Raise(ctx) == nil {
		return
	}
	browser := exec.Command(opener, strings.TrimSuffix(n.opts.PageURL(), "/")+"/#q="+url.QueryEscape(id))
	if err := browser.Start(); err != nil {
		n.opts.Log.Warn("cannot open the page for a notification", "error", err)
		return
	}
	go browser.Wait() //nolint:errcheck // it only needs reaping, and may last as long as the browser
}

func describe(r inbox.Record) notification {
	a := r.Agent
	names := []string{a.Kind + " " + a.ID()}
	if a.Dir != "" {
		names = append(names, filepath.Base(a.Dir))
	}
	if r.Holder != "" {
		names = append(names, a.Machine)
	} else if a.Place != "" {
		names = append(names, a.Place)
	}
	return notification{
		title: ansi.Truncate(plain.Line(strings.Join(names, " · ")), 80, "…"),
		body:  headline.Of(r.Question), fleeting: r.Kind.Permits().Stop,
	}
}
