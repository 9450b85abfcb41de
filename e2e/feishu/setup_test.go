package feishu_test

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/feishu"
)

func unconfigured(t *testing.T) desk {
	t.Helper()
	t.Parallel()
	chat := feishu.New(t)
	return desk{rig.NewMachine(t), chat, chat.Room()}
}

func (d desk) setUp(input string, args ...string) *rig.Process {
	cmd := d.Command(rig.Binary(), append([]string{"setup", "feishu", "--api-url", d.chat.URL, "--accounts-url", d.chat.URL}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	return rig.Start(d.T, cmd)
}

func (d desk) awaitOutput(p *rig.Process, pattern string) (match []string) {
	d.T.Helper()
	rig.Eventually(d.T, func() error {
		if match = regexp.MustCompile(pattern).FindStringSubmatch(p.Stdout.String()); match == nil {
			return fmt.Errorf("no %q in:\n%s%s", pattern, &p.Stdout, &p.Stderr)
		}
		return nil
	})
	return match
}

func (d desk) config() string {
	d.T.Helper()
	data, err := os.ReadFile(d.BeckonHome + "/config.toml")
	if err != nil {
		d.T.Fatal(err)
	}
	return string(data)
}

// finish answers the test question, and checks what set-up left.
func (d desk) finish(p *rig.Process) {
	d.T.Helper()
	card := d.room.AwaitCard()
	d.room.AwaitConnections(1)
	d.chat.Choose(standin.Owner, card, card.Options[0])
	result := p.Wait()
	d.T.Log(result.Stdout)
	if out := result.Stdout + result.Stderr; result.Status != 0 || strings.Contains(out, d.chat.AppSecret) || strings.Contains(out, "tenant brand") {
		d.T.Errorf("set-up ended with %+v", result)
	}
	for _, want := range []string{d.chat.AppID, d.chat.AppSecret, `chat = "ou_owner"`, `allow = ["ou_owner"]`} {
		if !strings.Contains(d.config(), want) {
			d.T.Errorf("config.toml lacks %s:\n%s", want, d.config())
		}
	}
}

func TestSetUpByQRCode(t *testing.T) {
	for _, brand := range []string{"feishu", "lark"} {
		t.Run(brand, func(t *testing.T) {
			d := unconfigured(t)
			p := d.setUp("y\n", "--test")
			link := d.awaitOutput(p, `(?s)is sent.*█.*\n(http\S*/page/launcher\S*)\n`)[1]
			wantOnlyWhatBeckonUses(t, link)
			d.chat.Scan(brand)
			d.finish(p)
			if out := p.Stdout.String(); strings.Contains(out, "in Lark") != (brand == "lark") {
				t.Errorf("set-up names the wrong brand:\n%s", out)
			}
		})
	}
}

// wantOnlyWhatBeckonUses reads what the QR code's link asks Feishu to give the new app.
func wantOnlyWhatBeckonUses(t *testing.T, link string) {
	t.Helper()
	address, err := url.Parse(link)
	if err != nil {
		t.Fatal(err)
	}
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(address.Query().Get("addons"))))
	if err != nil {
		t.Fatalf("%s asks for the usual scopes: %v", link, err)
	}
	asked, err := io.ReadAll(unzipped)
	if want := `{"callbacks":{"items":["card.action.trigger"]},"events":{"items":{"tenant":["im.message.receive_v1"]}},"preset":false,` +
		`"scopes":{"tenant":["im:message:send_as_bot","im:message.p2p_msg:readonly","im:message.group_at_msg:readonly","im:message:readonly"]}}`; string(asked) != want {
		t.Errorf("the link asks for %s (%v), want %s", asked, err, want)
	}
}

func TestSetUpWithANewAppOfOnesOwn(t *testing.T) {
	d := unconfigured(t)
	d.chat.SetQuirks(feishu.Quirks{Unpublished: true})
	p := d.setUp(d.chat.AppID+"\n"+d.chat.AppSecret+"\n", "--manual", "--yes", "--test")
	code := d.awaitOutput(p, `this code: (\w+)`)[1]
	d.room.AwaitConnections(1) // the console needs it before the first version can be published
	d.chat.SetQuirks(feishu.Quirks{})
	d.chat.Say(standin.Typed{By: standin.Guest, In: standin.Group, Text: code, Mention: true})
	d.chat.Say(standin.Typed{Text: code})
	d.finish(p)

	before := d.config()
	if again := d.setUp("", "--yes").Wait(); again.Status != 0 || d.config() != before {
		t.Errorf("a second run ended with %+v and left:\n%s", again, d.config())
	}
}

func TestSetUpChangesNothingWithAWrongSecretOrInADryRun(t *testing.T) {
	d := unconfigured(t)
	before := d.config()
	if dry := d.setUp("", "--dry-run").Wait(); dry.Status != 0 || len(d.room.Requests()) > 0 {
		t.Errorf("a dry run ended with %+v after the calls %q", dry, d.room.Requests())
	}
	if wrong := d.setUp("wrong\n", "--app-id", d.chat.AppID, "--yes").Wait(); wrong.Status != 1 || !strings.Contains(wrong.Stderr, "id or secret is wrong") {
		t.Errorf("a wrong secret ended with %+v", wrong)
	}
	if d.config() != before {
		t.Errorf("config.toml is now:\n%s", d.config())
	}
}
