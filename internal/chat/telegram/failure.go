package telegram

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-telegram/bot"

	"github.com/beckon/beckon/internal/chat"
)

const (
	// closedTopicWait is how soon a card follows the reopening of its topic, of which a bot may hear nothing.
	closedTopicWait = 10 * time.Second
	// unknownRefusalWait is when to try again after a refusal whose cause is not known.
	unknownRefusalWait = 30 * time.Second
)

// failure classes an error from the API.
func (p *Platform) failure(err error) *chat.Failure {
	text := p.withoutSecrets(err)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(text), phrase) })
	}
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
	case errors.Is(err, bot.ErrorForbidden), errors.Is(err, bot.ErrorBadRequest) && says("chat not found", "rights"):
		f.Fix = "press Start in the bot's chat or add it to the group, and check the chat's id in config.toml"
	case !errors.Is(err, bot.ErrorBadRequest):
		f.Class = chat.FailureOf(err).Class
	case says("topic_closed"):
		f.Class, f.After, f.Fix = chat.TryAgain, closedTopicWait, "reopen the group's General topic, or let the bot manage topics"
	case says("message to edit not found", "can't be edited", "message_id_invalid"):
	case says("too long", "too_long", "entit", "button", "reply_markup", "reply markup", "text is empty", "non-empty", "utf-8"):
		f.Class = chat.Rejected
	default:
		f.After = unknownRefusalWait
	}
	return f
}

// withoutSecrets words an error. The library quotes a reply that it cannot read,
// which may hold the card's text, and the token is in every address.
func (p *Platform) withoutSecrets(err error) string {
	text := err.Error()
	if strings.HasPrefix(text, "error decode response body") {
		return "the reply is not Telegram's"
	}
	if _, secret, _ := strings.Cut(p.Token, ":"); secret != "" {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return strings.ReplaceAll(text, p.Token, "***")
}
