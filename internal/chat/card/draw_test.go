package card_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/card"
	"github.com/beckon/beckon/internal/chat/chattest"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// platform takes 4,000 bytes of text in a message.
type platform struct {
	chat.Platform
	traits chat.Traits
}

func (p platform) Traits() chat.Traits { return p.traits }
func (platform) Fits(v chat.View) bool { return len(chattest.Text(v)) <= 4000 }

func painter() card.Painter { return card.Painter{Platform: platform{}} }

type failer interface{ Fatal(...any) }

func open(t failer, ask question.Ask) notify.Question {
	ask.Key, ask.Agent.Kind, ask.Agent.Session = "k", "codex", "1"
	questions, err := ask.Questions()
	if err != nil {
		t.Fatal(err)
	}
	questions[0].ID, questions[0].Note = "k3f9x2mq00", ask.Note
	return notify.Mask(questions[0])
}

func one(kind question.Kind, p question.Prompt) question.Ask {
	return question.Ask{Kind: kind, Prompts: []question.Prompt{p}, Agent: question.Agent{Dir: "/code/api"}}
}

func drawn(t failer, ask question.Ask) string {
	return chattest.Text(painter().Draw(open(t, ask), chat.Card{}).View)
}

func says(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func words(t *rapid.T, name string, most int) string {
	unit := rapid.SampledFrom([]string{"x", "rm -rf /; ", "数据", "\x1b[2J", "\u202e", "a\n", "b\n\n", "%s"}).Draw(t, name)
	return "·" + strings.Repeat(unit, rapid.IntRange(0, most/len(unit)).Draw(t, name+" length")) + "$"
}

func check(t *testing.T, property func(*rapid.T)) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}

func TestAllowIsOfferedExactlyWhenNothingIsCut(t *testing.T) {
	check(t, func(t *rapid.T) {
		p := question.Prompt{Question: "Run this?", Detail: words(t, "command", 5000), Wider: &question.Option{Label: "Always", Description: words(t, "rule", 3000)}}
		agent := question.Agent{Dir: words(t, "dir", 3000), Title: words(t, "title", 3000)}
		q := open(t, question.Ask{Agent: agent, Kind: question.KindApproval, Prompts: []question.Prompt{p}, Context: words(t, "context", 3000)})
		view := painter().Draw(q, chat.Card{}).View
		text := chattest.Text(view)
		whole := says(text, plain.Exact(p.Detail), plain.ExactLine(agent.Dir), plain.Exact(p.Wider.Description))
		if !(platform{}).Fits(view) || !says(text, "[Deny]") || says(text, "[Allow]") != whole || says(text, "[Always]") != whole || says(text, "beckon show") == whole {
			t.Fatalf("whole is %v for:\n%s", whole, text)
		}
		if strings.ContainsAny(text+view.Summary.En, "\x1b\u202e") || strings.Contains(text, "%!") {
			t.Fatalf("the agent's words did not stay text:\n%q", text)
		}
	})
}

func TestPartsAddUpToTheWholeText(t *testing.T) {
	check(t, func(t *rapid.T) {
		detail := words(t, "start", 6000) + words(t, "end", 6000)
		want := plain.Exact(detail)
		d, ok := painter().DrawInParts(open(t, one(question.KindApproval, question.Prompt{Question: "Run this?", Detail: detail})), chat.Card{})
		if !ok {
			if len(want) < card.MaxParts*1900 { // a part is at least half full
				t.Fatalf("%d bytes were not split", len(want))
			}
			return
		}
		var got strings.Builder
		for i, part := range d.Parts {
			if got.WriteString(part.Blocks[1].Text.En); part.Footer.En == "" && i < len(d.Parts)-1 {
				got.WriteString("\n")
			}
			if !(platform{}).Fits(part) || len(part.Choices) > 0 {
				t.Fatalf("part %d is %q", i+1, chattest.Text(part))
			}
		}
		if got.String() != want || !d.Whole || len(d.Parts) > card.MaxParts || !says(chattest.Text(d.View), "[Allow]", "/code/api") {
			t.Fatalf("%d parts hold %d bytes of %d, before:\n%s", len(d.Parts), got.Len(), len(want), chattest.Text(d.View))
		}
	})
}

func TestWhatIsAllowedIsSpelledOut(t *testing.T) {
	for hidden, spelled := range map[string]string{"\r": "⟨CR⟩", "\u200d": "⟨U+200D⟩", "\u00a0": "⟨U+00A0⟩"} {
		odd := "a" + hidden + "\nb"
		ask := one(question.KindApproval, question.Prompt{
			Question: "Run " + odd + "?", Detail: "echo " + odd, Wider: &question.Option{Label: "Always " + odd, Description: "Rule " + odd},
		})
		ask.Agent.Dir = "/dir" + odd
		if text := drawn(t, ask); !says(text, "Run a"+spelled, "echo a"+spelled, "Always a"+spelled, "Rule a"+spelled, "Directory: /dira"+spelled) {
			t.Errorf("%q is not spelled out everywhere in:\n%s", hidden, text)
		}
	}
}

func TestAnIncompleteCommandHasNoAllow(t *testing.T) {
	if text := drawn(t, one(question.KindApproval, question.Prompt{Question: "Apply the patch?"})); says(text, "[Allow]") || !says(text, "[Deny]", "only the agent's terminal") {
		t.Error(text)
	}
}

func TestAPlanThatOnlyItsTerminalCanApproveSaysOnlyWhatIsTrue(t *testing.T) {
	ask := one(question.KindPlan, question.Prompt{Question: "Go ahead?", Detail: strings.Repeat("A step. ", 1000), Incomplete: true})
	ask.Note = question.Note{Code: "alone", Text: "This Codex runs alone"}
	if text := drawn(t, ask); says(text, "could not get all") || !says(text, "runs alone", "Only the agent's terminal", "Too long to show whole") {
		t.Error(text)
	}
}

func TestACardHasOneIDAndNamesItsKindOnce(t *testing.T) {
	q := open(t, one(question.KindPlan, question.Prompt{Header: "Plan", Question: "Go ahead?", Detail: "# Add a cache"}))
	view := painter().Draw(q, chat.Card{}).View
	if text := chattest.Text(view); view.Title.En != "Plan" || view.Summary.En != "Plan · api · Add a cache" || says(text, q.ID) || !says(text, q.Agent.ID()) {
		t.Errorf("%q:\n%s", view.Summary.En, text)
	}
}

func TestTwoAgentsInOneDirectoryNeverReadTheSame(t *testing.T) {
	var cards []string
	for _, session := range []string{"0199-a-0000", "0199-b-0000"} {
		agent := question.Agent{Kind: "codex", Session: session, Dir: "/code/api", Branch: "main", Machine: "laptop", Place: "work:2.0"}
		cards = append(cards, chattest.Text(chattest.Draw(question.Question{State: question.Open, Question: "Ship?", Agent: agent}, platform{})))
	}
	if cards[0] == cards[1] || !strings.Contains(cards[0], "api · main · laptop · work:2.0") {
		t.Errorf("the cards read %q", cards)
	}
}

func TestALongTurnShowsItsEnd(t *testing.T) {
	text := drawn(t, one(question.KindTurn, question.Finished("I began.\n\n"+strings.Repeat("I worked. ", 1000)+"\n\nDrop 0042?")))
	if says(text, "I began") || strings.Count(text, "Drop 0042?") != 1 || !says(text, "Finished\n", "beckon show", "[Dismiss]", "what to do next") {
		t.Error(text)
	}
}

func TestWithOnlyAFewButtons(t *testing.T) {
	options := func(labels ...string) (all []question.Option) {
		for _, label := range labels {
			all = append(all, question.Option{Label: label})
		}
		return all
	}
	for name, c := range map[string]struct {
		ask     question.Ask
		buttons string
		says    string
	}{
		"two options":  {one("", question.Prompt{Question: "?", Options: options("A", "B")}), "A B Skip", ""},
		"three":        {one("", question.Prompt{Question: "?", Options: options("A", "B", "C")}), "A B C", ""},
		"four":         {one("", question.Prompt{Question: "?", Options: options("A", "B", "C", "D")}), "Skip", "• D\nAnswer it in the web inbox"},
		"several":      {one("", question.Prompt{Question: "?", Options: options("A", "B"), MultiSelect: true}), "Skip", "• B\nAnswer it"},
		"free text":    {one("", question.Prompt{Question: "?"}), "Skip", "Answer it"},
		"wider allows": {one(question.KindApproval, question.Prompt{Question: "?", Detail: "ls", MoreWider: options("C", "D")}), "Allow Deny", ""},
	} {
		p := card.Painter{Platform: platform{traits: chat.Traits{OnlyButtons: 3}}, WebURL: "https://desk.example"}
		view := p.Draw(open(t, c.ask), chat.Card{}).View
		var labels []string
		for _, b := range chattest.Controls(view) {
			labels = append(labels, b.Label.En)
		}
		if text := chattest.Text(view); strings.Join(labels, " ") != c.buttons || view.Multi || view.Link == nil || !says(text, c.says) || says(text, "Reply") {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}
