package chats

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/url"
	"strings"

	"github.com/spf13/pflag"

	"github.com/beckon/beckon/internal/chat/slack"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/setup"
)

type slackFlags struct {
	placeFlags
	apiURL   string
	manifest bool
}

func slackTarget() setup.Target {
	var f slackFlags
	return setup.Target{
		Name: "slack", Title: "Slack", Short: "Get questions in Slack: make an app from a ready manifest", Kind: setup.Chat,
		Flags: func(flags *pflag.FlagSet) {
			f.declare(flags)
			flags.BoolVar(&f.manifest, "manifest", false, "print the app's manifest, and do nothing else")
			flags.StringVar(&f.apiURL, "api-url", "", "Slack's address, if it is not "+slack.DefaultAPIURL)
		},
		Add:    f.add,
		Remove: setup.RemoveTable("slack"),
	}
}

func explainSlackApp(s *setup.Session) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(slack.Manifest)); err != nil {
		return err
	}
	s.Say(`1. Create the app. This link fills in its manifest ("beckon setup slack --manifest" prints it):

   https://api.slack.com/apps?new_app=1&manifest_json=%s

2. Under Basic Information, generate an app-level token with the scope connections:write.
3. Under Install App, install it to your workspace, and copy the bot token.
`, strings.ReplaceAll(url.QueryEscape(compact.String()), "+", "%20"))
	return nil
}

func (f *slackFlags) add(ctx context.Context, s *setup.Session) error {
	if f.manifest {
		_, err := io.WriteString(s.Out, slack.Manifest)
		return err
	}
	cfg, err := s.Config()
	if err == nil && cfg.Slack == nil {
		err = explainSlackApp(s)
	}
	if err != nil {
		return err
	}
	cfg.Slack = cmp.Or(cfg.Slack, new(config.Slack))
	current := cfg.Slack
	appToken, keys, err := askSecret(ctx, s, "slack", "app_token", "App-level token (xapp-…)", current.AppToken)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(appToken, "xapp-") {
		return errors.New("that is not the app-level token, which begins with xapp- and is under Basic Information")
	}
	botToken, more, err := askSecret(ctx, s, "slack", "bot_token", "Bot token (xoxb-…)", current.BotToken)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(botToken, "xoxb-") {
		return errors.New("that is not the bot token, which begins with xoxb- and is under Install App")
	}
	apiURL := strings.TrimRight(f.apiURL, "/")
	if keys = append(keys, more...); apiURL != "" {
		keys = append(keys, setup.Key{Name: "api_url", Value: apiURL})
	}
	p := slack.New(slack.Options{AppToken: appToken, BotToken: botToken, APIURL: cmp.Or(apiURL, current.APIURL), Log: slog.New(slog.DiscardHandler)})
	workspace, name, err := p.Check(ctx)
	if err != nil {
		return withFix(err)
	}
	return f.finish(ctx, s, cfg, bot{
		platform: p, title: "Slack", keys: keys, same: botToken == current.BotToken || appToken == current.AppToken,
		invite: func(code string) { s.Say("In %s, send @%s a direct message with this code: %s", workspace, name, code) },
	})
}
