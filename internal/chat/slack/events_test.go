package slack

import (
	"encoding/json"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/slack-go/slack"

	"github.com/beckon/beckon/internal/chat"
)

func TestTextComesBackAsItWasTyped(t *testing.T) {
	for sent, want := range map[string]string{
		"a &lt; b &amp;&amp; c &gt; d":               "a < b && c > d",
		"&amp;lt; &copy;":                            "&lt; &copy;",
		"<https://example.com/?a=1&amp;b=2>":         "https://example.com/?a=1&b=2",
		"use <http://main.py|main.py>":               "use main.py",
		"<mailto:me@example.com|me@example.com>":     "me@example.com",
		"<https://example.com/spec|the spec> says":   "the spec (https://example.com/spec) says",
		"ask <@U2> in <#C1|ops>, not <!here|@here>.": "ask @U2 in #ops, not @here.",
	} {
		if got := asTyped(sent); got != want {
			t.Errorf("%q: got %q, want %q", sent, got, want)
		}
	}
}

func TestReadMessage(t *testing.T) {
	at := time.UnixMicro(2_000_100)
	for event, want := range map[string]chat.Message{
		`{"channel":"D1","text":" as is "}`:                     {Ref: chat.Ref{Chat: "D1", ID: "2.000100"}, User: "U1", At: at, Text: " as is ", Direct: true},
		`{"type":"app_mention","text":"<@UBOT> 2"}`:             {Ref: chat.Ref{Chat: "C1", ID: "2.000100"}, User: "U1", At: at, Text: "2", Mention: true},
		`{"thread_ts":"2.000100"}`:                              {Ref: chat.Ref{Chat: "C1", ID: "2.000100"}, User: "U1", At: at, Text: "hi"},
		`{"thread_ts":"1.000000","subtype":"thread_broadcast"}`: {Ref: chat.Ref{Chat: "C1", ID: "1.000000/2.000100"}, User: "U1", At: at, Text: "hi", Quotes: "1.000000"},
		`{"subtype":"message_changed"}`:                         {},
		`{"subtype":"channel_join"}`:                            {},
		`{"bot_id":"B1"}`:                                       {},
		`{"user":"UBOT"}`:                                       {},
		`{"type":"reaction_added"}`:                             {},
	} {
		m := slack.Msg{Type: "message", Channel: "C1", User: "U1", Timestamp: "2.000100", Text: "hi"}
		if err := json.Unmarshal([]byte(event), &m); err != nil {
			t.Fatal(err)
		}
		if got, ok := readMessage(m, "UBOT"); ok != (want != chat.Message{}) || !cmp.Equal(got, want) {
			t.Errorf("%s: %v (-want +got):\n%s", event, ok, cmp.Diff(want, got))
		}
	}
}

func TestAnUnreadableFormIsNoAnswer(t *testing.T) {
	var callback slack.InteractionCallback
	err := json.Unmarshal([]byte(`{"type":"block_actions","actions":[{"type":"button","block_id":"b","action_id":"submit_0_n_k3"}],
		"state":{"values":{"a":{"options":{"type":"checkboxes","selected_options":[{"value":"1"},{"value":"two"}]}}}}}`), &callback)
	if click, ok := readClick(&callback); err != nil || !ok || click.Action != (chat.Action{}) {
		t.Errorf("got %+v, %v, %v; want a click with no action", click, ok, err)
	}
}

func TestFailuresAreClassed(t *testing.T) {
	for _, c := range []struct {
		err   error
		class chat.Class
		after time.Duration
	}{
		{&slack.RateLimitedError{RetryAfter: 7 * time.Second}, chat.TryAgain, 7 * time.Second},
		{&net.OpError{Op: "dial", Err: errors.New("refused")}, chat.TryAgain, 0},
		{&net.OpError{Op: "read", Err: errors.New("reset")}, chat.MaybeSent, 0},
		{slack.StatusCodeError{Code: 500}, chat.MaybeSent, 0},
		{slack.SlackErrorResponse{Err: "internal_error"}, chat.MaybeSent, 0},
		{slack.SlackErrorResponse{Err: "invalid_blocks"}, chat.Rejected, 0},
		{slack.SlackErrorResponse{Err: "message_not_found"}, chat.Permanent, 0},
	} {
		if f := failure(c.err); f.Class != c.class || f.After != c.after {
			t.Errorf("%v: class %d after %v, want %d after %v", c.err, f.Class, f.After, c.class, c.after)
		}
	}
}
