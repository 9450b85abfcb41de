package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/beckon/beckon/internal/chat"
)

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
	before := open.Since.UnixMicro() - 1 // the bound leaves itself out, and the card may have replies
	oldest := fmt.Sprintf("%d.%06d", before/1e6, before%1e6)
	messages, err := l.pages(ctx, func(cursor string) ([]slack.Message, string, error) {
		return l.historyPage(ctx, slack.GetConversationHistoryParameters{ChannelID: open.Chat, Oldest: oldest, Cursor: cursor, Limit: 200})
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
	slices.SortFunc(messages, func(a, b slack.Message) int { return strings.Compare(a.Timestamp, b.Timestamp) })
	return messages, nil
}

func (l *listener) historyPage(ctx context.Context, params slack.GetConversationHistoryParameters) (_ []slack.Message, next string, _ error) {
	page, err := l.api.GetConversationHistoryContext(ctx, &params)
	if err != nil {
		return nil, "", err
	}
	return page.Messages, page.ResponseMetaData.NextCursor, nil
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

// askSweep has a channel searched for the twin of a card: the first time that
// it gets one, since a crash may have cut a send short, and after a send in doubt.
func (p *Platform) askSweep(channel string) {
	if _, done := p.swept.LoadOrStore(channel, true); !done {
		select {
		case p.unswept <- channel:
		default:
			p.swept.Delete(channel)
		}
	}
}

// sweep reports the live cards at the foot of each channel that asks for it.
func (l *listener) sweep(ctx context.Context) error {
	for {
		var channel string
		select {
		case channel = <-l.unswept:
		case <-ctx.Done():
			return ctx.Err()
		}
		latest, err := l.pages(ctx, func(string) ([]slack.Message, string, error) {
			page, _, err := l.historyPage(ctx, slack.GetConversationHistoryParameters{ChannelID: channel, Limit: 50})
			return page, "", err
		})
		if err != nil && failure(err).Class != chat.Permanent {
			l.swept.Delete(channel) // its next card asks again
		}
		for _, m := range latest {
			if id := l.questionOf(m.Msg); id != "" {
				if err := l.receiver.Sighted(ctx, sentOf(channel, m.Timestamp), id); err != nil {
					return err
				}
			}
		}
	}
}
