// Package bot runs one chat platform: it keeps each question's cards true, and
// reads what people click and write.
//
// A [Bot] reconciles. It compares the card that should be showing with the one
// last painted, so a restart or an outage needs no path of its own.
package bot

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/card"
	"github.com/beckon/beckon/internal/chat/outbox"
	"github.com/beckon/beckon/internal/notify"
)

// Options configures a Bot.
type Options struct {
	Platform chat.Platform
	Gate     *notify.Gate // that platform's
	Store    chat.Store
	Log      *slog.Logger
}

// Bot is the channel to one platform. Bots share nothing but the inbox behind
// their gates, so one platform's outage delays no other.
type Bot struct {
	platform chat.Platform
	traits   chat.Traits
	gate     *notify.Gate
	store    chat.Store
	log      *slog.Logger

	schedule   *notify.Schedule
	outbox     *outbox.Outbox
	connection connection
	running    chan struct{} // closed once the outbox takes jobs
	retired    atomic.Bool

	editing   sync.Mutex    // held from reading a card to storing it
	hearing   sync.Mutex    // held while a message is acted on
	strangers *rate.Limiter // keeps people who may not answer from spending the bot's quota

	mu      sync.Mutex
	chats   map[string]string        // Outgoing.To by Ref.Chat
	people  map[string]string        // names by user, since not every event has one
	sending map[string]chan struct{} // by Outgoing.To; closed when the card under way is stored
	clicked map[chat.Ref]int         // the cards whose repaint has to wait, and for how many clicks
	named   map[string][]string      // by chat, the questions in its last list
}

// New returns a bot that does nothing until it is run.
func New(ctx context.Context, opts Options) (*Bot, error) {
	traits := opts.Platform.Traits()
	b := &Bot{
		platform: opts.Platform, traits: traits, gate: opts.Gate, store: opts.Store, log: opts.Log.With("chat", traits.Name),
		connection: connection{caughtUp: make(chan struct{})},
		running:    make(chan struct{}),
		strangers:  rate.NewLimiter(rate.Every(time.Minute), 10),
		people:     map[string]string{}, sending: map[string]chan struct{}{}, clicked: map[chat.Ref]int{},
		named: map[string][]string{},
	}
	var err error
	if b.chats, err = b.store.Settings(ctx, b.chatSetting("")); err != nil {
		return nil, fmt.Errorf("reading the chats of %s: %w", traits.Name, err)
	}
	b.outbox = outbox.New(opts.Platform.Rates, b.log)
	b.schedule = b.gate.Schedule(notify.Channel{
		Silent: traits.Silent, Due: b.sendCard, Dropped: b.dropCard, List: b.sendList, Changed: b.refresh, Review: b.review,
	})
	return b, nil
}

// Name returns the platform's.
func (b *Bot) Name() string { return b.traits.Name }

// Run keeps the platform in step with the inbox until ctx ends. It is called once.
func (b *Bot) Run(ctx context.Context) error {
	defer b.outbox.Start(ctx)()
	close(b.running)
	var listening sync.WaitGroup
	defer listening.Wait()
	// What arrives is judged against what waits, so listening comes second.
	b.schedule.Run(ctx, func() { listening.Go(func() { b.listen(ctx) }) })
	return nil
}

// Woke tells the bot that the machine has slept. Its timers stood still, and
// the far end has dropped its connections.
func (b *Bot) Woke() {
	if redialer, ok := b.platform.(chat.Redialer); ok {
		redialer.DropConnections()
	}
	b.connection.hangUp()
	b.outbox.RetryNow()
	b.schedule.Woke()
}

func (b *Bot) painter() card.Painter {
	return card.Painter{Platform: b.platform, WebURL: b.gate.Settings().WebURL}
}

// persist tries something that needs the database until it works, or ctx ends.
func (b *Bot) persist(ctx context.Context, try func(context.Context) error) {
	var retries outbox.Retries
	for {
		err := try(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		b.log.Error("cannot use the database", "error", err)
		outbox.Sleep(ctx, retries.Next(), nil)
	}
}

// mayAnswerSome reports whether there is any question that a user may answer.
func (b *Bot) mayAnswerSome(user string) bool {
	return slices.Contains(b.gate.Settings().Everybody.People, user)
}

// getsQuestions reports whether the configuration names a chat.
func (b *Bot) getsQuestions(to string) bool {
	return slices.Contains(b.gate.Settings().Everybody.Chats, to)
}

// person returns a user as answers name them.
func (b *Bot) person(user string) string {
	if b.traits.Anonymous {
		return b.traits.Name
	}
	return b.traits.Name + ":" + user
}

// called returns what a user who may answer is called, given the name that this event has for them, if any.
func (b *Bot) called(user, name string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if name != "" {
		b.people[user] = chat.Shorten(name, 100)
	}
	return b.people[user]
}

func (b *Bot) chatSetting(id string) string { return "chat/" + b.traits.Name + "/name/" + id }

// nameOf returns a chat's name in the configuration, which calls a direct chat
// by its person. The user is who speaks in it, if it may be a direct chat.
func (b *Bot) nameOf(id, user string) (to string, known bool) {
	b.mu.Lock()
	to, known = b.chats[id]
	b.mu.Unlock()
	switch {
	case known && (b.getsQuestions(to) || !b.getsQuestions(id)):
		return to, true
	case b.getsQuestions(id) || user == "":
		return id, known
	}
	return user, false
}

// chatNamed is the reverse of nameOf. It is empty until a message has passed in that chat.
func (b *Bot) chatNamed(to string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	for id, name := range b.chats {
		if name == to || id == to {
			return id
		}
	}
	return ""
}

func (b *Bot) learnName(ctx context.Context, id, to string) error {
	b.mu.Lock()
	known := b.chats[id] == to
	b.mu.Unlock()
	if known {
		return nil
	}
	if err := b.store.SetSetting(ctx, b.chatSetting(id), to); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.chats[id] = to
	return nil
}
