package transport

import (
	"context"
	"log/slog"
	"time"

	"github.com/beckon/beckon/internal/backoff"
	"github.com/beckon/beckon/internal/chat"
)

// The waits between attempts to read a history. The last is long, because calls may count against a quota.
const firstReread, lastReread = time.Second, 5 * time.Minute

// CatchUp has each chat with an open card read, for a platform that does not
// keep a bot's events for it. It returns once every one has been read or has
// refused for good, or when ctx ends. A failure is never the connection's.
func CatchUp(ctx context.Context, r chat.Receiver, log *slog.Logger, read func(context.Context, chat.OpenChat) error) {
	done := map[string]bool{}
	pauses := backoff.Pauses{First: firstReread, Longest: lastReread}
	for first := true; ; first = false {
		chats, err := r.OpenChats(ctx)
		for _, open := range chats {
			if done[open.Chat] {
				continue
			}
			failed := read(ctx, open)
			if f := chat.FailureOf(failed); f.Class == chat.Permanent {
				log.Warn("cannot read the replies that were missed", "to", open.To, "error", failed, "fix", f.Fix)
			} else if failed != nil {
				err = failed
				continue
			}
			done[open.Chat] = true
		}
		if err == nil || ctx.Err() != nil {
			return
		}
		if first {
			log.Warn("cannot yet read the replies that were missed", "error", err)
		}
		if Pause(ctx, max(pauses.Next(), chat.FailureOf(err).After)) != nil {
			return
		}
	}
}

// cardLead is how far [chat.OpenChat.Since] may lie before a card whose send is still under way.
const cardLead = 3 * time.Second

// BeforeTheCard reports whether a message of a history, which comes before any of
// the bot's own, was written before the oldest open card. It is then no missed
// reply: set-up's code, for one, is sent just before the first card.
func BeforeTheCard(open chat.OpenChat, at time.Time) bool { return at.Before(open.Since.Add(cardLead)) }
