package chat_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

func words(t *rapid.T, name string, most int) string {
	unit := rapid.SampledFrom([]string{"x", "rm -rf /; ", "数据", "\x1b[2J", "\u202e", "a\n", "%s"}).Draw(t, name)
	return "·" + strings.Repeat(unit, rapid.IntRange(0, most/len(unit)).Draw(t, name+" length")) + "$"
}

func TestAllowIsOfferedExactlyWhenNothingIsCut(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		p := question.Prompt{Question: "Run this?", Detail: words(t, "command", 5000), Wider: &question.Option{Label: "Always", Description: words(t, "rule", 3000)}}
		agent := question.Agent{Kind: "codex", Session: "1", Dir: words(t, "dir", 3000), Title: words(t, "title", 3000)}
		questions, err := question.Ask{Agent: agent, Key: "k", Kind: question.KindApproval, Prompts: []question.Prompt{p}, Context: words(t, "context", 3000)}.Questions()
		if err != nil {
			t.Fatal(err)
		}
		platform := newFake("feishu")
		view := chat.Draw(questions[0], platform)
		shown := message{View: view}
		whole := shown.says(plain.Text(p.Detail), plain.Text(agent.Dir), plain.Text(p.Wider.Description))
		if !platform.Fits(view) || !shown.says("[Deny]") || shown.says("[Allow]") != whole || shown.says("[Always]") != whole || shown.says("beckon show") == whole {
			t.Fatalf("whole is %v for:\n%s", whole, text(view))
		}
		if strings.ContainsAny(text(view)+view.Summary.En, "\x1b\u202e") || strings.Contains(text(view), "%!") {
			t.Fatalf("the agent's words did not stay text:\n%q", text(view))
		}
	})
}

func TestAnIncompleteCommandHasNoAllow(t *testing.T) {
	questions, err := question.Ask{
		Agent: question.Agent{Kind: "codex", Session: "1"}, Key: "k", Kind: question.KindApproval,
		Prompts: []question.Prompt{{Question: "Apply the patch?"}},
	}.Questions()
	if err != nil {
		t.Fatal(err)
	}
	if card := (message{View: chat.Draw(questions[0], newFake("feishu"))}); card.says("[Allow]") || !card.says("[Deny]", "only the agent's terminal") {
		t.Error(card)
	}
}

func TestTwoAgentsInOneDirectoryNeverReadTheSame(t *testing.T) {
	var cards []string
	for _, session := range []string{"0199-a-0000", "0199-b-0000"} {
		q := question.Question{State: question.Open, Question: "Ship?", Agent: question.Agent{Kind: "codex", Session: session, Dir: "/code/api", Branch: "main", Machine: "laptop"}}
		cards = append(cards, text(chat.Draw(q, newFake("feishu"))))
	}
	if cards[0] == cards[1] || !strings.Contains(cards[0], "api · main · laptop") {
		t.Errorf("the cards read %q", cards)
	}
}

func TestActionsReadBack(t *testing.T) {
	for _, a := range []chat.Action{{Question: "k3f9x2mq00", Verb: chat.Untick, Option: 99, Queue: true}, {Question: "a_b", Verb: chat.Skip}} {
		if got := chat.ParseAction(a.String()); got != a {
			t.Errorf("%q reads back as %+v", a, got)
		}
	}
	broken := []string{"", "choose", "choose_x_n_k3", "choose_01_n_k3", "choose_1_z_k3"}
	if i := slices.IndexFunc(broken, func(s string) bool { return chat.ParseAction(s) != chat.Action{} }); i >= 0 {
		t.Errorf("%q reads as an action", broken[i])
	}
}
