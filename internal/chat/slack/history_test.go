package slack

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

type hearing struct {
	chat.Receiver
	texts []string
}

func (h *hearing) Message(_ context.Context, m chat.Message) error {
	h.texts = append(h.texts, m.Text)
	return nil
}

func TestWhatWasWrittenJustBeforeACardIsNoMissedReply(t *testing.T) {
	said := func(user, ts, text string) string {
		return fmt.Sprintf(`{"type":"message","user":%q,"ts":%q,"text":%q}`, user, ts, text)
	}
	code, card := said("U1", "101.000000", "code"), said("UBOT", "102.000000", "card")
	for history, want := range map[string][]string{
		code: nil, // the card has yet to arrive
		said("U1", "102.500000", "quick") + "," + card + "," + code: {"quick"},
		said("U1", "900.000000", "late"):                            {"late"}, // the card is older than the history that is read
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"ok":true,"messages":[%s]}`, history) }))
		receiver := new(hearing)
		l := &listener{Platform: New(Options{APIURL: server.URL}), receiver: receiver, me: "UBOT", pastes: transport.Pastes{Receiver: receiver, Limit: pasteLimit}}
		if err := l.readMissed(t.Context(), chat.OpenChat{Chat: "D1", Since: time.Unix(100, 0)}); err != nil || !slices.Equal(receiver.texts, want) {
			t.Errorf("%s: heard %q, %v; want %q", history, receiver.texts, err, want)
		}
		server.Close()
	}
}
