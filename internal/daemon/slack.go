package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/chat/slack"
	"github.com/beckon/beckon/internal/config"
)

func (d *daemon) slack(ctx context.Context, cfg config.Config) (part, error) {
	c := cfg.Slack
	if c == nil {
		return nil, nil
	}
	return d.chat(ctx, cfg, slack.New(slack.Options{AppToken: c.AppToken, BotToken: c.BotToken, APIURL: c.APIURL, Language: cfg.Language, Log: d.Log}))
}
