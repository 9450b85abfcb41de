package telegram

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

// addressee finds the bot that a command names, as in "/list@beckon_bot".
var addressee = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/\w+)@(\w+)`) })

// readMessage returns what a person sent, unless it is a command to another bot or one of Telegram's own notices.
func readMessage(m *models.Message, username string) (chat.Message, bool) {
	if m.From == nil || m.From.IsBot || m.SenderChat != nil { // a SenderChat hides who wrote
		return chat.Message{}, false
	}
	sent := sentOf(m)
	message := chat.Message{
		Ref: sent.Ref, At: sent.At, User: strconv.FormatInt(m.From.ID, 10), Name: nameOf(m.From),
		Text: cmp.Or(asTyped(m.Text, m.Entities), m.Caption), Omits: contentOf(m), Direct: m.Chat.Type == models.ChatTypePrivate,
	}
	switch quoted := m.ReplyToMessage; {
	case quoted != nil && quoted.ForumTopicCreated == nil: // every message in a topic quotes the topic's start
		message.Quotes = strconv.Itoa(quoted.ID)
	case m.ExternalReply != nil, m.ReplyToStory != nil:
		message.Quotes = "in another chat"
	}
	if m.Text == "" && message.Omits == chat.NoContent {
		if message.Quotes == "" && m.Caption == "" {
			return chat.Message{}, false
		}
		message.Omits = chat.OtherContent // only a person replies, so this is a kind that is not yet known
	}
	if m.Quote != nil && m.Quote.IsManual { // "drop this one" means nothing without the words that were marked
		message.Text += "\n\n" + asQuote(m.Quote.Text)
	}
	if parts := addressee().FindStringSubmatch(message.Text); parts != nil {
		message.Text, message.Mention = parts[1]+message.Text[len(parts[0]):], true
		return message, strings.EqualFold(parts[2], username)
	}
	mention := regexp.MustCompile(`(?i)^\s*@` + regexp.QuoteMeta(username) + `\b\s*|\s*\B@` + regexp.QuoteMeta(username) + `\b`)
	message.Mention = mention.MatchString(message.Text)
	message.Text = mention.ReplaceAllString(message.Text, "")
	return message, true
}

func nameOf(u *models.User) string { return strings.TrimSpace(u.FirstName + " " + u.LastName) }

// contentOf names what a message holds besides text.
func contentOf(m *models.Message) chat.Content {
	switch {
	case m.Photo != nil, m.LivePhoto != nil, m.Sticker != nil, m.Animation != nil:
		return chat.Image
	case m.Voice != nil, m.Audio != nil, m.Video != nil, m.VideoNote != nil:
		return chat.Recording
	case m.Document != nil:
		return chat.File
	case m.Location != nil, m.Venue != nil, m.Contact != nil, m.Poll != nil, m.Checklist != nil, m.Dice != nil, m.Game != nil,
		m.Story != nil, m.PaidMedia != nil, m.Invoice != nil, m.Giveaway != nil, m.RichMessage != nil, m.Widget != nil:
		return chat.OtherContent
	}
	return chat.NoContent
}

// asTyped puts back the marks that Telegram's apps turn into styles. Without
// them __init__.py would arrive as init.py, and struck-out words as meant.
func asTyped(text string, entities []models.MessageEntity) string {
	all := utf16.Encode([]rune(text))
	entities = slices.SortedStableFunc(slices.Values(entities), func(a, b models.MessageEntity) int {
		return cmp.Or(a.Offset-b.Offset, b.Length-a.Length)
	})
	if len(entities) > 0 && entities[0].Type == models.MessageEntityTypePre && entities[0].Length == len(all) {
		return text // there is nothing to set it apart from
	}
	// Entities nest, so those that start within one are its own.
	var span func(from, to int) string
	span = func(from, to int) string {
		var b strings.Builder
		for len(entities) > 0 && entities[0].Offset < to {
			e := entities[0]
			entities = entities[1:]
			start := max(e.Offset, from)
			end := min(max(e.Offset+e.Length, start), to)
			b.WriteString(string(utf16.Decode(all[from:start])))
			b.WriteString(marked(span(start, end), e))
			from = end
		}
		return b.String() + string(utf16.Decode(all[from:to]))
	}
	return span(0, len(all))
}

func marked(text string, e models.MessageEntity) string {
	switch e.Type {
	case models.MessageEntityTypeBold:
		return "**" + text + "**"
	case models.MessageEntityTypeItalic:
		return "__" + text + "__"
	case models.MessageEntityTypeStrikethrough:
		return "~~" + text + "~~"
	case models.MessageEntityTypeSpoiler:
		return "||" + text + "||"
	case models.MessageEntityTypeCode:
		return "`" + text + "`"
	case models.MessageEntityTypePre:
		code := strings.TrimRight(text, "\n")
		return "```" + e.Language + "\n" + code + "\n```" + text[len(code):]
	case models.MessageEntityTypeBlockquote, models.MessageEntityTypeExpandableBlockquote:
		return asQuote(text)
	case models.MessageEntityTypeTextLink:
		return transport.Link(text, e.URL)
	}
	return text
}

func asQuote(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString("> " + line)
	}
	return b.String()
}
