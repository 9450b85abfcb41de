//go:build agents

package ntfy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/standin/ntfy"
	"github.com/beckon/beckon/question"
)

func TestWhatButtonsCannotAnswerSaysWhereToAnswer(t *testing.T) {
	t.Parallel()
	d := newDesk(t, ntfy.New(t))
	for text, args := range map[string][]string{
		"Which of four?": {"-o", "Red", "-o", "Blue", "-o", "Green", "-o", "Black"},
		"Which ones?":    {"--multi", "-o", "Red", "-o", "Black"},
		"What name?":     nil,
	} {
		if _, card := d.ask(text, args...); len(card.Options) > 0 || !card.Says("beckon answer") || args != nil && !card.Says("Black") {
			t.Errorf("want no option to press, the options as text, and where to answer: %v", card)
		}
	}
}

func TestAnApprovalIsOnlyAnnouncedAndLinksToThePage(t *testing.T) {
	t.Parallel()
	d := newDesk(t, ntfy.New(t), "[web]", `listen = "127.0.0.1:0"`, `url = "https://beckon.example"`)
	for project, kind := range map[string]question.Kind{"api": question.KindApproval, "site": question.KindPlan} {
		q := d.raise(project, kind, question.Prompt{Question: "Go ahead?", Detail: "make deploy"})
		if card := d.room.AwaitMessage(project); card.Live() || card.Says("make deploy") || native(card).Click != "https://beckon.example/#q="+q.ID {
			t.Errorf("want no button, no text and a link: %+v", native(card))
		}
	}
}

func TestOnlyACommandThatANotificationShowsWholeCanBeAllowed(t *testing.T) {
	t.Parallel()
	d := newDesk(t, ntfy.New(t), "announce = []")
	short := d.raise("short", question.KindApproval, question.Prompt{Question: "Run it?", Detail: "make deploy"})
	d.phone.Choose(owner, d.room.AwaitCard("make deploy", "/code/short"), "Allow")
	d.AwaitState(short.ID, question.Answered)

	for project, command := range map[string]string{
		"wide": "echo " + strings.Repeat("x", 600) + "; rm -rf ~",
		"tall": "ls" + strings.Repeat("\n#", 14) + "\nrm -rf ~",
		"huge": strings.Repeat("echo '<&>' 😀\n", 20_000),
	} {
		d.raise(project, question.KindApproval, question.Prompt{Question: "Run it?", Detail: command})
		if card := d.room.AwaitMessage(project); !slices.Equal(card.Options, []string{"Deny"}) {
			t.Errorf("want only Deny: %v", card)
		}
	}
}

// The server decodes RFC 2047 words in a title, and in the JSON of the buttons as a whole.
func TestAnAgentsWordsCannotRewriteAButton(t *testing.T) {
	t.Parallel()
	d := newDesk(t, ntfy.New(t))
	const quote, words = "=?utf-8?q?=22?=", `**b** [x](y) :smile: \n =?utf-8?q?hi?=`
	q := d.raise("api", "", question.Prompt{Header: "=?utf-8?q?hi?=", Question: words, Options: []question.Option{{Label: "=?utf-8?b?Ig==?="}, {Label: "No", Description: quote}}})
	card := d.room.AwaitCard(words, quote)
	if n := native(card); !strings.Contains(n.Title, "utf-8") || !strings.Contains(n.Actions[0].Label, "utf-8") {
		t.Errorf("the server decoded an agent's words: %+v", n)
	}
	d.phone.Choose(owner, card, card.Options[0])
	if got := d.AwaitState(q.ID, question.Answered).Answer.Selected[0]; got != q.Options[0].Label {
		t.Errorf("the agent got %q", got)
	}
}

func TestAMutedCardMakesNoSound(t *testing.T) {
	t.Parallel()
	d := newDesk(t, ntfy.New(t))
	d.Run("mute", "1h")
	if _, card := d.ask("Asleep?", "-o", "Yes"); !card.Silent || !card.Live() {
		t.Errorf("want a silent card with its buttons: %+v", native(card))
	}
}
