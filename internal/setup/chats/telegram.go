package chats

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/spf13/pflag"

	"github.com/beckon/beckon/internal/chat/telegram"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/setup"
)

type telegramFlags struct {
	placeFlags
	apiURL string
}

func telegramTarget() setup.Target {
	var f telegramFlags
	return setup.Target{
		Name: "telegram", Title: "Telegram", Short: "Get questions in Telegram: make a bot with BotFather", Kind: setup.Chat,
		Flags: func(flags *pflag.FlagSet) {
			f.declare(flags)
			flags.StringVar(&f.apiURL, "api-url", "", "the address of a Bot API server of your own")
		},
		Add:    f.add,
		Remove: setup.RemoveTable("telegram"),
	}
}

func (f *telegramFlags) add(ctx context.Context, s *setup.Session) error {
	cfg, err := s.Config()
	if err != nil {
		return err
	}
	cfg.Telegram = cmp.Or(cfg.Telegram, new(config.Telegram))
	current := cfg.Telegram
	if current.Token == "" {
		s.Say("Open https://t.me/BotFather, send /newbot, and copy the token that it gives you.")
	}
	token, keys, err := askSecret(ctx, s, "telegram", "token", "Bot token", current.Token)
	if err != nil {
		return err
	}
	id, secret, _ := strings.Cut(token, ":")
	if secret == "" || strings.Trim(id, "0123456789") != "" || strings.ContainsAny(secret, " /?#%") {
		return errors.New("that is not a bot token: it reads like 123456789:AAF…, with nothing around it")
	}
	apiURL := strings.TrimRight(f.apiURL, "/")
	if apiURL != "" {
		keys = append(keys, setup.Key{Name: "api_url", Value: apiURL})
	}
	p, err := telegram.New(telegram.Options{Token: token, APIURL: cmp.Or(apiURL, current.APIURL), Language: cfg.Language, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	username, err := p.Username(ctx)
	if err == nil && !s.DryRun {
		err = p.OfferCommands(ctx)
	}
	if err != nil {
		return withFix(err)
	}
	return f.finish(ctx, s, cfg, bot{
		platform: p, title: "Telegram", keys: keys,
		same: strings.HasPrefix(current.Token, id+":"), // a bot keeps its id when its token is replaced
		invite: func(code string) {
			s.Say("Open https://t.me/%s?start=%s and press Start, or send @%[1]s this code: %[2]s", username, code)
		},
	})
}
