// Package chats connects Beckon to a chat.
package chats

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/setup"
)

// Targets lists the chats, in the order in which the walk-through offers them.
func Targets() []setup.Target {
	return []setup.Target{ntfyTarget(), telegramTarget(), slackTarget(), feishuTarget()}
}

// askSecret asks for a key of a chat's table, unless the environment gives it. The
// keys that it returns write it to the file, and so are none in that case.
func askSecret(ctx context.Context, s *setup.Session, table, key, label, current string) (string, []setup.Key, error) {
	if secret := fromEnvironment(s, table, key); secret != "" {
		return secret, nil, nil
	}
	secret, err := s.AskSecret(ctx, label, current)
	return secret, []setup.Key{{Name: key, Value: secret}}, err
}

func fromEnvironment(s *setup.Session, table, key string) string {
	variable := "BECKON_" + strings.ToUpper(table+"_"+key)
	secret := strings.TrimSpace(os.Getenv(variable))
	if secret != "" {
		s.Say("Using %s. It is not written to config.toml, so the daemon needs it too.", variable)
	}
	return secret
}

// configureUnseen writes keys that the person has agreed to already. A diff would show their secrets.
func configureUnseen(ctx context.Context, s *setup.Session, table string, keys ...setup.Key) error {
	defer func(yes bool) { s.Yes = yes }(s.Yes)
	s.Yes = true
	return s.Configure(ctx, table, keys...)
}

// withFix adds a failure's fix to its message.
func withFix(err error) error {
	if f, ok := errors.AsType[*chat.Failure](err); ok && f.Fix != "" {
		return fmt.Errorf("%w: %s", err, f.Fix)
	}
	return err
}

// placeFlags are the flags that say where a bot's cards go.
type placeFlags struct {
	chat  string
	turns bool
}

func (f *placeFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.chat, "chat", "", "the id of a group to send cards to, in place of your direct chat")
	flags.BoolVar(&f.turns, "turns", false, "send that group finished and failed turns too, whose replies are an agent's next prompt")
}
