package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/go-telegram/bot/models"
	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/chat"
)

func TestReadMessage(t *testing.T) {
	type read struct {
		Text, Quotes string
		Mention, OK  bool
	}
	for update, want := range map[string]read{
		`{"text":" as is "}`:                                             {Text: " as is ", OK: true},
		`{"text":"@My_Bot 2"}`:                                           {Text: "2", Mention: true, OK: true},
		`{"text":"SQLite @my_bot"}`:                                      {Text: "SQLite", Mention: true, OK: true},
		`{"text":"ask @my_bot2 or me@my_bot"}`:                           {Text: "ask @my_bot2 or me@my_bot", OK: true},
		`{"text":"/deny@my_bot too risky"}`:                              {Text: "/deny too risky", Mention: true, OK: true},
		`{"text":"/list@other_bot"}`:                                     {},
		`{"reply_to_message":{"message_id":5}}`:                          {Text: "hi", Quotes: "5", OK: true},
		`{"external_reply":{"origin":{"type":"hidden_user"}}}`:           {Text: "hi", Quotes: "in another chat", OK: true},
		`{"reply_to_message":{"message_id":5,"forum_topic_created":{}}}`: {Text: "hi", OK: true},
		`{"sender_chat":{"id":-1}}`:                                      {},
		`{"from":{"id":2,"is_bot":true}}`:                                {},
	} {
		m := models.Message{From: &models.User{ID: 1}, Text: "hi"}
		if err := json.Unmarshal([]byte(update), &m); err != nil {
			t.Fatal(err)
		}
		var got read
		if message, ok := readMessage(&m, "my_bot"); ok {
			got = read{message.Text, message.Quotes, message.Mention, true}
		}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", update, got, want)
		}
	}
}

func serving(t *testing.T, handler http.HandlerFunc) *Platform {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	p, err := New(Options{Token: "1:hunter2", APIURL: server.URL, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

var errDiskFull = errors.New("disk full")

// storing is a receiver that cannot store a message that says "fail".
type storing struct{ chat.Receiver }

func (storing) Connected() {}

func (storing) Message(_ context.Context, m chat.Message) error {
	if m.Text == "fail" {
		return errDiskFull
	}
	return nil
}

func TestAnUpdateIsConfirmedOnlyOnceStored(t *testing.T) {
	batches := []string{
		`{"update_id":900,"message":{"from":{"id":7},"text":"stored"}},{"update_id":901,"message":"of an unknown shape"}`,
		``,
		`{"update_id":5,"message":{"from":{"id":7},"text":"fail"}}`, // ids have started again
	}
	var offsets []string
	p := serving(t, func(w http.ResponseWriter, r *http.Request) {
		result := `{"id":1,"username":"my_bot"}`
		if path.Base(r.URL.Path) == "getUpdates" {
			result = "[" + batches[len(offsets)] + "]"
			offsets = append(offsets, r.FormValue("offset"))
		}
		fmt.Fprintf(w, `{"ok":true,"result":%s}`, result)
	})
	if err := p.Listen(t.Context(), storing{}); !errors.Is(err, errDiskFull) {
		t.Errorf("Listen returned %v, want the receiver's error", err)
	}
	if diff := cmp.Diff([]string{"0", "902", "0"}, offsets); diff != "" {
		t.Errorf("offsets (-want +got):\n%s", diff)
	}
}

func TestFailuresAreClassedAndHideTheToken(t *testing.T) {
	const success chat.Class = -1
	for _, c := range []struct {
		status int
		reply  string
		class  chat.Class
		after  time.Duration
	}{
		{400, `"description":"Bad Request: message is not modified"`, success, 0},
		{429, `"parameters":{"retry_after":7}`, chat.TryAgain, 7 * time.Second},
		{400, `"description":"Bad Request: message to edit not found"`, chat.Permanent, 0},
		{400, `"parameters":{"migrate_to_chat_id":-1002}`, chat.Permanent, 0},
		{403, `"description":"Forbidden: bot was blocked by the user"`, chat.Permanent, 0},
		{400, `"description":"Bad Request: reply markup is too long"`, chat.Rejected, 0},
		{502, `<p>a proxy could not reach /bot1:hunter2/ or /bot1%3Ahunter2/`, chat.MaybeSent, 0},
		{503, `<p>unavailable`, chat.TryAgain, 0},
	} {
		p := serving(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprintf(w, `{"ok":false,"error_code":%d,%s}`, c.status, c.reply)
		})
		err := p.Repaint(t.Context(), chat.Ref{Chat: "7", ID: "5"}, chat.View{Summary: chat.Text{En: "hi"}})
		got, failed := errors.AsType[*chat.Failure](err)
		if !failed {
			got = &chat.Failure{Class: success}
		}
		if got.Class != c.class || got.After != c.after || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s: %v, of class %d after %v; want %d after %v, and no token", c.reply, err, got.Class, got.After, c.class, c.after)
		}
	}
}
