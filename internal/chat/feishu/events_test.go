package feishu

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/chat"
)

func TestReadingAMessage(t *testing.T) {
	bot, ann := mention{"@_user_1", "ou_bot", "Beckon"}, mention{"@_user_10", "ou_ann", "Ann"}
	for _, c := range []struct {
		kind, content, want string
		mentions            []mention
	}{
		{"text", `{"text":" as typed\n"}`, " as typed\n", nil},
		{"text", `{"text":"@_user_1 ask @_user_10 first"}`, "ask @Ann first", []mention{bot, ann}},
		{"text", `{"text":"SQLite @_user_1"}`, "SQLite", []mention{bot}},
		{"text", `{"text":"[a.com/x](http://a.com/x) and [the docs](https://a.com) and f[i](x)"}`, "a.com/x and [the docs](https://a.com) and f[i](x)", nil},
		{"text", `{"text":"([https://w.org/Go_(game)](https://w.org/Go_(game)))，f[i](i)"}`, "(https://w.org/Go_(game))，f[i](i)", nil},
		{"text", ``, "", nil},
		{"post", `{"title":"Plan","content":[[{"tag":"text","text":"see "},{"tag":"a","text":"it","href":"https://a.com"}],[{"tag":"at","user_id":"@_user_10"}]]}`,
			"Plan\nsee [it](https://a.com)\n@Ann", []mention{ann}},
		{"post", `{"content":[[{"tag":"text","text":"drop it","style":["bold","lineThrough"]},{"tag":"emotion","emoji_type":"ThumbsDown"}],[{"tag":"hr"}],[{"tag":"md","text":"**no**"}]]}`,
			"~~drop it~~[ThumbsDown]\n---\n**no**", nil},
		{"post", `{"content":[[{"tag":"a","text":"main.py","href":"http://main.py"}],[{"tag":"code_block","language":"GO","text":"go()\n"}]]}`, "main.py\n```go\ngo()\n```", nil},
		{"post", `{"content":[[{"tag":"code_block","text":"make test"}]]}`, "make test", nil},
		{"post", `{"zh_cn":{"title":"计划","content":[[{"tag":"text","text":"好"}]]}}`, "计划\n好", nil},
		{"file", `{"text":"not typed"}`, "", nil},
	} {
		got := said{kind: c.kind, content: c.content, mentions: c.mentions}.read("ou_bot")
		if mentioned := len(c.mentions) > 0 && c.mentions[len(c.mentions)-1] == bot; got.Text != c.want || got.Mention != mentioned {
			t.Errorf("%s reads %q with mention %v, want %q", c.content, got.Text, got.Mention, c.want)
		}
	}
}

func TestReadingAForm(t *testing.T) {
	for form, want := range map[string]*chat.Click{
		`{"tick_2":true,"tick_0":"true","tick_1":false,"tick_3":1,"tick_4":0,"tick_5":null}`: {Options: []int{0, 2, 3}},
		`{"menu":["7","10"],"words":" why "}`:                                                {Options: []int{7, 10}, Text: " why "},
		`{"menu":"4","words":null}`:                                                          {Options: []int{4}},
		`{"menu":[],"words":""}`:                                                             {},
		`{"menu":["1","Go"]}`:                                                                nil,
		`{"tick_x":true}`:                                                                    nil,
		`{"words":["a"]}`:                                                                    nil,
	} {
		var values map[string]any
		if err := json.Unmarshal([]byte(form), &values); err != nil {
			t.Fatal(err)
		}
		got := new(chat.Click)
		if !readForm(values, got) {
			got = nil
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", form, diff)
		}
	}
}

func TestTheCodeInTheBodyDecides(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		class  chat.Class
		after  time.Duration
	}{
		{429, `{"code":99991400}`, chat.TryAgain, 7 * time.Second},
		{200, `{"code":230099,"msg":"ErrCode: 11310; ErrMsg: card action is lock"}`, chat.TryAgain, 7 * time.Second},
		{400, `{"code":230099,"msg":"ErrCode: 11310; ErrMsg: element exceeds the limit: QUOTED"}`, chat.Rejected, 0},
		{400, `{"code":230028,"msg":"QUOTED"}`, chat.Rejected, 0},
		{200, `{"code":230002}`, chat.Permanent, 0},
		{400, `{"code":1234,"msg":"QUOTED"}`, chat.Permanent, 0},
		{400, `{"code":230049}`, chat.MaybeSent, 0},
		{200, `<html>`, chat.MaybeSent, 0},
		{200, `{}`, chat.MaybeSent, 0},
		{503, `unavailable`, chat.TryAgain, 7 * time.Second},
	} {
		err := verdict(&http.Response{StatusCode: c.status, Header: http.Header{"X-Ogw-Ratelimit-Reset": {"7"}}}, []byte(c.body))
		if f, ok := errors.AsType[*chat.Failure](err); !ok || f.Class != c.class || f.After != c.after || strings.Contains(f.Error(), "QUOTED") {
			t.Errorf("%d %s gives %#v, want class %d after %v", c.status, c.body, err, c.class, c.after)
		}
	}
}

func TestEveryKindOfMessageThatIsNotTextIsNamed(t *testing.T) {
	for want, kinds := range map[chat.Content][]string{
		chat.NoContent: {"text", "system"},
		chat.Image:     {"image", "sticker"},
		chat.Recording: {"audio", "media"},
		chat.File:      {"file", "folder"},
		chat.OtherContent: {
			"interactive", "merge_forward", "share_chat", "share_user", "location", "vote", "todo", "hongbao", "video_chat",
			"calendar", "general_calendar", "share_calendar_event", "not_yet_invented", "post",
		},
	} {
		for _, kind := range kinds {
			if got := (said{kind: kind, content: `{}`}).read(); got.Omits != want {
				t.Errorf("%s: got content %d, want %d", kind, got.Omits, want)
			}
		}
	}
	for tag, want := range map[string]chat.Content{"img": chat.Image, "media": chat.Recording, "not_yet_invented": chat.OtherContent} {
		if got := (said{kind: "post", content: `{"content":[[{"tag":"text","text":"like this"}],[{"tag":"` + tag + `"}]]}`}).read(); got.Omits != want {
			t.Errorf("a post with %s: got content %d, want %d", tag, got.Omits, want)
		}
	}
}
