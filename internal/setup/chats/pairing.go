package chats

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/beckon/beckon/internal/backoff"
	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/internal/setup"
)

const (
	// codeLength gives 40 bits, for the minutes that a code is good.
	codeLength = 8
	codeLife   = 10 * time.Minute
	// placeholderOwner stands for an owner who is not yet known.
	placeholderOwner = "YOUR_ID"
)

// bot is a bot whose secrets are known.
type bot struct {
	platform chat.Platform
	title    string            // the platform's name, for people
	keys     []setup.Key       // its secrets and address
	same     bool              // the chat's table is this bot's, so the ids in it still hold
	invite   func(code string) // tells the person how to send the code
}

// finish finds the bot's owner if it has none, writes the chat's table, and sends
// a test question. Cfg must have that table, which is brought in line on the way.
func (f *placeFlags) finish(ctx context.Context, s *setup.Session, cfg config.Config, b bot) error {
	name := b.platform.Traits().Name
	table, keys := cfg.Chats()[name], b.keys
	if b.same && table.Chat != "" && len(table.Allow) > 0 {
		s.Say("Keeping the people who may answer.")
	} else {
		owner, err := findOwner(ctx, s, b)
		if err != nil {
			return withFix(err)
		}
		table.Chat, table.Allow = owner, []string{owner}
		keys = append(keys, setup.Key{Name: "chat", Value: owner}, setup.Key{Name: "allow", Value: table.Allow})
	}
	if f.chat != "" {
		table.Chat, keys = f.chat, append(keys, setup.Key{Name: "chat", Value: f.chat})
	}
	if group := !slices.Contains(table.Allow, table.Chat); group || f.turns {
		kinds, err := s.OfferTurns(ctx, setup.TurnsOffer{Target: name, Place: "this group", Wanted: f.turns}, &table.Kinds)
		if err != nil {
			return err
		}
		keys = append(keys, kinds...)
	}
	s.Say("%s", notify.Describe(cfg, name))
	if err := s.Configure(ctx, name, keys...); err != nil {
		return err
	}
	return s.TestQuestion(ctx, b.title)
}

// findOwner learns who owns a bot from a one-time code that they send it, so that nobody has to hunt for an id.
func findOwner(ctx context.Context, s *setup.Session, b bot) (string, error) {
	if s.DryRun {
		s.Say("A real run would now ask you to send the bot a code, and so learn your id.")
		return placeholderOwner, nil
	}
	owner, err := awaitOwner(ctx, b)
	if err == nil {
		s.Say("Got the code from %s. Whoever may answer an approval can run commands on this machine, so only they are allowed.", owner)
	}
	return owner, err
}

func awaitOwner(ctx context.Context, b bot) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, codeLife, errors.New("nobody sent the code in ten minutes: run set-up again for a new one"))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &waiter{code: rand.Text()[:codeLength], invite: b.invite, stop: stop}
	for pauses := (backoff.Pauses{First: time.Second, Longest: 10 * time.Second}); ctx.Err() == nil; {
		err := b.platform.Listen(ctx, w)
		if f, ok := errors.AsType[*chat.Failure](err); ctx.Err() == nil && (!w.invited || ok && f.Fix != "") {
			return "", err
		}
		pauses.Wait(ctx)
	}
	if w.owner == "" {
		return "", context.Cause(ctx)
	}
	return w.owner, nil
}

// waiter is a chat.Receiver that hears nothing but the code.
type waiter struct {
	code   string
	invite func(code string)
	stop   context.CancelCauseFunc

	invited bool
	owner   string
}

func (w *waiter) Connected() {
	if !w.invited {
		w.invited = true
		w.invite(w.code)
	}
}

func (w *waiter) Rival(sign string) {
	w.stop(fmt.Errorf("%s: stop the other program, which may be a running Beckon, and try again", sign))
}

// Message takes the code only in a direct chat, where nobody else has seen it.
func (w *waiter) Message(_ context.Context, m chat.Message) error {
	if w.owner == "" && m.Direct && strings.Contains(strings.ToUpper(width.Fold.String(m.Text)), w.code) {
		w.owner = m.User
		w.stop(nil)
	}
	return nil
}

func (*waiter) CaughtUp() {}

func (*waiter) Click(context.Context, chat.Click) chat.Outcome { return chat.Outcome{} }

func (*waiter) Sighted(context.Context, chat.Sent, string) error { return nil }

func (*waiter) OpenChats(context.Context) ([]chat.OpenChat, error) { return nil, nil }
