package telegram

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/go-telegram/bot/models"

	"github.com/beckon/beckon/internal/chat"
)

func TestReadMessage(t *testing.T) {
	type read struct {
		Text, Quotes string
		Mention, OK  bool
	}
	for update, want := range map[string]read{
		`{"text":" as is "}`:                                                               {Text: " as is ", OK: true},
		`{"text":"@My_Bot 2"}`:                                                             {Text: "2", Mention: true, OK: true},
		`{"text":"SQLite @my_bot"}`:                                                        {Text: "SQLite", Mention: true, OK: true},
		`{"text":"ask @my_bot2 or me@my_bot"}`:                                             {Text: "ask @my_bot2 or me@my_bot", OK: true},
		`{"text":"/deny@my_bot too risky"}`:                                                {Text: "/deny too risky", Mention: true, OK: true},
		`{"text":"/list@other_bot"}`:                                                       {},
		`{"reply_to_message":{"message_id":5}}`:                                            {Text: "hi", Quotes: "5", OK: true},
		`{"external_reply":{"origin":{"type":"hidden_user"}}}`:                             {Text: "hi", Quotes: "in another chat", OK: true},
		`{"reply_to_message":{"message_id":5,"forum_topic_created":{}}}`:                   {Text: "hi", OK: true},
		`{"reply_to_message":{"message_id":5},"quote":{"text":"step 3","is_manual":true}}`: {Text: "hi\n\n> step 3", Quotes: "5", OK: true},
		`{"reply_to_story":{"id":3}}`:                                                      {Text: "hi", Quotes: "in another chat", OK: true},
		`{"text":"","caption":"@my_bot this","photo":[{}]}`:                                {Text: "this", Mention: true, OK: true},
		`{"text":"","new_chat_title":"Team"}`:                                              {},
		`{"text":"","forum_topic_closed":{},"reply_to_message":{"message_id":5,"forum_topic_created":{}}}`: {},
		`{"sender_chat":{"id":-1}}`:       {},
		`{"from":{"id":2,"is_bot":true}}`: {},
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

func TestEveryKindOfMessageThatIsNotTextIsNamed(t *testing.T) {
	for want, fields := range map[chat.Content][]string{
		chat.Image:     {`"photo":[{}]`, `"live_photo":{}`, `"sticker":{}`, `"animation":{},"document":{}`},
		chat.Recording: {`"voice":{}`, `"audio":{}`, `"video":{}`, `"video_note":{}`},
		chat.File:      {`"document":{}`},
		chat.OtherContent: {
			`"location":{}`, `"venue":{}`, `"contact":{}`, `"poll":{}`, `"checklist":{}`, `"dice":{}`, `"game":{}`, `"story":{}`,
			`"paid_media":{}`, `"invoice":{}`, `"giveaway":{}`, `"rich_message":{}`, `"widget":{}`,
			`"not_yet_invented":{},"reply_to_message":{"message_id":5}`, `"photo":"of a newer shape"`,
		},
	} {
		for _, field := range fields {
			for _, caption := range []string{"", "use this"} {
				raw := fmt.Sprintf(`{"update_id":1,"message":{"from":{"id":7,"first_name":"Ann","last_name":"Lee"},"caption":%q,%s}}`, caption, field)
				updates, err := readUpdates([]json.RawMessage{json.RawMessage(raw)})
				if err != nil {
					t.Fatal(err)
				}
				if got, ok := readMessage(updates[0].Message, "my_bot"); !ok || got.Omits != want || got.Name != "Ann Lee" {
					t.Errorf("%s: got %+v, %v; want content %d from Ann Lee", raw, got, ok, want)
				}
			}
		}
	}
}

func TestEveryKindOfEntityReadsAsItWasTyped(t *testing.T) {
	const text = "😀 init.py" // the emoji counts as two
	for kind, want := range map[models.MessageEntityType]string{
		"bold": "😀 **init**.py", "italic": "😀 __init__.py", "strikethrough": "😀 ~~init~~.py", "spoiler": "😀 ||init||.py",
		"code": "😀 `init`.py", "pre": "😀 ```\ninit\n```.py", "text_link": "😀 init (https://example.org/412).py",
		"blockquote": "😀 > init.py", "expandable_blockquote": "😀 > init.py",
		"underline": text, "mention": text, "text_mention": text, "hashtag": text, "cashtag": text, "bot_command": text, "url": text,
		"email": text, "phone_number": text, "bank_card_number": text, "ton_address": text, "custom_emoji": text, "date_time": text,
	} {
		if got := asTyped(text, []models.MessageEntity{{Type: kind, Offset: 3, Length: 4, URL: "https://example.org/412"}}); got != want {
			t.Errorf("%s: got %q, want %q", kind, got, want)
		}
	}
}

func TestEntitiesNest(t *testing.T) {
	type entities = []models.MessageEntity
	for _, c := range []struct {
		text     string
		entities entities
		want     string
	}{
		{"a b\nc\nno", entities{{Type: "strikethrough", Offset: 2, Length: 1}, {Type: "blockquote", Length: 6}}, "> a ~~b~~\n> c\nno"},
		{"drop it", entities{{Type: "text_link", Length: 4, URL: "https://a.org"}, {Type: "strikethrough", Length: 7}}, "~~drop (https://a.org) it~~"},
		{"run\nmake\nthen", entities{{Type: "pre", Offset: 4, Length: 5, Language: "sh"}}, "run\n```sh\nmake\n```\nthen"},
		{"make test", entities{{Type: "pre", Length: 9}}, "make test"},
		{"abc", entities{{Type: "code", Offset: 1, Length: 99}, {Type: "bold", Offset: 50, Length: 1}}, "a`bc`"},
	} {
		if got := asTyped(c.text, c.entities); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}
