package telegram

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/spf13/pflag"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/pairing"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/setup"
)

// Setup is `beckon setup telegram`.
func Setup() setup.Target {
	var apiURL string
	return setup.Target{
		Name: "telegram", Short: "Get questions in Telegram", Kind: setup.Chat,
		Flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&apiURL, "api-url", "", "the address of a Bot API server of your own")
		},
		Add:    func(ctx context.Context, s *setup.Session) error { return add(ctx, s, strings.TrimRight(apiURL, "/")) },
		Remove: setup.RemoveTable("telegram"),
	}
}

func add(ctx context.Context, s *setup.Session, apiURL string) error {
	cfg, err := s.Config()
	if err != nil {
		return err
	}
	current := cmp.Or(cfg.Telegram, new(config.Telegram))
	if current.Token == "" {
		s.Say("Open https://t.me/BotFather, send /newbot, and copy the token that it gives you.")
	}
	token, keys, err := pairing.Secret(ctx, s, "telegram", "token", "Bot token", current.Token)
	if err != nil {
		return err
	}
	id, secret, _ := strings.Cut(token, ":")
	if secret == "" || strings.Trim(id, "0123456789") != "" || strings.ContainsAny(secret, " /?#%") {
		return errors.New("that is not a bot token: it reads like 123456789:AAF…, with nothing around it")
	}
	if apiURL != "" {
		keys = append(keys, setup.Key{Name: "api_url", Value: apiURL})
	}
	p, err := New(Options{Token: token, APIURL: cmp.Or(apiURL, current.APIURL), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	me, err := p.api.GetMe(ctx)
	if err == nil && !s.DryRun {
		_, err = p.api.SetMyCommands(ctx, &bot.SetMyCommandsParams{Commands: commands(cfg.Language)})
	}
	if err != nil {
		return pairing.Explain(p.failure(err))
	}
	b := pairing.Bot{Platform: p, Title: "Telegram", Keys: keys, Invite: func(code string) {
		s.Say("Open https://t.me/%s?start=%s and press Start, or send @%[1]s this code: %[2]s", me.Username, code)
	}}
	if strings.HasPrefix(current.Token, id+":") { // a bot keeps its id when its token is replaced
		b.Settled = current.Chat
	}
	return pairing.Finish(ctx, s, b)
}

// commands is the menu beside the chat's text box.
func commands(language string) []models.BotCommand {
	command := func(name, en, zh string) models.BotCommand {
		return models.BotCommand{Command: name, Description: chat.Text{En: en, Zh: zh}.In(language)}
	}
	return []models.BotCommand{
		command("list", "The open questions", "待回答的问题"),
		command("status", "What is waiting", "当前状态"),
		command("away", "Send every question at once", "立即发送所有问题"),
		command("back", "Give the terminal time first", "先等待终端作答"),
		command("help", "How to answer", "使用帮助"),
	}
}
