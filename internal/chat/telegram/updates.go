package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

// editSeparator joins the time of an edit to its message's id.
const editSeparator = "/"

// listener hands one connection's updates to a receiver.
type listener struct {
	*Platform
	receiver chat.Receiver
	me       *models.User
	pastes   transport.Pastes
	toasts   sync.WaitGroup

	offset      int64   // for the next poll to send; 0 confirms nothing
	unconfirmed []int64 // the updates that were handled, and will come again
}

// readUpdates reads a batch.
func readUpdates(batch []json.RawMessage) ([]models.Update, error) {
	updates := make([]models.Update, len(batch))
	for i, raw := range batch {
		if json.Unmarshal(raw, &updates[i]) != nil {
			var err error
			if updates[i], err = readOutline(raw); err != nil {
				return nil, err
			}
		}
	}
	return updates, nil
}

// readOutline reads who sent an update of a newer shape than the library knows,
// so that they can be told, and the updates behind it are not held up.
func readOutline(raw json.RawMessage) (models.Update, error) {
	var outline struct {
		ID      int64 `json:"update_id"`
		Message struct {
			ID     int `json:"message_id"`
			Date   int
			From   *models.User
			Chat   models.Chat
			Quoted *struct {
				ID int `json:"message_id"`
			} `json:"reply_to_message"`
		}
	}
	_ = json.Unmarshal(raw, &outline) // it reads what it can
	if outline.ID == 0 {
		return models.Update{}, errors.New("an update has no id")
	}
	m := outline.Message
	message := &models.Message{ID: m.ID, Date: m.Date, From: m.From, Chat: m.Chat, RichMessage: new(models.RichMessage)}
	if m.Quoted != nil {
		message.ReplyToMessage = &models.Message{ID: m.Quoted.ID}
	}
	return models.Update{ID: outline.ID, Message: message}, nil
}

// applyEdits gives a message the text of its latest edit in the same batch, and
// drops the edit: one that was corrected while Beckon was away counts as it now stands.
func applyEdits(updates []models.Update, handled []int64) {
	for i, u := range updates {
		edit := u.EditedMessage
		for j, earlier := range updates[:i] {
			m := earlier.Message
			if edit != nil && m != nil && m.ID == edit.ID && m.Chat.ID == edit.Chat.ID && !slices.Contains(handled, earlier.ID) {
				updates[j].Message, updates[i].EditedMessage = edit, nil
			}
		}
	}
}

// handle acts on an update. Unless it fails or a paste is held, the update may be confirmed.
func (l *listener) handle(ctx context.Context, update models.Update) error {
	switch edit := update.EditedMessage; {
	case update.CallbackQuery != nil:
		l.click(ctx, update.CallbackQuery)
		return ctx.Err() // which may have cut it short
	case update.Message != nil:
		return l.message(ctx, update.Message, false)
	case edit != nil && edit.Text != "" && edit.EditDate != 0: // a reaction, or a moving location, also counts as an edit
		return l.message(ctx, edit, true)
	}
	return nil
}

func (l *listener) click(ctx context.Context, query *models.CallbackQuery) {
	click := chat.Click{ID: query.ID, User: strconv.FormatInt(query.From.ID, 10), Name: nameOf(&query.From), Action: chat.ParseAction(query.Data)}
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

func (l *listener) message(ctx context.Context, m *models.Message, edited bool) error {
	message, ok := readMessage(m, l.me.Username)
	if !ok {
		return nil
	}
	if message.Edited = edited; edited {
		message.Ref.ID += editSeparator + strconv.Itoa(m.EditDate)
	}
	if quoted := m.ReplyToMessage; quoted != nil && quoted.From != nil && quoted.From.ID == l.me.ID {
		message.Mention = true
		if id := questionOf(quoted); id != "" {
			if err := l.receiver.Sighted(ctx, sentOf(quoted), id); err != nil {
				return err
			}
		}
	}
	return l.pastes.Add(ctx, message, units(m.Text))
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
