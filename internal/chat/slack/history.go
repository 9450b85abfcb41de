package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/beckon/beckon/internal/chat"
)

// sendLag is how long before a chat's oldest card its twin, from a send that seemed to fail, is looked for.
const sendLag = time.Minute

// catchUp reads what was written to open cards while nobody listened: Slack gives up on an event within minutes.
func (l *listener) catchUp(ctx context.Context) error {
	chats, err := l.receiver.OpenChats(ctx)
	if err != nil {
		return err
	}
	for _, open := range chats {
		missed, err := l.history(ctx, open)
		if err != nil {
			f := failure(err)
			if f.Class != chat.Permanent {
				return f // the next connection tries again
			}
			l.Log.Warn("could not read the Slack replies that were missed", "channel", open.Chat, "error", f, "fix", f.Fix)
		}
		for _, m := range missed {
			m.Channel = open.Chat
			if err := l.message(ctx, m.Msg); err != nil {
				return err
			}
		}
	}
	return nil
}

// history returns a chat's messages since its oldest open card, and the replies to its live cards, oldest first.
func (l *listener) history(ctx context.Context, open chat.OpenChat) ([]slack.Message, error) {
	oldest := fmt.Sprintf("%d.000000", open.Since.Add(-sendLag).Unix())
	messages, err := l.pages(ctx, func(cursor string) ([]slack.Message, string, error) {
		page, err := l.api.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{
			ChannelID: open.Chat, Oldest: oldest, Cursor: cursor, Limit: 200,
		})
		if err != nil {
			return nil, "", err
		}
		return page.Messages, page.ResponseMetaData.NextCursor, nil
	})
	if err != nil {
		return nil, err
	}
	for _, card := range messages {
		if card.ReplyCount == 0 || l.questionOf(card.Msg) == "" {
			continue
		}
		replies, err := l.pages(ctx, func(cursor string) ([]slack.Message, string, error) {
			page, _, next, err := l.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{
				ChannelID: open.Chat, Timestamp: card.Timestamp, Cursor: cursor, Limit: 200,
			})
			return page, next, err
		})
		if err != nil {
			return nil, err
		}
		messages = append(messages, replies...)
	}
	messages = slices.DeleteFunc(messages, func(m slack.Message) bool {
		return m.User != l.me && sentOf(open.Chat, m.Timestamp).At.Before(open.Since)
	})
	slices.SortFunc(messages, func(a, b slack.Message) int { return strings.Compare(a.Timestamp, b.Timestamp) })
	return messages, nil
}

func (l *listener) pages(ctx context.Context, read func(cursor string) ([]slack.Message, string, error)) (all []slack.Message, err error) {
	for cursor := ""; ; {
		if err := l.reading.Wait(ctx); err != nil {
			return nil, err
		}
		var page []slack.Message
		page, cursor, err = read(cursor)
		if all = append(all, page...); err != nil || cursor == "" {
			return all, err
		}
	}
}
