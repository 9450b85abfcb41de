// Package pairing is the end of a chat's set-up. It learns who owns a bot from a
// one-time code that they send it, so that nobody has to hunt for an id.
package pairing

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/setup"
)

const (
	// codeLength gives 40 bits, for the minutes that a code is good.
	codeLength = 8
	codeLife   = 10 * time.Minute
	redial     = 2 * time.Second
)

// Secret asks for a key of a chat's table, unless the environment gives it. The
// keys that it returns write it to the file, and so are none in that case.
func Secret(ctx context.Context, s *setup.Session, table, key, label, current string) (string, []setup.Key, error) {
	variable := "BECKON_" + strings.ToUpper(table+"_"+key)
	if secret := strings.TrimSpace(os.Getenv(variable)); secret != "" {
		s.Say("Using %s. It is not written to config.toml, so the daemon needs it too.", variable)
		return secret, nil, nil
	}
	secret, err := s.AskSecret(ctx, label, current)
	return secret, []setup.Key{{Name: key, Value: secret}}, err
}

// Bot is a bot whose secrets are known.
type Bot struct {
	Platform chat.Platform
	Title    string      // the platform's name, for people
	Keys     []setup.Key // its secrets and address
	// Settled is the chat's table as it stands, if that is this same bot's.
	Settled config.Chat
	// Invite tells the person how to send the code.
	Invite func(code string)
}

// Finish finds the bot's owner if it has none, writes the chat's table, and sends a test question.
func Finish(ctx context.Context, s *setup.Session, b Bot) error {
	switch {
	case b.Settled.Chat != "" && len(b.Settled.Allow) > 0:
		s.Say("Keeping this bot's chat and the people who may answer.")
	case s.DryRun:
		s.Say("A real run would now ask you to send the bot a code, and set chat and allow to you.")
	default:
		owner, err := awaitOwner(ctx, b)
		if err != nil {
			return Explain(err)
		}
		s.Say("Got the code from %s. Whoever may answer an approval can run commands on this machine, so only they are allowed.", owner)
		b.Keys = slices.Concat(b.Keys, []setup.Key{{Name: "chat", Value: owner}, {Name: "allow", Value: []string{owner}}})
	}
	if err := s.Configure(ctx, b.Platform.Traits().Name, b.Keys...); err != nil {
		return err
	}
	return s.TestQuestion(ctx, b.Title)
}

// Explain adds a failure's fix to its message.
func Explain(err error) error {
	if f, ok := errors.AsType[*chat.Failure](err); ok && f.Fix != "" {
		return fmt.Errorf("%w: %s", err, f.Fix)
	}
	return err
}

func awaitOwner(ctx context.Context, b Bot) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, codeLife, errors.New("nobody sent the code in ten minutes: run set-up again for a new one"))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &waiter{code: rand.Text()[:codeLength], invite: b.Invite, stop: stop}
	for ctx.Err() == nil {
		err := b.Platform.Listen(ctx, w)
		if f, ok := errors.AsType[*chat.Failure](err); ctx.Err() == nil && (!w.invited || ok && f.Fix != "") {
			return "", err
		}
		select {
		case <-time.After(redial):
		case <-ctx.Done():
		}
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

func (*waiter) Click(context.Context, chat.Click) chat.Outcome { return chat.Outcome{} }

func (*waiter) Sighted(context.Context, chat.Sent, string) error { return nil }

func (*waiter) OpenChats(context.Context) ([]chat.OpenChat, error) { return nil, nil }
