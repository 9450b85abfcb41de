// Package inboxtest runs a real inbox on a real database, for tests.
package inboxtest

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/roster"
	"github.com/beckon/beckon/internal/store"
	"github.com/beckon/beckon/question"
)

// The settings of every test inbox.
const (
	Machine    = "desk"
	AskTimeout = 12 * time.Hour
	History    = 30 * 24 * time.Hour
)

// Inbox is a running inbox that can be stopped and started on the same file.
type Inbox struct {
	*inbox.Inbox
	DB   *store.DB
	Path string
	// Roster and Presence are made anew at each start. Presence notices idleness once it is configured.
	Roster   *roster.Roster
	Presence *presence.Presence
	// Reading is what its sensors see, and Sensed how often they were asked.
	Reading atomic.Pointer[presence.Reading]
	Sensed  atomic.Int64
	// Wrap, if it is set before Start, stands between the inbox and its database.
	Wrap func(inbox.Store) inbox.Store
	// CatchUp, if it is set before Start, stands for the channels.
	CatchUp func(context.Context)
	// Stop stops the inbox and closes its database. The end of the test does so too.
	Stop func()

	t testing.TB
}

// New starts an inbox on an empty database.
func New(t testing.TB) *Inbox {
	t.Helper()
	in := &Inbox{Path: filepath.Join(t.TempDir(), "beckon.db"), t: t}
	in.Start()
	return in
}

// Start starts a stopped inbox.
func (in *Inbox) Start() {
	in.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	db, err := store.Open(ctx, in.Path)
	in.check(err)
	opts := inbox.Options{Store: db, Machine: Machine, AskTimeout: AskTimeout, History: History, Log: slog.New(slog.DiscardHandler)}
	if opts.CatchUp = in.CatchUp; in.Wrap != nil {
		opts.Store = in.Wrap(db)
	}
	opened, err := inbox.Open(ctx, opts)
	in.check(err)
	person, err := presence.Open(ctx, presence.Options{Store: db, Waiting: opened.AnyOpen, Sense: in.sense})
	in.check(err)
	in.Inbox, in.DB = opened, db
	in.Roster, in.Presence = roster.New(opened, Machine), person
	var running sync.WaitGroup
	running.Go(func() { _ = person.Run(ctx) }) // it only ever returns nil
	running.Go(func() { _ = opened.Run(ctx) }) // it only ever returns nil
	in.Stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		in.check(db.Close())
	})
	in.t.Cleanup(in.Stop)
}

func (in *Inbox) sense(context.Context) presence.Reading {
	in.Sensed.Add(1)
	if r := in.Reading.Load(); r != nil {
		return *r
	}
	return presence.Reading{}
}

// Restart stops the inbox and starts it again.
func (in *Inbox) Restart() {
	in.t.Helper()
	in.Stop()
	in.Start()
}

// MustRaise raises an ask as this machine's user.
func (in *Inbox) MustRaise(ask question.Ask) []question.Question {
	in.t.Helper()
	questions, err := in.Raise(context.Background(), inbox.Local, ask)
	in.check(err)
	return questions
}

// MustAnswer gives a reply that must be taken.
func (in *Inbox) MustAnswer(id string, reply question.Reply) question.Question {
	in.t.Helper()
	q, err := in.Answer(context.Background(), id, reply)
	in.check(err)
	return q
}

// MustReport applies reports as this machine's user.
func (in *Inbox) MustReport(reports ...question.Report) {
	in.t.Helper()
	in.check(in.Report(context.Background(), inbox.Local, reports...))
}

// MustGet returns a question that must exist.
func (in *Inbox) MustGet(id string) question.Question {
	in.t.Helper()
	r, err := in.Get(context.Background(), id)
	in.check(err)
	return r.Question
}

// Expect returns a question that must be in the state.
func (in *Inbox) Expect(id string, want question.State) question.Question {
	in.t.Helper()
	q := in.MustGet(id)
	if q.State != want {
		in.t.Fatalf("question %q is %s (%s), want %s", q.Question, q.State, q.Note.Text, want)
	}
	return q
}

func (in *Inbox) check(err error) {
	in.t.Helper()
	if err != nil {
		in.t.Fatal(err)
	}
}

// Ask returns a source's blocking ask, with a question for each text and the options Red and Blue.
func Ask(key string, texts ...string) question.Ask {
	ask := question.Ask{Agent: question.Agent{Kind: "test", Session: "one", Dir: "/src/api"}, Key: key, Source: "test"}
	for _, text := range texts {
		ask.Prompts = append(ask.Prompts, question.Prompt{Question: text, Options: []question.Option{{Label: "Red"}, {Label: "Blue"}}})
	}
	return ask
}

// Turn returns a source's finished turn, for the same agent as [Ask].
func Turn(key, message string) question.Ask {
	ask := Ask(key)
	ask.Kind, ask.Prompts = question.KindTurn, []question.Prompt{question.Finished(message)}
	return ask
}
