package slack

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"log/slog"
	"net/url"
	"strings"

	"github.com/spf13/pflag"

	"github.com/beckon/beckon/internal/chat/pairing"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/setup"
)

//go:embed manifest.json
var manifest []byte

// Setup is `beckon setup slack`.
func Setup() setup.Target {
	var apiURL string
	var onlyManifest bool
	return setup.Target{
		Name: "slack", Short: "Get questions in Slack", Kind: setup.Chat,
		Flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&onlyManifest, "manifest", false, "print the app's manifest, and do nothing else")
			flags.StringVar(&apiURL, "api-url", "", "Slack's address, if it is not "+defaultAPIURL)
		},
		Add: func(ctx context.Context, s *setup.Session) error {
			if onlyManifest {
				_, err := s.Out.Write(manifest)
				return err
			}
			return add(ctx, s, strings.TrimRight(apiURL, "/"))
		},
		Remove: setup.RemoveTable("slack"),
	}
}

func explainApp(s *setup.Session) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, manifest); err != nil {
		return err
	}
	s.Say(`1. Create the app. This link fills in its manifest ("beckon setup slack --manifest" prints it):

   https://api.slack.com/apps?new_app=1&manifest_json=%s

2. Under Basic Information, generate an app-level token with the scope connections:write.
3. Under Install App, install it to your workspace, and copy the bot token.
`, strings.ReplaceAll(url.QueryEscape(compact.String()), "+", "%20"))
	return nil
}

func add(ctx context.Context, s *setup.Session, apiURL string) error {
	cfg, err := s.Config()
	if err == nil && cfg.Slack == nil {
		err = explainApp(s)
	}
	if err != nil {
		return err
	}
	current := cmp.Or(cfg.Slack, new(config.Slack))
	appToken, keys, err := pairing.Secret(ctx, s, "slack", "app_token", "App-level token (xapp-…)", current.AppToken)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(appToken, "xapp-") {
		return errors.New("that is not the app-level token, which begins with xapp- and is under Basic Information")
	}
	botToken, more, err := pairing.Secret(ctx, s, "slack", "bot_token", "Bot token (xoxb-…)", current.BotToken)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(botToken, "xoxb-") {
		return errors.New("that is not the bot token, which begins with xoxb- and is under Install App")
	}
	if keys = append(keys, more...); apiURL != "" {
		keys = append(keys, setup.Key{Name: "api_url", Value: apiURL})
	}
	p := New(Options{AppToken: appToken, BotToken: botToken, APIURL: cmp.Or(apiURL, current.APIURL), Log: slog.New(slog.DiscardHandler)})
	me, err := p.api.AuthTestContext(ctx)
	if err == nil {
		_, _, err = p.api.StartSocketModeContext(ctx) // proves the other token, and connects nothing
	}
	if err != nil {
		return pairing.Explain(failure(err))
	}
	b := pairing.Bot{Platform: p, Title: "Slack", Keys: keys, Invite: func(code string) {
		s.Say("In %s, send @%s a direct message with this code: %s", me.Team, me.User, code)
	}}
	if botToken == current.BotToken || appToken == current.AppToken {
		b.Settled = current.Chat
	}
	return pairing.Finish(ctx, s, b)
}
