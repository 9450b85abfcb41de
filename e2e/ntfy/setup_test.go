//go:build agents

package ntfy_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/ntfy"
)

func unconfigured(t *testing.T, flags ...string) desk {
	t.Helper()
	phone := ntfy.Start(t, flags...)
	return desk{rig.NewMachine(t), phone, phone.Room()}
}

func (d desk) setUp(input string, args ...string) *rig.Process {
	cmd := d.Command(rig.Binary(), append([]string{"setup", "ntfy", "--api-url", d.phone.URL + "/"}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	return rig.Start(d.T, cmd)
}

func (d desk) config() string {
	d.T.Helper()
	data, err := os.ReadFile(d.BeckonHome + "/config.toml")
	if err != nil {
		d.T.Fatal(err)
	}
	return string(data)
}

// finish subscribes to the topic that set-up shows, answers its test, and returns its output.
func (d desk) finish(p *rig.Process) string {
	d.T.Helper()
	var topic []string
	rig.Eventually(d.T, func() error {
		if topic = regexp.MustCompile(`(?s)█.*Topic +(beckon-\w{26})\n`).FindStringSubmatch(p.Stdout.String()); topic == nil {
			return fmt.Errorf("no QR code and topic in:\n%s%s", &p.Stdout, &p.Stderr)
		}
		return nil
	})
	d.phone.Subscribe(topic[1])
	d.phone.Choose(owner, d.room.AwaitCard("This is a test"), "Yes")
	result := p.Wait()
	if result.Status != 0 || !strings.Contains(result.Stdout, "It works") || !strings.Contains(d.config(), topic[1]) {
		d.T.Fatalf("set-up ended with %+v, and wrote:\n%s", result, d.config())
	}
	return result.Stdout
}

func TestSetUpMakesTwoTopicsAndEndsWithAQuestion(t *testing.T) {
	t.Parallel()
	d := unconfigured(t)
	before := d.config()
	if dry := d.setUp("", "--dry-run").Wait(); dry.Status != 0 || len(d.room.Requests()) > 0 {
		t.Errorf("a dry run ended with %+v after the calls %q", dry, d.room.Requests())
	}
	if declined := d.setUp("n\n").Wait(); len(d.room.Requests()) > 0 || d.config() != before {
		t.Errorf("a no ended with %+v, and left:\n%s", declined, d.config())
	}

	out := d.finish(d.setUp("y\n", "--test"))
	t.Log(out)
	if !(standin.Message{Text: out}).Says("is sent your agents' questions", "is told when an approval", "Whoever runs 127.0.0.1", "can read it and answer") {
		t.Errorf("set-up does not say what is sent, and who can read it:\n%s", out)
	}
	written := d.config()
	if !regexp.MustCompile(`reply_topic = "beckon-reply-\w{26}"`).MatchString(written) {
		t.Errorf("config.toml is:\n%s", written)
	}
	if again := d.setUp("", "--yes").Wait(); again.Status != 0 || d.config() != written {
		t.Errorf("a second run ended with %+v, and left:\n%s", again, d.config())
	}
	if removed := d.setUp("", "--yes", "--remove").Wait(); removed.Status != 0 || d.config() != before {
		t.Errorf("--remove ended with %+v, and left:\n%s", removed, d.config())
	}
}

func TestSetUpWithAServerThatHasAccounts(t *testing.T) {
	t.Parallel()
	token := "tk_" + strings.Repeat("a", 29)
	locked := func(access ...string) desk {
		d := unconfigured(t, append([]string{
			"--auth-file", t.TempDir() + "/auth.db", "--auth-default-access", "deny-all", "--auth-tokens", "ann:" + token,
			"--auth-users", "ann:$2a$10$" + strings.Repeat("a", 53) + ":user", "--auth-access", "ann:beckon-*:read-write",
		}, access...)...)
		d.phone.Token = token
		return d
	}
	d := locked()
	if result := d.setUp(token+"\n", "--yes").Wait(); result.Status != 1 || !strings.Contains(result.Stderr, "ntfy access everyone 'beckon-reply-*' write-only") {
		t.Errorf("where no button can post, set-up ended with %+v", result)
	}

	d = locked("--auth-access", "everyone:beckon-reply-*:write-only")
	if result := d.setUp("tk_wrong\n", "--yes").Wait(); result.Status != 1 || !strings.Contains(result.Stderr, "access token") {
		t.Errorf("with a wrong token, set-up ended with %+v", result)
	}
	out := d.finish(d.setUp(token+"\n", "--yes", "--test"))
	if shown := out + fmt.Sprint(native(d.room.Messages()[0])); strings.Contains(shown, token) || !strings.Contains(d.config(), token) {
		t.Errorf("the token must be in config.toml, and nowhere else:\n%s\n%s", shown, d.config())
	}
}
