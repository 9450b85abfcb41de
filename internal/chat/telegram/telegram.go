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
	"github.com/beckon/beckon/internal/chat/transport"
)

const defaultAPIURL = "https://api.telegram.org"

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
	api     *bot.Bot
	network *transport.Network
}

var _ interface {
	chat.Platform
	chat.Numberer
	chat.Redialer
} = (*Platform)(nil)

// New returns a platform. It calls nothing yet.
func New(opts Options) (*Platform, error) {
	opts.APIURL = cmp.Or(opts.APIURL, defaultAPIURL)
	network := transport.NewNetwork()
	api, err := bot.New(opts.Token, bot.WithSkipGetMe(), bot.WithServerURL(opts.APIURL), bot.WithHTTPClient(transport.CallTimeout, network))
	if err != nil {
		return nil, fmt.Errorf("telegram: %w", err)
	}
	return &Platform{opts, api, network}, nil
}

// Traits implements [chat.Platform].
func (*Platform) Traits() chat.Traits {
	return chat.Traits{Name: "telegram", CommandPrefix: "/", Silent: true}
}

// DropConnections implements [chat.Redialer].
func (p *Platform) DropConnections() { p.network.DropConnections() }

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

// PrintsNumbers implements [chat.Numberer].
func (p *Platform) PrintsNumbers(v chat.View) bool { return v.Numbers(p.Language, rowWidth/columns(v)) }

// noPreview keeps Telegram from fetching an address that an agent wrote.
func noPreview() *models.LinkPreviewOptions { return &models.LinkPreviewOptions{IsDisabled: new(true)} }

// Send implements [chat.Platform].
func (p *Platform) Send(ctx context.Context, out chat.Outgoing) (chat.Sent, error) {
	m := render(out.View, p.Language)
	params := &bot.SendMessageParams{ChatID: out.To, Text: m.Text, Entities: m.Entities, LinkPreviewOptions: noPreview(), DisableNotification: out.Silent}
	if len(m.Keyboard) > 0 {
		params.ReplyMarkup = models.InlineKeyboardMarkup{InlineKeyboard: m.Keyboard}
	}
	quoted, _, _ := strings.Cut(out.ReplyTo.ID, editSeparator)
	if id, err := strconv.Atoi(quoted); err == nil {
		params.ReplyParameters = &models.ReplyParameters{MessageID: id, AllowSendingWithoutReply: true}
	}
	sent, err := p.api.SendMessage(ctx, params)
	if err != nil {
		return chat.Sent{}, p.failure(err)
	}
	if sent.ID == 0 {
		return chat.Sent{}, errors.New("the reply to sendMessage names no message")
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
	if err == nil || errors.Is(err, bot.ErrorBadRequest) && strings.Contains(err.Error(), "message is not modified") {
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
