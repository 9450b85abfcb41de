package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/chat/ntfy"
	"github.com/beckon/beckon/internal/config"
)

func (d *daemon) ntfy(ctx context.Context, cfg config.Config) (part, error) {
	c := cfg.Ntfy
	if c == nil {
		return nil, nil
	}
	server := ntfy.Server{APIURL: c.APIURL, Token: c.Token, Topic: c.Topic, ReplyTopic: c.ReplyTopic}
	platform, err := ntfy.New(ctx, ntfy.Options{Server: server, Language: cfg.Language, Store: d.db, Log: d.Log})
	if err != nil {
		return nil, err
	}
	return d.chat(ctx, cfg, platform)
}
