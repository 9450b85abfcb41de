package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/chat/telegram"
	"github.com/beckon/beckon/internal/config"
)

func (d *daemon) telegram(ctx context.Context, cfg config.Config) (part, error) {
	c := cfg.Telegram
	if c == nil {
		return nil, nil
	}
	platform, err := telegram.New(telegram.Options{Token: c.Token, APIURL: c.APIURL, Language: cfg.Language, Log: d.Log})
	if err != nil {
		return nil, err
	}
	return d.chat(ctx, cfg, platform)
}
