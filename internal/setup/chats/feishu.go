package chats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/larksuite/oapi-sdk-go/v3/scene/registration"
	"github.com/mdp/qrterminal/v3"
	"github.com/spf13/pflag"

	"github.com/beckon/beckon/internal/chat/feishu"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/internal/setup"
)

type feishuFlags struct {
	placeFlags
	manual, lark       bool
	appID              string
	apiURL, accountURL string
}

func feishuTarget() setup.Target {
	var f feishuFlags
	return setup.Target{
		Name: "feishu", Title: "Feishu", Short: "Get questions in Feishu or Lark: scan a QR code to make a bot", Kind: setup.Chat,
		Flags: func(flags *pflag.FlagSet) {
			f.declare(flags)
			flags.BoolVar(&f.manual, "manual", false, "enter an existing app's id and secret, in place of scanning a QR code")
			flags.StringVar(&f.appID, "app-id", "", "the id of an existing app; implies --manual")
			flags.BoolVar(&f.lark, "lark", false, "the existing app is on Lark (a scan finds that out by itself)")
			flags.StringVar(&f.apiURL, "api-url", "", "the address of a private deployment's open platform")
			flags.StringVar(&f.accountURL, "accounts-url", "", "the address of a private deployment's accounts service, for the QR code")
		},
		Add:    f.add,
		Remove: setup.RemoveTable("feishu"),
	}
}

func (f *feishuFlags) add(ctx context.Context, s *setup.Session) error {
	cfg, err := s.Config()
	if err != nil {
		return err
	}
	f.apiURL = strings.TrimRight(f.apiURL, "/")
	if f.manual || f.appID != "" || cfg.Feishu != nil || os.Getenv("BECKON_FEISHU_APP_SECRET") != "" {
		return f.enter(ctx, s, cfg)
	}
	if f.chat != "" || f.turns {
		return errors.New("a bot must exist before it can join a group: run `beckon setup feishu` by itself first")
	}
	cfg.Feishu = &config.Feishu{Chat: config.Chat{Chat: placeholderOwner, Allow: []string{placeholderOwner}}}
	s.Say("%s", notify.Describe(cfg, "feishu"))
	if s.DryRun {
		s.Say("A real run would show a QR code that creates a bot, and add [feishu] to %s with you as its owner.", s.Home.Config())
		return nil
	}
	return f.scan(ctx, s)
}

// scan has Feishu create an app for the person who scans a code.
func (f *feishuFlags) scan(ctx context.Context, s *setup.Session) error {
	// Asked now, because a no after the scan would throw the new app's secret away.
	if yes, err := s.Confirm(ctx, fmt.Sprintf("Create a bot by QR code, and keep its secret in %s? (For an app that exists, use --manual.)", s.Home.Config())); !yes {
		return cmp.Or(err, setup.ErrDeclined)
	}
	restore := muteStdout()
	app, err := registration.RegisterApp(ctx, &registration.Options{
		Source: "beckon", Domain: f.accountURL, LarkDomain: f.accountURL,
		Addons: &registration.AppAddons{ // in place of the usual 35 scopes
			Preset:    new(false),
			Scopes:    registration.AppAddonsScopes{Tenant: feishu.Scopes()},
			Events:    registration.AppAddonsEvents{Items: registration.AppAddonsEventItems{Tenant: []string{feishu.MessageEvent}}},
			Callbacks: registration.AppAddonsCallbacks{Items: []string{feishu.ClickEvent}},
		},
		OnQRCode: func(code *registration.QRCodeInfo) {
			s.Say("Scan this with Feishu or Lark on your phone, or open the address below it.")
			qrterminal.GenerateHalfBlock(code.URL, qrterminal.L, s.Out)
			s.Say("%s", code.URL)
		},
	})
	restore()
	if _, expired := errors.AsType[*registration.ExpiredError](err); expired {
		return errors.New("the QR code expired: run set-up again for a new one")
	}
	if err != nil {
		return fmt.Errorf("no bot was created (%w): try again, or make an app in the developer console and use --manual", err)
	}
	owner := cmp.Or(app.UserInfo, new(registration.UserInfo))
	f.lark = owner.TenantBrand == "lark"
	keys := []setup.Key{{Name: "app_id", Value: app.ClientID}, {Name: "app_secret", Value: app.ClientSecret}}
	if apiURL := f.address(""); apiURL != "" {
		keys = append(keys, setup.Key{Name: "api_url", Value: apiURL})
	}
	if owner.OpenID != "" {
		keys = append(keys, setup.Key{Name: "chat", Value: owner.OpenID}, setup.Key{Name: "allow", Value: []string{owner.OpenID}})
	}
	if err := configureUnseen(ctx, s, "feishu", keys...); err != nil {
		return err
	}
	if owner.OpenID == "" {
		return errors.New("the bot exists, but Feishu did not say who scanned: run `beckon setup feishu` again to become its owner")
	}
	s.Say("The bot exists, and you own it. Whoever may answer an approval can run commands on this machine, so only you are allowed.")
	return s.TestQuestion(ctx, feishuTitle(f.lark))
}

// enter takes the id and the secret of an app that exists.
func (f *feishuFlags) enter(ctx context.Context, s *setup.Session, cfg config.Config) error {
	cfg.Feishu = cmp.Or(cfg.Feishu, new(config.Feishu))
	current := cfg.Feishu
	if current.AppID == "" {
		s.Say("Copy the app's id and secret from Credentials in the developer console. docs/feishu.md lists what the app needs.")
	}
	id, err := s.Ask(ctx, "App ID", cmp.Or(f.appID, current.AppID))
	if err != nil {
		return err
	}
	same := id == current.AppID // an open_id holds for one app only
	if !same {
		current = new(config.Feishu)
	}
	secret, keys, err := askSecret(ctx, s, "feishu", "app_secret", "App secret", current.AppSecret)
	if err != nil {
		return err
	}
	apiURL := f.address(current.APIURL)
	address := setup.Key{Name: "api_url"} // with no value, it removes another app's
	if apiURL != "" {
		address.Value = apiURL
	}
	p := feishu.New(feishu.Options{AppID: id, AppSecret: secret, APIURL: apiURL, Log: slog.New(slog.DiscardHandler)})
	if err := p.Check(ctx); err != nil {
		if apiURL == "" {
			err = fmt.Errorf("%w (for a Lark app, add --lark)", err)
		}
		return withFix(err)
	}
	return f.finish(ctx, s, cfg, bot{
		platform: p, title: feishuTitle(apiURL == feishu.LarkURL), same: same,
		keys: append(append([]setup.Key{{Name: "app_id", Value: id}}, keys...), address),
		invite: func(code string) {
			s.Say("Connected. If the app is new, now choose the long connection for both events and callbacks in the console, and publish a version.")
			s.Say("Then open a direct chat with the bot, and send it this code: %s", code)
		},
	})
}

// address returns the api_url to write; empty is Feishu's own.
func (f *feishuFlags) address(current string) string {
	if f.lark {
		current = feishu.LarkURL
	}
	return cmp.Or(f.apiURL, current)
}

func feishuTitle(lark bool) string {
	if lark {
		return "Lark"
	}
	return "Feishu"
}

// muteStdout drops the line that the SDK prints whatever its options say.
func muteStdout() (restore func()) {
	stdout := os.Stdout
	os.Stdout = nil // writing to a nil file fails, and does no more
	return func() { os.Stdout = stdout }
}
