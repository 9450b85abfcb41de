package daemon

import (
	"context"

	"github.com/beckon/beckon/internal/chat/feishu"
	"github.com/beckon/beckon/internal/config"
)

func (d *daemon) feishu(ctx context.Context, cfg config.Config) (part, error) {
	table := cfg.Feishu
	if table == nil {
		return nil, nil
	}
	return d.chat(ctx, cfg, feishu.New(feishu.Options{AppID: table.AppID, AppSecret: table.AppSecret, APIURL: table.APIURL, Log: d.Log}))
}
