package telegram

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/beckon/beckon/internal/chat"
)

// listener hands one connection's updates to a receiver.
type listener struct {
	*Platform
	receiver chat.Receiver
	me       *models.User
	toasts   sync.WaitGroup
}

// handle acts on an update and returns its id. Unless it fails, the update may be confirmed.
func (l *listener) handle(ctx context.Context, raw json.RawMessage) (int64, error) {
	var head struct {
		ID int64 `json:"update_id"`
	}
	if err := json.Unmarshal(raw, &head); err != nil {
		return 0, fmt.Errorf("reading an update's id: %w", err)
	}
	var update models.Update
	var err error
	switch {
	case json.Unmarshal(raw, &update) != nil: // a newer kind of message must not hold up those behind it
		l.Log.Warn("passing over a Telegram update that cannot be read", "update", head.ID)
	case update.CallbackQuery != nil:
		l.click(ctx, update.CallbackQuery)
		err = ctx.Err() // which may have cut it short
	case update.Message != nil:
		err = l.message(ctx, update.Message)
	}
	return head.ID, err
}

func (l *listener) click(ctx context.Context, query *models.CallbackQuery) {
	click := chat.Click{ID: query.ID, User: strconv.FormatInt(query.From.ID, 10), Action: chat.ParseAction(query.Data)}
	if m := query.Message.Message; m != nil {
		click.Card = refOf(m.Chat, m.ID)
	} else if old := query.Message.InaccessibleMessage; old != nil {
		click.Card = refOf(old.Chat, old.MessageID)
	}
	outcome := l.receiver.Click(ctx, click)
	l.toasts.Go(func() {
		_, err := l.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{
			CallbackQueryID: query.ID, Text: outcome.Toast.In(l.Language), ShowAlert: outcome.Refused,
		})
		if err != nil { // as for any click made while Beckon was away; it counts all the same
			l.Log.Debug("no toast for a Telegram click", "error", l.failure(err))
		}
	})
}

func (l *listener) message(ctx context.Context, m *models.Message) error {
	message, ok := readMessage(m, l.me.Username)
	if !ok {
		return nil
	}
	if quoted := m.ReplyToMessage; quoted != nil && quoted.From != nil && quoted.From.ID == l.me.ID {
		message.Mention = true
		if id := questionOf(quoted); id != "" {
			if err := l.receiver.Sighted(ctx, sentOf(quoted), id); err != nil {
				return err
			}
		}
	}
	return l.receiver.Message(ctx, message)
}

// addressee finds the bot that a command names, as in "/list@beckon_bot".
var addressee = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/\w+)@(\w+)`) })

// readMessage returns what a person wrote, unless it is no text or is a command to another bot.
func readMessage(m *models.Message, username string) (chat.Message, bool) {
	if m.From == nil || m.From.IsBot || m.SenderChat != nil || m.Text == "" { // a SenderChat hides who wrote
		return chat.Message{}, false
	}
	sent := sentOf(m)
	message := chat.Message{
		Ref: sent.Ref, At: sent.At, User: strconv.FormatInt(m.From.ID, 10),
		Text: m.Text, Direct: m.Chat.Type == models.ChatTypePrivate,
	}
	switch quoted := m.ReplyToMessage; {
	case quoted != nil && quoted.ForumTopicCreated == nil: // every message in a topic quotes the topic's start
		message.Quotes = strconv.Itoa(quoted.ID)
	case m.ExternalReply != nil:
		message.Quotes = "in another chat"
	}
	if parts := addressee().FindStringSubmatch(m.Text); parts != nil {
		message.Text, message.Mention = parts[1]+m.Text[len(parts[0]):], true
		return message, strings.EqualFold(parts[2], username)
	}
	mention := regexp.MustCompile(`(?i)^\s*@` + regexp.QuoteMeta(username) + `\b\s*|\s*\B@` + regexp.QuoteMeta(username) + `\b`)
	message.Text = mention.ReplaceAllString(m.Text, "")
	message.Mention = message.Text != m.Text
	return message, true
}

// questionOf returns the question that one of the bot's messages is a live card for, if any.
func questionOf(m *models.Message) string {
	if m.ReplyMarkup == nil {
		return ""
	}
	for _, key := range slices.Concat(m.ReplyMarkup.InlineKeyboard...) {
		if action := chat.ParseAction(key.CallbackData); action.Verb != chat.Show {
			return action.Question
		}
	}
	return ""
}
