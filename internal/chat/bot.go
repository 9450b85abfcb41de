package chat

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/inbox"
)

// Options configures a Bot.
type Options struct {
	Platform Platform
	Config   config.Config // it must have the platform's table
	Inbox    *inbox.Inbox
	Store    Store
	Log      *slog.Logger
}

// Bot is the inbox's channel to one platform. Bots share nothing but the inbox,
// so one platform's outage delays no other.
type Bot struct {
	painter
	traits  Traits
	policy  *policy
	inbox   *inbox.Inbox
	store   Store
	log     *slog.Logger
	machine string

	outbox *outbox
	agenda *agenda
	link   link
	woke   chan struct{}

	editing   sync.Mutex    // held from reading a card to storing it
	hearing   sync.Mutex    // held while a message is acted on
	strangers *rate.Limiter // keeps people who may not answer from spending the bot's quota

	mu      sync.Mutex
	names   map[string]string        // Outgoing.To by Ref.Chat
	sending map[string]chan struct{} // by Outgoing.To; closed when the card under way is stored
	clicked map[Ref]int              // the cards whose repaint has to wait, and for how many clicks
}

// New returns a bot that does nothing until it is run.
func New(ctx context.Context, opts Options) (*Bot, error) {
	traits := opts.Platform.Traits()
	b := &Bot{
		painter: painter{opts.Platform, opts.Config.Web.URL}, traits: traits, policy: newPolicy(opts.Config, traits.Name),
		inbox: opts.Inbox, store: opts.Store, log: opts.Log.With("chat", traits.Name), machine: opts.Config.Machine,
		woke: make(chan struct{}, 1), strangers: rate.NewLimiter(rate.Every(time.Minute), 10),
		sending: map[string]chan struct{}{}, clicked: map[Ref]int{},
	}
	b.outbox = newOutbox(opts.Platform.Rates, b.log)
	var err error
	if b.names, err = b.store.Settings(ctx, b.setting("name", "")); err != nil {
		return nil, fmt.Errorf("reading the chats of %s: %w", traits.Name, err)
	}
	reminded, err := b.store.Settings(ctx, b.setting("reminded", ""))
	if err != nil {
		return nil, fmt.Errorf("reading the reminders of %s: %w", traits.Name, err)
	}
	b.agenda = newAgenda(opts.Config.Notify, reminded)
	return b, nil
}

func (b *Bot) setting(topic, key string) string {
	return "chat/" + b.traits.Name + "/" + topic + "/" + key
}

// Run keeps the platform in step with the inbox until ctx ends. It is called once.
func (b *Bot) Run(ctx context.Context) error {
	defer b.outbox.start(ctx)()
	rev := b.inbox.Rev()
	// What arrives is judged against the agenda, so that comes first.
	b.persist(ctx, b.load)
	var listening sync.WaitGroup
	listening.Go(func() { b.listen(ctx) })
	b.follow(ctx, rev)
	listening.Wait()
	return nil
}

// Woke tells the bot that the machine has slept. Its timers stood still, and
// the far end has dropped its connection.
func (b *Bot) Woke() {
	b.link.hangUp()
	select {
	case b.woke <- struct{}{}:
	default:
	}
}

// persist tries something that needs the database until it works, or ctx ends.
func (b *Bot) persist(ctx context.Context, try func(context.Context) error) {
	for failures := 0; ; failures++ {
		err := try(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		b.log.Error("cannot use the database", "error", err)
		sleep(ctx, backoff(failures), nil)
	}
}

// person returns a user's name as answers give it.
func (b *Bot) person(user string) string { return b.traits.Name + ":" + user }

// nameOf returns a chat's name in the configuration, which calls a direct chat
// by its person. The user is who speaks in it, if it may be a direct chat.
func (b *Bot) nameOf(chat, user string) (to string, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	to, known = b.names[chat]
	switch {
	case known && (b.policy.chats[to] || !b.policy.chats[chat]):
		return to, true
	case b.policy.chats[chat] || user == "":
		return chat, known
	}
	return user, false
}

// chatNamed is the reverse of nameOf. It is empty until a message has passed in that chat.
func (b *Bot) chatNamed(to string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	for chat, name := range b.names {
		if name == to || chat == to {
			return chat
		}
	}
	return ""
}

func (b *Bot) learnName(ctx context.Context, chat, to string) error {
	b.mu.Lock()
	known := b.names[chat] == to
	b.mu.Unlock()
	if known {
		return nil
	}
	if err := b.store.SetSetting(ctx, b.setting("name", chat), to); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.names[chat] = to
	return nil
}
