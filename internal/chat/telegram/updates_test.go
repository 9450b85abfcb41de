package telegram

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/chat"
)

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
func (storing) CaughtUp()  {}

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
		{502, `<p>a proxy could not reach /bot1:hunter2/ or /bot1%3Ahunter2/`, chat.ServerDown, 0},
		{400, `"description":"Bad Request: ENTITIES_TOO_LONG"`, chat.Rejected, 0},
		{400, `"description":"Bad Request: BUTTON_DATA_INVALID"`, chat.Rejected, 0},
		{400, `"description":"Bad Request: TOPIC_CLOSED"`, chat.TryAgain, closedTopicWait},
		{400, `"description":"Bad Request: CHAT_RESTRICTED"`, chat.Permanent, unknownRefusalWait},
		{200, `<p>message is not modified, says a proxy at /bot1%3Ahunter2/`, chat.MaybeSent, 0},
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

// catching notes how many messages it had when it was told that the backlog was read.
type catching struct {
	chat.Receiver
	heard, heardAtCatchUp int
	stop                  context.CancelFunc
}

func (*catching) Connected() {}

func (c *catching) Message(context.Context, chat.Message) error {
	c.heard++
	return nil
}

func (c *catching) CaughtUp() {
	c.heardAtCatchUp = c.heard
	c.stop()
}

func TestItHasCaughtUpOnlyAfterTheLastBatch(t *testing.T) {
	const backlog = fullBatch + 5
	p := serving(t, func(w http.ResponseWriter, r *http.Request) {
		result := `{"id":1,"username":"my_bot"}`
		if path.Base(r.URL.Path) == "getUpdates" {
			var updates []string
			offset, _ := strconv.Atoi(r.FormValue("offset"))
			for id := max(offset, 1); id <= backlog && len(updates) < fullBatch; id++ {
				updates = append(updates, fmt.Sprintf(`{"update_id":%d,"message":{"message_id":%[1]d,"from":{"id":7},"text":"hi"}}`, id))
			}
			result = "[" + strings.Join(updates, ",") + "]"
		}
		fmt.Fprintf(w, `{"ok":true,"result":%s}`, result)
	})
	ctx, stop := context.WithCancel(t.Context())
	receiver := &catching{stop: stop}
	if err := p.Listen(ctx, receiver); receiver.heardAtCatchUp != backlog {
		t.Errorf("caught up after %d of %d messages, and ended with %v", receiver.heardAtCatchUp, backlog, err)
	}
}

func TestASilentMessageAsksForNoSound(t *testing.T) {
	var asked []string
	p := serving(t, func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.FormValue("disable_notification"))
		fmt.Fprint(w, `{"ok":true,"result":{"message_id":5,"chat":{"id":7}}}`)
	})
	for _, silent := range []bool{true, false} {
		if _, err := p.Send(t.Context(), chat.Outgoing{To: "7", Silent: silent, View: chat.View{Summary: chat.Text{En: "hi"}}}); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff([]string{"true", ""}, asked); diff != "" {
		t.Errorf("disable_notification (-want +got):\n%s", diff)
	}
}
