package feishu_test

import (
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/feishu"
)

func TestASilentSocketIsReplaced(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{PingSeconds: 1})
	ask, card := d.ask("Still there?", "-o", "Yes")
	d.chat.SetQuirks(feishu.Quirks{})
	d.room.Silence()
	d.room.AwaitConnections(2)
	d.chat.Choose(standin.Owner, card, "Yes")
	d.wantAnswer(ask, "Yes")
	if n := d.calls("/bot/v3/info"); n != 1 {
		t.Errorf("the bot asked who it is %d times, and each counts against the quota", n)
	}
}

func TestARevokedTokenIsReplaced(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{})
	d.chat.RevokeToken()
	d.ask("After the revocation?")
	if n := d.calls("/tenant_access_token/internal"); n != 2 {
		t.Errorf("%d tokens were fetched, want 2", n)
	}
}

func TestARefusedConnectionIsShownAndThenMended(t *testing.T) {
	d := prepare(t, standin.Direct, feishu.Quirks{BootstrapCode: 1000040351})
	d.Serve()
	d.awaitStatus("not connected", "1000040351", "api_url")
	d.chat.SetQuirks(feishu.Quirks{})
	d.room.AwaitConnections(1)
	d.awaitStatus(`"connected"`)
}

func TestAWrongSecretIsShownButNeverPrinted(t *testing.T) {
	d := prepare(t, standin.Direct, feishu.Quirks{})
	d.Env = append(d.Env, "BECKON_FEISHU_APP_SECRET=not-the-secret")
	d.Serve()
	d.awaitStatus("id or secret is wrong", "beckon setup feishu")
	if all := d.Daemon.Stderr.String() + d.Start("status").Wait().Stdout; strings.Contains(all, "not-the-secret") {
		t.Errorf("the secret is printed:\n%s", all)
	}
}

func TestRepliesSentDuringAnOutageAreFoundInTheHistory(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{NoRedelivery: true})
	ask, card := d.ask("Which colour?", "-o", "Red", "-o", "Blue")
	d.chat.Command(standin.Owner, standin.Direct, "status")
	d.room.AwaitMessage("Beckon is running")

	end := standin.Outage(d.chat)
	for range 60 { // more than a page
		d.chat.SayRaw(standin.Typed{}, "text", "") // recalled
	}
	d.chat.Say(standin.Typed{Text: "blue", Quote: &card})
	end()
	d.wantAnswer(ask, "Blue")
	d.room.AwaitSettled(card, "Delivered")
	if replies := d.room.Messages("Beckon is running"); len(replies) != 1 {
		t.Errorf("the command in the history was obeyed again: %v", replies)
	}
}

func TestEveryEventOfANewAppIsAcknowledgedQuietly(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{})
	for _, kind := range []string{
		"im.message.reaction.created_v1", "im.message.reaction.deleted_v1", "im.chat.member.bot.added_v1",
		"im.chat.member.bot.deleted_v1", "drive.notice.comment_add_v1", "im.message.receive_v1", "card.action.trigger",
	} {
		if !d.chat.Notify(kind) {
			t.Errorf("%s was not acknowledged", kind)
		}
	}
	d.Stop()
	if out := d.Daemon.Stdout.String() + d.Daemon.Stderr.String(); strings.Contains(out, "[Info]") || strings.Contains(out, "WARN") {
		t.Errorf("the daemon printed:\n%s", out)
	}
}

func TestAMentionIsFoundInTheHistory(t *testing.T) {
	d := newDesk(t, standin.Group, feishu.Quirks{NoRedelivery: true})
	ask, _ := d.ask("Which name?")
	d.chat.Command(standin.Owner, standin.Group, "status")
	d.room.AwaitMessage("Beckon is running")

	end := standin.Outage(d.chat)
	d.chat.Say(standin.Typed{In: standin.Group, Text: "orders", Mention: true})
	end()
	d.wantAnswer(ask, "orders")
}

func TestAnEventInSeveralFramesIsJoined(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{FrameBytes: 100})
	ask, card := d.ask("Which name?")
	d.chat.Say(standin.Typed{Text: strings.Repeat("订单", 200), Quote: &card})
	d.wantAnswer(ask, strings.Repeat("订单", 200))
}
