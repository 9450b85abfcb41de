package chat_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/slack"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
)

// pairing is a chat whose set-up takes tokens and a one-time code.
type pairing struct {
	scene
	url    string
	tokens []string
}

func inEachPairing(t *testing.T, scenario func(*testing.T, pairing)) {
	t.Parallel()
	t.Run("slack", func(t *testing.T) {
		t.Parallel()
		server := slack.New(t)
		scenario(t, pairing{newScene(t, server), server.URL, []string{slack.AppToken, slack.BotToken}})
	})
	t.Run("telegram", func(t *testing.T) {
		t.Parallel()
		server := telegram.New(t)
		scenario(t, pairing{newScene(t, server), server.URL, []string{telegram.Token}})
	})
}

func (p pairing) setUp(input string, flags ...string) *rig.Process {
	cmd := p.Machine.Command(rig.Binary(), append([]string{"setup", p.Name(), "--yes", "--api-url", p.url}, flags...)...)
	cmd.Stdin = strings.NewReader(input)
	return rig.Start(p.T, cmd)
}

func (p pairing) code(setUp *rig.Process) (code string) {
	p.T.Helper()
	rig.Eventually(p.T, func() error {
		found := regexp.MustCompile(`this code: (\w+)\n`).FindStringSubmatch(setUp.Stdout.String())
		if found == nil {
			return fmt.Errorf("no code in %s%s", &setUp.Stdout, &setUp.Stderr)
		}
		code = found[1]
		return nil
	})
	return code
}

func (p pairing) config() string {
	data, err := os.ReadFile(p.BeckonHome + "/config.toml")
	if err != nil {
		p.T.Fatal(err)
	}
	return string(data)
}

func TestSetUpLearnsTheOwnerFromACodeAndEndsWithACard(t *testing.T) {
	inEachPairing(t, func(t *testing.T, p pairing) {
		before := p.config()
		setUp := p.setUp(" "+strings.Join(p.tokens, " \r\n")+"\r\n", "--test")
		code := p.code(setUp)
		p.Say(standin.Typed{By: guest, Text: "AAAAAAAA"})
		p.Say(standin.Typed{By: guest, In: standin.Group, Text: code, Mention: true})
		p.Say(standin.Typed{Text: strings.ToLower(code) + " "})

		card := p.room.AwaitCard("This is a test")
		p.room.AwaitConnections(1)
		p.drain(standin.Direct)
		p.Choose(owner, card, "Yes")
		result := setUp.Wait()
		if result.Status != 0 || !strings.Contains(result.Stdout, "It works") {
			t.Fatalf("%+v", result)
		}
		p.said(0, saysQuote) // the code is not heard again, as a reply
		for _, token := range p.tokens {
			if strings.Contains(result.Stdout+result.Stderr, token) || !strings.Contains(p.config(), token) {
				t.Errorf("%s must be in config.toml and not on the screen:\n%+v\n%s", token, result, p.config())
			}
		}

		written := p.config()
		if again := p.setUp("").Wait(); again.Status != 0 || p.config() != written {
			t.Errorf("a second run failed, or changed the file: %+v", again)
		}
		if removed := p.setUp("", "--remove").Wait(); removed.Status != 0 || p.config() != before {
			t.Errorf("--remove left\n%s\n%+v", p.config(), removed)
		}
	})
}

func TestSetUpLeavesSecretsInTheEnvironment(t *testing.T) {
	inEachPairing(t, func(t *testing.T, p pairing) {
		p.Env = append(p.Env, "BECKON_SLACK_APP_TOKEN="+slack.AppToken, "BECKON_SLACK_BOT_TOKEN="+slack.BotToken, "BECKON_TELEGRAM_TOKEN="+telegram.Token)
		setUp := p.setUp("")
		p.Say(standin.Typed{Text: p.code(setUp)})
		if result := setUp.Wait(); result.Status != 0 || strings.Contains(p.config(), "token") || !strings.Contains(p.config(), p.UserID(owner)) {
			t.Errorf("%+v\n%s", result, p.config())
		}
	})
}

func TestSetUpChangesNothingForBadTokensOrADryRun(t *testing.T) {
	inEachPairing(t, func(t *testing.T, p pairing) {
		before := p.config()
		for input, want := range map[string]string{
			"":                                    "the input has no",
			"my token\nmy token\n":                "that is not",
			strings.Join(p.tokens, "x\n") + "x\n": "beckon setup " + p.Name(),
		} {
			if result := p.setUp(input).Wait(); result.Status != 1 || !strings.Contains(result.Stderr, want) {
				t.Errorf("for %q got %+v, want %q", input, result, want)
			}
		}
		if result := p.setUp(strings.Join(p.tokens, "\n"), "--dry-run").Wait(); result.Status != 0 {
			t.Errorf("%+v", result)
		}
		if p.config() != before {
			t.Errorf("config.toml became\n%s", p.config())
		}
	})
}

func TestSetUpSaysWhatIsSentAndGivesAGroupTurnsOnlyIfAsked(t *testing.T) {
	inEachPairing(t, func(t *testing.T, p pairing) {
		const turns = "the last message of an agent that has stopped"
		p.Configure(standin.Config(p.Chat, standin.Settings{Extra: `announce = ["plan"]`}))
		direct := p.setUp("").Wait().Stdout
		if !(standin.Message{Text: direct}).Says("is sent your agents' questions", turns, "is told when a plan waits") {
			t.Errorf("for a direct chat, set-up says:\n%s", direct)
		}
		group := p.setUp("", "--chat="+p.PlaceID(standin.Group)).Wait().Stdout
		if strings.Contains(group, turns) || !strings.Contains(group, "--turns") || strings.Contains(p.config(), "turn") || !strings.Contains(p.config(), p.PlaceID(standin.Group)) {
			t.Errorf("for a group, set-up says:\n%s\nand writes:\n%s", group, p.config())
		}
		asked := p.setUp("", "--turns").Wait().Stdout
		if !strings.Contains(asked, turns) || !strings.Contains(p.config(), `kinds = ["question", "approval", "plan", "turn"]`) {
			t.Errorf("with --turns, set-up says:\n%s\nand writes:\n%s", asked, p.config())
		}
	})
}
