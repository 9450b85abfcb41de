// Package telegram shows cards in Telegram, as messages with inline keyboards,
// and hears clicks and replies by long polling.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/beckon/beckon/internal/chat"
)

const (
	defaultAPIURL = "https://api.telegram.org"
	// callTimeout bounds a call, and how late a poll may return.
	callTimeout = 15 * time.Second
)

// Options says which bot to be.
type Options struct {
	Token    string
	APIURL   string // empty means Telegram's own
	Language string
	Log      *slog.Logger
}

// Platform is one Telegram bot. It implements [chat.Platform].
type Platform struct {
	Options
	api *bot.Bot
}

// New returns a platform. It calls nothing yet.
func New(opts Options) (*Platform, error) {
	opts.APIURL = cmp.Or(opts.APIURL, defaultAPIURL)
	api, err := bot.New(opts.Token, bot.WithSkipGetMe(), bot.WithServerURL(opts.APIURL),
		bot.WithHTTPClient(callTimeout, chat.HTTPClient{Timeout: callTimeout}))
	if err != nil {
		return nil, fmt.Errorf("telegram: %w", err)
	}
	return &Platform{opts, api}, nil
}

// Traits implements [chat.Platform].
func (*Platform) Traits() chat.Traits { return chat.Traits{Name: "telegram", CommandPrefix: "/"} }

// Rates implements [chat.Platform]. Edits count like messages, and short bursts are let through.
func (*Platform) Rates(_ chat.Call, to string) []chat.Rate {
	rates := []chat.Rate{{Bucket: "chat " + to, Calls: 5, Per: 5 * time.Second}}
	if strings.HasPrefix(to, "-") {
		rates = append(rates, chat.Rate{Bucket: "group " + to, Calls: 19, Per: time.Minute})
	}
	return append(rates, chat.Rate{Bucket: "bot", Calls: 25, Per: time.Second})
}

// Fits implements [chat.Platform].
func (p *Platform) Fits(v chat.View) bool { return render(v, p.Language).fits() }

// noPreview keeps Telegram from fetching an address that an agent wrote.
func noPreview() *models.LinkPreviewOptions { return &models.LinkPreviewOptions{IsDisabled: new(true)} }

// Send implements [chat.Platform].
func (p *Platform) Send(ctx context.Context, out chat.Outgoing) (chat.Sent, error) {
	m := render(out.View, p.Language)
	params := &bot.SendMessageParams{ChatID: out.To, Text: m.Text, Entities: m.Entities, LinkPreviewOptions: noPreview()}
	if len(m.Keyboard) > 0 {
		params.ReplyMarkup = models.InlineKeyboardMarkup{InlineKeyboard: m.Keyboard}
	}
	if id, err := strconv.Atoi(out.ReplyTo.ID); err == nil {
		params.ReplyParameters = &models.ReplyParameters{MessageID: id, AllowSendingWithoutReply: true}
	}
	sent, err := p.api.SendMessage(ctx, params)
	if err != nil {
		return chat.Sent{}, p.failure(err)
	}
	return sentOf(sent), nil
}

// Repaint implements [chat.Platform].
func (p *Platform) Repaint(ctx context.Context, message chat.Ref, v chat.View) error {
	id, err := strconv.Atoi(message.ID)
	if err != nil {
		return &chat.Failure{Class: chat.Permanent, Err: err}
	}
	m := render(v, p.Language)
	_, err = p.api.EditMessageText(ctx, &bot.EditMessageTextParams{
		ChatID: message.Chat, MessageID: id, Text: m.Text, Entities: m.Entities, LinkPreviewOptions: noPreview(),
		ReplyMarkup: models.InlineKeyboardMarkup{InlineKeyboard: m.Keyboard},
	})
	if err == nil || strings.Contains(err.Error(), "message is not modified") {
		return nil
	}
	return p.failure(err)
}

func refOf(c models.Chat, messageID int) chat.Ref {
	return chat.Ref{Chat: strconv.FormatInt(c.ID, 10), ID: strconv.Itoa(messageID)}
}

// sentOf orders the messages of one second by their ids, which rise within a chat.
func sentOf(m *models.Message) chat.Sent {
	return chat.Sent{Ref: refOf(m.Chat, m.ID), At: time.Unix(int64(m.Date), int64(m.ID%1e9))}
}

// failure classes an error from the API. The token is in every URL, and so in
// some errors and in a proxy's error page: only the masked text is kept.
func (p *Platform) failure(err error) *chat.Failure {
	text := err.Error()
	if _, secret, _ := strings.Cut(p.Token, ":"); secret != "" {
		text = strings.ReplaceAll(text, secret, "***")
	}
	text = strings.ReplaceAll(text, p.Token, "***")
	f := &chat.Failure{Class: chat.Permanent, Err: errors.New(chat.Shorten(text, 300))}
	slow, tooFast := errors.AsType[*bot.TooManyRequestsError](err)
	moved, migrated := errors.AsType[*bot.MigrateError](err)
	switch {
	case tooFast:
		f.Class, f.After = chat.TryAgain, time.Duration(slow.RetryAfter)*time.Second
	case migrated:
		f.Fix = fmt.Sprintf("the group has a new id: write %d for it in config.toml", moved.MigrateToChatID)
	case errors.Is(err, bot.ErrorUnauthorized), errors.Is(err, bot.ErrorNotFound):
		f.Fix = "Telegram does not know this token: get the bot's token from @BotFather, and run `beckon setup telegram`"
	case errors.Is(err, bot.ErrorConflict):
		f.Fix = "another program set a webhook on this bot: have it call deleteWebhook, or give Beckon a bot of its own"
	case errors.Is(err, bot.ErrorForbidden), strings.Contains(text, "chat not found"), strings.Contains(text, "rights"):
		f.Fix = "press Start in the bot's chat or add it to the group, and check the chat's id in config.toml"
	case !errors.Is(err, bot.ErrorBadRequest):
		f.Class = chat.NetworkClass(err)
	case !strings.Contains(text, "message to edit not found") && !strings.Contains(text, "can't be edited"):
		f.Class = chat.Rejected
	}
	return f
}
