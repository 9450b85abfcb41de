package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

// findMargin allows for a slow send, and for a clock that is not quite Slack's.
const findMargin = 5 * time.Minute

// catchUp reads, for each new socket, what was written to open cards while
// nobody listened: Slack gives up on an event within minutes.
func (l *listener) catchUp(ctx context.Context) error {
	caughtUp := sync.OnceFunc(l.receiver.CaughtUp)
	for {
		select {
		case <-l.greeted:
		case <-ctx.Done():
			return nil
		}
		if transport.CatchUp(ctx, l.receiver, l.Log, l.readMissed); ctx.Err() == nil {
			caughtUp()
		}
	}
}

func (l *listener) readMissed(ctx context.Context, open chat.OpenChat) error {
	missed, err := l.history(ctx, open)
	if err != nil {
		return failure(err)
	}
	for len(missed) > 0 && missed[0].User != l.me && transport.BeforeTheCard(open, sentOf(open.Chat, missed[0].Timestamp).At) {
		missed = missed[1:]
	}
	for _, m := range missed {
		m.Channel = open.Chat
		if err := l.message(ctx, m.Msg); err != nil {
			return err
		}
	}
	return l.pastes.Drain(ctx)
}

// history returns a chat's messages since its oldest open card, and the replies to its live cards, oldest first.
func (l *listener) history(ctx context.Context, open chat.OpenChat) ([]slack.Message, error) {
	oldest := open.Since.Add(-time.Microsecond) // the bound leaves itself out, and the card may have replies
	messages, err := l.between(ctx, open.Chat, timestamp(oldest), "")
	if err != nil {
		return nil, err
	}
	for _, card := range messages {
		if card.ReplyCount == 0 || questionOf(card.Msg, l.me) == "" {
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

// between returns a channel's messages between two timestamps. With no latest, it reads to the end.
func (p *Platform) between(ctx context.Context, channel, oldest, latest string) ([]slack.Message, error) {
	return p.pages(ctx, func(cursor string) ([]slack.Message, string, error) {
		page, err := p.api.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{
			ChannelID: channel, Oldest: oldest, Latest: latest, Cursor: cursor, Limit: 200,
		})
		if err != nil {
			return nil, "", err
		}
		return page.Messages, page.ResponseMetaData.NextCursor, nil
	})
}

func (p *Platform) pages(ctx context.Context, read func(cursor string) ([]slack.Message, string, error)) (all []slack.Message, err error) {
	for cursor := ""; ; {
		if err := p.reading.Wait(ctx); err != nil {
			return nil, err
		}
		var page []slack.Message
		page, cursor, err = read(cursor)
		if all = append(all, page...); err != nil || cursor == "" {
			return all, err
		}
	}
}

// Find implements [chat.Finder].
func (p *Platform) Find(ctx context.Context, channel, questionID string, about time.Time) (cards []chat.Sent, _ error) {
	me, err := p.api.AuthTestContext(ctx)
	if err != nil {
		return nil, failure(err)
	}
	messages, err := p.between(ctx, channel, timestamp(about.Add(-findMargin)), timestamp(about.Add(findMargin)))
	if err != nil {
		return nil, failure(err)
	}
	for _, m := range messages {
		if questionOf(m.Msg, me.UserID) == questionID {
			cards = append(cards, sentOf(channel, m.Timestamp))
		}
	}
	return cards, nil
}

func timestamp(t time.Time) string { return fmt.Sprintf("%d.%06d", t.Unix(), t.Nanosecond()/1000) }
