// Package hub enrols this machine with a hub.
package hub

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/wire"
)

// Target is `beckon setup hub`.
func Target() setup.Target {
	var given config.Hub
	turns := setup.TurnsOffer{Target: "hub", Place: "the hub"}
	return setup.Target{
		Name:  "hub",
		Short: "Show this machine's questions on a hub",
		Flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&given.URL, "url", "", "the hub's `address`, like https://hub.example:7717")
			flags.StringVar(&given.CA, "ca", "", "trust only the certificate in this PEM `file`")
			flags.BoolVar(&given.PlainHTTP, "plain-http", false, "allow http:// beyond this machine")
			flags.BoolVar(&turns.Wanted, "turns", false, "share finished and failed turns too, whose replies are an agent's next prompt")
		},
		Add:    func(ctx context.Context, s *setup.Session) error { return enrol(ctx, s, given, turns) },
		Remove: setup.RemoveTable("hub"),
	}
}

func enrol(ctx context.Context, s *setup.Session, given config.Hub, turns setup.TurnsOffer) error {
	cfg, err := s.Config()
	if err != nil {
		return err
	}
	hub := *cmp.Or(cfg.Hub, &config.Hub{})
	if hub.URL = given.URL; hub.URL == "" {
		if hub.URL, err = s.Ask(ctx, "The hub's address", cmp.Or(cfg.Hub, &given).URL); err != nil {
			return err
		}
	}
	if given.CA != "" {
		if hub.CA, err = filepath.Abs(given.CA); err != nil {
			return err
		}
	}
	hub.URL, hub.PlainHTTP = strings.TrimRight(hub.URL, "/"), hub.PlainHTTP || given.PlainHTTP
	fromEnv := os.Getenv("BECKON_HUB_TOKEN")
	if hub.Token, err = s.AskSecret(ctx, "The token from `beckon machine add NAME` on the hub", cmp.Or(fromEnv, hub.Token)); err != nil {
		return err
	}
	name, err := nameAt(ctx, hub)
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	s.Say("The hub knows this machine as %q.", name)
	s.Say("It is sent this machine's questions, commands, diffs and plans whole. Whoever may answer approvals there can run commands here; [hub] kinds limits that.")
	kinds, err := s.OfferTurns(ctx, turns, &hub.Kinds)
	if err != nil {
		return err
	}

	keys := []setup.Key{{Name: "url", Value: hub.URL}}
	if hub.Token != fromEnv {
		keys = append(keys, setup.Key{Name: "token", Value: hub.Token})
	}
	if given.CA != "" {
		keys = append(keys, setup.Key{Name: "ca", Value: hub.CA})
	}
	if given.PlainHTTP {
		keys = append(keys, setup.Key{Name: "plain_http", Value: true})
	}
	if err := s.Configure(ctx, "hub", append(keys, kinds...)...); err != nil {
		return err
	}
	return s.TestQuestion(ctx, "the hub's chat or web inbox")
}

// nameAt tries the address and the token, without disturbing a session that uses them.
func nameAt(ctx context.Context, hub config.Hub) (string, error) {
	conn, err := wire.Connect(wire.HubAddress(hub))
	if err != nil {
		return "", err
	}
	defer conn.Close()
	var me wire.Machine
	err = conn.Brief(ctx, http.MethodGet, "/v1/uplink", nil, &me)
	return me.Name, err
}
