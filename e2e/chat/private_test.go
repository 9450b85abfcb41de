package chat_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/question"
)

// tokenBody gets its prefix at run time, or scanners would flag this file.
const tokenBody = "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"

func TestSecretsStayHome(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		s.room.ForgiveRates()
		edit := asking(question.Prompt{Header: "Edit", Question: "Make this edit?", Detail: "--- /code/api/.env\n+++ /code/api/.env\n@@ -1,3 +1,3 @@\n" +
			" DB_PASSWORD=correct-horse\n-DEBUG=true\n+DEBUG=false\n PAYMENTS=battery staple\n"})
		edit.Kind = question.KindApproval
		editor, runner := s.ask(edit), s.ask(approval("GH_TOKEN=gh"+"p_"+tokenBody+" gh pr list"))
		s.raise(approval("PASSWORD=shutdownnow; $PASSWORD"))
		diff, command, risky := s.room.AwaitCard("+DEBUG=false"), s.room.AwaitCard("gh pr list"), s.room.AwaitCard("$PASSWORD")
		s.Chat.Command(owner, standin.Direct, "list")
		s.room.AwaitCard("3 questions are waiting")
		for _, secret := range []string{"correct-horse", "battery", tokenBody[:12], "shutdownnow"} {
			s.said(0, secret)
		}
		if !slices.Equal(risky.Options, []string{"Deny"}) {
			t.Errorf("a command that runs what is hidden offers %q", risky.Options)
		}
		s.Choose(owner, diff, "Allow")
		s.Choose(owner, command, "Allow")
		editor.got(chose("Allow"))
		runner.got(chose("Allow"))
	})
}

func TestASavedRouteTakesAQuestionOutOfChat(t *testing.T) {
	inEachChat(t, func(t *testing.T, s scene) {
		s.start(standin.Settings{})
		s.raise(approval("make deploy"))
		card := s.room.AwaitCard("make deploy")
		requests := len(s.room.Requests())

		s.Configure("[[route]]\ndir = '/code/api'\nto = []\n" + standin.Config(s.Chat, standin.Settings{}))
		s.room.AwaitSettled(card, "no longer shows this")
		s.raise(approval("make clean"))
		s.Chat.Command(owner, standin.Direct, "status")
		s.room.AwaitMessage("2 are waiting that this chat is not shown")
		s.said(0, "make ")
		for _, path := range s.room.Requests()[requests:] {
			if strings.HasSuffix(path, "/getMe") || strings.Contains(path, "connections.open") || strings.Contains(path, "/ws/") {
				t.Errorf("it connected again: %s", path)
			}
		}
	})
}

func TestForgettingErasesTheCardsAndEveryFile(t *testing.T) {
	t.Parallel()
	scenes := allChats(t)
	agent := scenes[0].ask(asking(prompt("Is regrettable right?")))
	var cards []standin.Message
	for _, s := range scenes {
		cards = append(cards, s.room.AwaitCard("regrettable"))
	}
	scenes[0].Say(standin.Typed{Quote: &cards[0], Text: "Quite regrettable"})
	id := agent.wait()[0].ID
	for i, s := range scenes {
		s.room.AwaitSettled(cards[i], saysDelivered)
	}

	scenes[0].Run("forget", id)
	for i, s := range scenes {
		s.room.AwaitSettled(cards[i], "Erased")
		s.said(0, "regrettable")
	}
	err := filepath.WalkDir(scenes[0].BeckonHome, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if strings.Contains(string(data), "regrettable") {
			return fmt.Errorf("%s still holds the text", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
