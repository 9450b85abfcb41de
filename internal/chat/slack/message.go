package slack

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/slack-go/slack"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

// readMessage returns what a person wrote. Edits, joins and bots' messages are not that.
func readMessage(m slack.Msg, me string) (chat.Message, bool) {
	if m.Type != "message" && m.Type != "app_mention" || m.User == "" || m.User == me || m.BotID != "" ||
		!slices.Contains([]string{"", slack.MsgSubTypeThreadBroadcast, slack.MsgSubTypeFileShare, slack.MsgSubTypeMeMessage}, m.SubType) {
		return chat.Message{}, false
	}
	sent, mention := sentOf(m.Channel, m.Timestamp), "<@"+me+">"
	message := chat.Message{Ref: sent.Ref, At: sent.At, User: m.User, Omits: contentOf(m), Direct: direct(m.Channel)}
	if m.ThreadTimestamp != "" && m.ThreadTimestamp != m.Timestamp {
		message.Quotes, message.Ref.ID = m.ThreadTimestamp, m.ThreadTimestamp+threadSeparator+m.Timestamp
	}
	if before, after, found := strings.Cut(m.Text, mention); found {
		m.Text, message.Mention = strings.TrimSpace(before+strings.TrimPrefix(after, " ")), true
	}
	message.Text = asTyped(m.Text)
	return message, true
}

// readEdit returns a person's change to the words of a message. A link's preview also comes as a change.
func readEdit(m slack.Message, me string) (chat.Message, bool) {
	if m.SubType != slack.MsgSubTypeMessageChanged || m.SubMessage == nil || m.SubMessage.Edited == nil ||
		m.PreviousMessage == nil || m.PreviousMessage.Text == m.SubMessage.Text {
		return chat.Message{}, false
	}
	edited := *m.SubMessage
	if edited.ThreadTimestamp == edited.Timestamp {
		edited.ThreadTimestamp = ""
	}
	edited.Channel, edited.Timestamp = m.Channel, m.Timestamp
	message, ok := readMessage(edited, me)
	message.Edited = true
	return message, ok
}

// contentOf names what a message holds besides text.
func contentOf(m slack.Msg) chat.Content {
	if len(m.Files) > 0 {
		switch kind, _, _ := strings.Cut(m.Files[0].Mimetype, "/"); kind {
		case "image":
			return chat.Image
		case "audio", "video":
			return chat.Recording
		}
		return chat.File
	}
	if m.SubType == slack.MsgSubTypeFileShare {
		return chat.File
	}
	for _, a := range m.Attachments { // a forwarded message or a table, unless it only previews a link in the text
		if address := cmp.Or(a.OriginalURL, a.FromURL); address == "" || !strings.Contains(unescape(m.Text), unescape(address)) {
			return chat.OtherContent
		}
	}
	if slices.ContainsFunc(m.Blocks.BlockSet, func(b slack.Block) bool { return b.BlockType() != slack.MBTRichText }) {
		return chat.OtherContent
	}
	return chat.NoContent
}

func unescape(text string) string { return entities().Replace(text) }

var entities = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">") })

var encoded = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[^<>]+>|&(?:amp|lt|gt);`) })

// asTyped undoes what Slack does to a person's text: entities, and brackets around
// links and names. Styles need nothing, since the text has their marks.
func asTyped(text string) string {
	return encoded().ReplaceAllStringFunc(text, func(s string) string {
		if s[0] == '&' {
			return unescape(s)
		}
		target, label, _ := strings.Cut(unescape(s[1:len(s)-1]), "|")
		switch {
		case strings.HasPrefix(target, "#"):
			return "#" + cmp.Or(label, target[1:])
		case strings.HasPrefix(target, "!date^"):
			return label
		case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "!"):
			return "@" + strings.TrimPrefix(cmp.Or(label, target[1:]), "@")
		}
		return transport.Link(label, target)
	})
}
