package daemon

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/health"
)

// recorded is a chat that writes down its life.
type recorded struct {
	token string
	log   *[]string
}

func (r recorded) Run(ctx context.Context) error {
	*r.log = append(*r.log, "start "+r.token)
	<-ctx.Done()
	return nil
}

func (recorded) Health() health.Report     { return health.Report{} }
func (r recorded) Configure(config.Config) { *r.log = append(*r.log, "told") }

func TestOnlyWhatChangedConnectsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parse := func(text string) config.Config {
			cfg, err := config.Parse("/state", []byte("[telegram]\n"+text))
			if err != nil {
				t.Fatal(err)
			}
			return cfg
		}
		var log []string
		s := rebuilt(func(_ context.Context, cfg config.Config) (part, error) {
			if cfg.Telegram.Token == "bad" {
				return nil, errors.New("refused")
			}
			return recorded{cfg.Telegram.Token, &log}, nil
		}, connectionOf("telegram"))
		if err := s.build(t.Context(), parse("token = 'a'")); err != nil {
			t.Fatal(err)
		}
		go func() { _ = s.run(t.Context()) }() // it ends with the test
		for _, edit := range []string{"token = 'a'\nallow = [7]\n[slack]\napp_token = 'x'\nbot_token = 'y'\n[[route]]\nto = []", "token = 'b'", "token = 'bad'"} {
			synctest.Wait()
			if err := s.try(t.Context(), parse(edit)); (err != nil) != strings.Contains(edit, "bad") {
				t.Errorf("%q: %v", edit, err)
			} else if err == nil {
				s.configure(t.Context(), parse(edit))
			}
		}
		synctest.Wait()
		if got := strings.Join(log, ", "); got != "start a, told, start b" {
			t.Errorf("the chat's life: %s", got)
		}
	})
}
