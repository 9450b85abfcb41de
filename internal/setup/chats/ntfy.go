package chats

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/mdp/qrterminal/v3"
	"github.com/spf13/pflag"

	"github.com/beckon/beckon/internal/chat/ntfy"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/tomledit"
)

// The topics' names begin so, which lets a server's access rules cover them before they exist.
const topicPrefix, replyTopicPrefix = "beckon-", "beckon-reply-"

func ntfyTarget() setup.Target {
	var apiURL string
	return setup.Target{
		Name: "ntfy", Title: "ntfy", Short: "Get questions in the ntfy app: no account and no bot, but only buttons", Kind: setup.Chat,
		Flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&apiURL, "api-url", "", "the address of an ntfy server of your own, in place of "+ntfy.DefaultAPIURL)
		},
		Add: func(ctx context.Context, s *setup.Session) error {
			return addNtfy(ctx, s, strings.TrimRight(strings.TrimSpace(apiURL), "/"))
		},
		Remove: setup.RemoveTable("ntfy"),
	}
}

func addNtfy(ctx context.Context, s *setup.Session, apiURL string) error {
	cfg, err := s.Config()
	if err != nil {
		return err
	}
	table, keys, err := ntfyTable(s, cfg.Ntfy, apiURL)
	if err != nil {
		return err
	}
	server := ntfy.Server{APIURL: cmp.Or(table.APIURL, ntfy.DefaultAPIURL), Token: table.Token, Topic: table.Topic, ReplyTopic: table.ReplyTopic}
	address, err := url.Parse(server.APIURL)
	if err != nil {
		return err
	}
	cfg.Ntfy = table
	s.Say("%s", notify.Describe(cfg, "ntfy"))
	s.Say("Whoever runs %s can read all of it, and so can Google or Apple if they carry it to your phone. "+
		"Anybody who learns the topic's name can read it and answer, so keep the name to yourself.", address.Host)
	if s.DryRun {
		if len(keys) > 0 {
			s.Say("A real run would write [ntfy] with two secret topics to %s, and show a QR code for your phone.", project.ShortDir(s.Home.Config()))
		}
		return nil
	}
	if len(keys) > 0 {
		if yes, err := s.Confirm(ctx, fmt.Sprintf("Make two secret topics there, and keep their names in %s?", project.ShortDir(s.Home.Config()))); !yes {
			return cmp.Or(err, setup.ErrDeclined)
		}
	}
	token, err := checkNtfy(ctx, s, server)
	if err != nil {
		return fmt.Errorf("cannot use ntfy at %s: %w", address.Host, err)
	}
	if err := configureUnseen(ctx, s, "ntfy", append(keys, token...)...); err != nil {
		return err
	}
	showSubscription(s, address, server.Topic)
	return s.TestQuestion(ctx, "the ntfy app, once you have subscribed")
}

// ntfyTable returns the table as it is to be, and the keys that make it so. Another
// server gets other topics and not the token, since the last one knows them.
func ntfyTable(s *setup.Session, current *config.Ntfy, apiURL string) (*config.Ntfy, []setup.Key, error) {
	if current != nil && (apiURL == "" || apiURL == cmp.Or(current.APIURL, ntfy.DefaultAPIURL)) {
		return current, nil, nil
	}
	var keys []setup.Key
	if apiURL != "" {
		keys = append(keys, setup.Key{Name: "api_url", Value: apiURL})
	}
	for _, topic := range [][2]string{{"topic", topicPrefix}, {"reply_topic", replyTopicPrefix}} {
		if fromEnvironment(s, "ntfy", topic[0]) == "" {
			keys = append(keys, setup.Key{Name: topic[0], Value: topic[1] + strings.ToLower(rand.Text())})
		}
	}
	fromEnvironment(s, "ntfy", "token")
	keys = append(keys, setup.Key{Name: "token"}) // with no value, it is removed
	text, err := tomledit.Set("", "ntfy", keys...)
	if err != nil {
		return nil, nil, err
	}
	cfg, err := config.Parse(s.Home, []byte(text))
	if err != nil {
		return nil, nil, errors.New(strings.TrimPrefix(err.Error(), s.Home.Config()+": "))
	}
	if current != nil {
		cfg.Ntfy.Kinds, cfg.Ntfy.Announce = current.Kinds, current.Announce
	}
	return cfg.Ntfy, keys, nil
}

// checkNtfy tries the topics. If the server wants a token it asks for one, and returns the key that keeps it.
func checkNtfy(ctx context.Context, s *setup.Session, server ntfy.Server) (keys []setup.Key, err error) {
	if err = ntfy.Check(ctx, server); errors.Is(err, ntfy.ErrForbidden) {
		s.Say("This server wants an access token. `ntfy token add USER` makes one, for a user who may read and write %s*.", topicPrefix)
		if server.Token, keys, err = askSecret(ctx, s, "ntfy", "token", "Access token", ""); err != nil {
			return nil, err
		}
		err = ntfy.Check(ctx, server)
	}
	if errors.Is(err, ntfy.ErrNoWayToPost) {
		topics := server.ReplyTopic
		if strings.HasPrefix(topics, replyTopicPrefix) {
			topics = replyTopicPrefix + "*"
		}
		return nil, fmt.Errorf("%w: run `ntfy access everyone '%s' write-only` there, and try again", err, topics)
	}
	return keys, withFix(err)
}

func showSubscription(s *setup.Session, server *url.URL, topic string) {
	link := url.URL{Scheme: "ntfy", Host: server.Host, Path: server.Path + "/" + topic} // which the Android app opens
	if server.Scheme == "http" {
		link.RawQuery = "secure=false"
	}
	s.Say("\nInstall the ntfy app, and subscribe. On Android, scan this:")
	qrterminal.GenerateHalfBlock(link.String(), qrterminal.L, s.Out)
	s.Say("On an iPhone, press + in the app and enter these:\n\n  Topic   %s\n  Server  %s\n", topic, server)
}
