package feishu_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/feishu"
)

func TestAClicksResponseCarriesTheSettledCard(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{LockedPatches: 1 << 30})
	ask, card := d.ask("Which colour?", "-o", "Red", "-o", "Blue")

	d.wantToast(d.chat.Choose(standin.Guest, card, "Red"), "may not answer")
	d.wantToast(d.chat.Choose(standin.Owner, card, "Blue"), "stored")
	if now, _ := d.room.Message(card.ID); now.Live() || !now.Says("→ Blue", "Given in Feishu") || now.Says("Delivered") {
		t.Errorf("the response shows %v, want the answer, who gave it, and no receipt yet", now)
	}
	d.wantToast(d.chat.Choose(standin.Owner, card, "Red"), "Already answered: Blue")
	d.wantAnswer(ask, "Blue")
}

func TestACardIsPatchedEvenIfTheResponseIsNotShownAndAPatchIsRefused(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{NoResponses: true, LockedPatches: 1})
	_, card := d.ask("Which colour?", "-o", "Red", "-o", "Blue")
	d.chat.Choose(standin.Owner, card, "Red")
	d.room.AwaitSettled(card, "Delivered", "→ Red")
}

func TestTheFieldIsFreeText(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{})
	ask, card := d.ask("Which colour?", "-o", "Red", "-o", "Blue")
	d.wantToast(d.chat.Write(standin.Owner, card, " \n", standin.IsSubmit), "Choose an option or write something")
	d.chat.Write(standin.Owner, card, "2", standin.IsSubmit)
	d.wantAnswer(ask, "2")
}

func TestAFormThatCannotBeReadLeavesTheCardLive(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{})
	ask, card := d.ask("Which languages?", "--multi", "-o", "Python", "-o", "Go", "-o", "Rust")
	d.chat.Tick(standin.Owner, card, "Python")
	d.chat.Tick(standin.Owner, card, "Rust")

	for name, value := range map[string]any{"tick_1": "maybe", "tick_7": true, "menu": []any{"Go"}} {
		action := d.chat.Action(standin.Owner, card, "", standin.IsSubmit)
		action["form_value"].(map[string]any)[name] = value
		d.wantToast(d.chat.Click(standin.Owner, card, action), "othing was sent")
	}
	if now, _ := d.room.Message(card.ID); now.Repaints != 0 {
		t.Errorf("a refusal repainted the card, which empties its form: %v", now)
	}

	action := d.chat.Action(standin.Owner, card, "and Zig", standin.IsSubmit)
	delete(action, "value") // as some clients do
	d.chat.Click(standin.Owner, card, action)
	d.wantAnswer(ask, "Python\nRust\nand Zig")
}

func TestAHundredOptionsAreAMenu(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{})
	var options []string
	for i := range 100 {
		options = append(options, "-o", fmt.Sprintf("region-%d", i))
	}
	one, card := d.ask("Which region?", options...)
	d.chat.Choose(standin.Owner, card, "region-99")
	d.wantAnswer(one, "region-99")

	several, card := d.ask("Which regions?", append(options, "--multi")...)
	d.chat.Tick(standin.Owner, card, "region-42")
	d.chat.Tick(standin.Owner, card, "region-7")
	d.chat.Submit(standin.Owner, card)
	d.wantAnswer(several, "region-7\nregion-42")
}

func TestAClickCountsOnlyOnTheCardThatWasSent(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{})
	_, first := d.ask("Drop the table?", "-o", "Yes", "-o", "No")
	_, second := d.ask("Keep the logs?", "-o", "Yes", "-o", "No")
	yes := d.chat.Action(standin.Owner, first, "", standin.IsOption("Yes"))

	forwarded := first
	forwarded.ID, forwarded.In = "om_copy", standin.Group
	for _, card := range []standin.Message{forwarded, second} {
		d.wantToast(d.chat.Click(standin.Owner, card, yes), "not one of Beckon's cards")
	}
	d.AwaitOpen(2)
}

func TestAFilteredCardIsReplacedByOneWithoutTheAgentsWords(t *testing.T) {
	d := newDesk(t, standin.Direct, feishu.Quirks{Filter: "555-0100"})
	d.Start("ask", "Call 555-0100?")
	id := d.AwaitOpen(1)[0].ID
	d.room.AwaitMessage("refused the card's text", "beckon show "+id)

	_, card := d.ask("Whom shall I call?")
	d.chat.Say(standin.Typed{Text: "555-0100", Quote: &card})
	d.room.AwaitSettled(card, "Delivered")
	if log := d.Daemon.Stderr.String(); strings.Contains(log, "555-0100") {
		t.Errorf("the log quotes the card:\n%s", log)
	}
}

func TestRepliesArriveAsTheyWereTyped(t *testing.T) {
	d := newDesk(t, standin.Group, feishu.Quirks{NoGroupScope: true})
	ask, card := d.ask("Which address?")
	d.chat.Say(standin.Typed{Text: "see https://example.com/a?b=1", Quote: &card, Mention: true})
	d.wantAnswer(ask, "see https://example.com/a?b=1")

	ask, card = d.ask("What is the plan?")
	d.chat.SayRaw(standin.Typed{Quote: &card, Mention: true}, "post",
		`{"title":"","content":[[{"tag":"at","user_id":"@_user_1"},{"tag":"text","text":" first this"}],[{"tag":"code_block","text":"make test"}]]}`)
	d.wantAnswer(ask, "first this\n```\nmake test\n```")
}
