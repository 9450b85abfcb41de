package slack

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/slack-go/slack"

	"github.com/beckon/beckon/internal/chat"
)

func TestTextComesBackAsItWasTyped(t *testing.T) {
	for sent, want := range map[string]string{
		"a &lt; b &amp;&amp; c &gt; d":                            "a < b && c > d",
		"&amp;lt; &copy;":                                         "&lt; &copy;",
		"<https://example.com/?a=1&amp;b=2>":                      "https://example.com/?a=1&b=2",
		"use <http://main.py|main.py>":                            "use main.py",
		"<mailto:me@example.com|me@example.com>":                  "me@example.com",
		"<https://example.com/spec|the spec> says":                "the spec (https://example.com/spec) says",
		"same as <https://example.org/pull/412|412>":              "same as 412 (https://example.org/pull/412)",
		"<https://evil.org/?good.org|good.org>":                   "good.org (https://evil.org/?good.org)",
		"<tel:5550100|555-0100>":                                  "555-0100",
		"by <!date^1392734382^{date}|Feb 18>, <!subteam^S1|@ops>": "by Feb 18, @ops",
		"&gt; drop it\n~yes~ *no* `x` :smile:":                    "> drop it\n~yes~ *no* `x` :smile:",
		"ask <@U2> in <#C1|ops>, not <!here|@here>.":              "ask @U2 in #ops, not @here.",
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
		`{"subtype":"me_message"}`:                              {Ref: chat.Ref{Chat: "C1", ID: "2.000100"}, User: "U1", At: at, Text: "hi"},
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
		{&chat.Failure{Class: chat.TryAgain, Err: errors.New("no connection")}, chat.TryAgain, 0},
		{&net.OpError{Op: "read", Err: errors.New("reset")}, chat.MaybeSent, 0},
		{slack.StatusCodeError{Code: 407}, chat.TryAgain, 0},
		{slack.SlackErrorResponse{Err: "internal_error"}, chat.ServerDown, 0},
		{slack.SlackErrorResponse{Err: "invalid_blocks"}, chat.Rejected, 0},
		{slack.SlackErrorResponse{Err: "message_not_found"}, chat.Permanent, 0},
	} {
		if f := failure(c.err); f.Class != c.class || f.After != c.after {
			t.Errorf("%v: class %d after %v, want %d after %v", c.err, f.Class, f.After, c.class, c.after)
		}
	}
}

func TestEveryPartThatIsNotTextIsNamed(t *testing.T) {
	for event, want := range map[string]chat.Content{
		`{"subtype":"file_share","files":[{"mimetype":"image/png"}]}`:                               chat.Image,
		`{"subtype":"file_share","files":[{"mimetype":"audio/webm"}]}`:                              chat.Recording,
		`{"type":"app_mention","files":[{"mimetype":"video/mp4"}]}`:                                 chat.Recording,
		`{"files":[{"mimetype":"text/plain","mode":"snippet"}]}`:                                    chat.File,
		`{"subtype":"file_share"}`:                                                                  chat.File,
		`{"attachments":[{"from_url":"https://team.slack.com/archives/C1/p1","text":"forwarded"}]}`: chat.OtherContent,
		`{"attachments":[{"blocks":[{"type":"table"}]}]}`:                                           chat.OtherContent,
		`{"blocks":[{"type":"rich_text"},{"type":"table"}]}`:                                        chat.OtherContent,
		`{"blocks":[{"type":"not_yet_invented"}]}`:                                                  chat.OtherContent,
		`{"blocks":[{"type":"rich_text","elements":[{"type":"rich_text_list","elements":[]}]}]}`:    chat.NoContent,
		`{"attachments":[{"original_url":"https://a.org/?a&b"}]}`:                                   chat.NoContent,
	} {
		m := slack.Msg{Type: "message", User: "U1", Text: "see <https://a.org/?a&amp;b>"}
		if err := json.Unmarshal([]byte(event), &m); err != nil {
			t.Fatal(err)
		}
		if got, ok := readMessage(m, "UBOT"); !ok || got.Omits != want {
			t.Errorf("%s: got %+v, %v; want content %d", event, got, ok, want)
		}
	}
}

func TestOnlyAPersonsChangeOfWordsIsAnEdit(t *testing.T) {
	for changed, want := range map[string]bool{
		`"user":"U1","text":"no","edited":{}`:   true,
		`"user":"U1","text":"yes","edited":{}`:  false, // a preview was added
		`"user":"UBOT","text":"no","edited":{}`: false, // a repaint
	} {
		var m slack.Message
		event := `{"subtype":"message_changed","channel":"D1","ts":"3.0","previous_message":{"text":"yes"},"message":{"type":"message","ts":"2.0","thread_ts":"1.0",` + changed + `}}`
		if err := json.Unmarshal([]byte(event), &m); err != nil {
			t.Fatal(err)
		}
		if got, ok := readEdit(m, "UBOT"); ok != want || ok && (!got.Edited || got.Ref != chat.Ref{Chat: "D1", ID: "1.0/3.0"}) {
			t.Errorf("%s: got %+v, %v", changed, got, ok)
		}
	}
}

func TestAReplyIsASuccessOnlyIfItSaysSo(t *testing.T) {
	for body, want := range map[string]bool{`{"ok":true}`: true, `{}`: false, `{"ok":false}`: false, `null`: false, ``: false, `<p>Sign in`: false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
		p := New(Options{APIURL: server.URL})
		if err := p.Repaint(t.Context(), chat.Ref{Chat: "C1", ID: "1.0"}, chat.View{}); (err == nil) != want {
			t.Errorf("a repaint that got %q ended with %v", body, err)
		}
		if sent, err := p.Send(t.Context(), chat.Outgoing{To: "C1"}); err == nil {
			t.Errorf("a send that got %q gave %+v", body, sent)
		}
		server.Close()
	}
}
