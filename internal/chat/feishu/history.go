package feishu

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
)

const (
	// historyPages bounds the search of a busy group, at 50 messages each.
	historyPages = 20
	// historyPause keeps the search within 1,000 calls a minute.
	historyPause = 70 * time.Millisecond
)

type historyItem struct {
	message
	Kind   string `json:"msg_type"`
	Sender struct {
		ID   string
		Type string `json:"sender_type"`
	}
	Body     struct{ Content string }
	Mentions []struct{ Key, ID, Name string }
	Deleted  bool
}

// readHistory hands over the replies that were sent to a chat while there was no connection.
func (l listener) readHistory(ctx context.Context, open chat.OpenChat) error {
	query := url.Values{
		"container_id_type": {"chat"}, "container_id": {open.Chat},
		"start_time": {strconv.FormatInt(open.Since.Unix(), 10)}, "page_size": {"50"},
	}
	var posted bool // a message of the bot's has been passed
	for range historyPages {
		var reply struct {
			Data struct {
				Items []historyItem
				More  bool   `json:"has_more"`
				Next  string `json:"page_token"`
			}
		}
		if err := l.call(ctx, http.MethodGet, "/im/v1/messages?"+query.Encode(), nil, &reply); err != nil {
			return err
		}
		for _, item := range reply.Data.Items {
			posted = posted || item.Sender.ID == l.opts.AppID
			if item.Sender.Type != "user" || item.Deleted || !item.at().After(open.Since) || !posted && transport.BeforeTheCard(open, item.at()) {
				continue
			}
			s := said{message: item.message, user: item.Sender.ID, kind: item.Kind, content: item.Body.Content, direct: isPerson(open.To)}
			for _, at := range item.Mentions {
				s.mentions = append(s.mentions, mention{at.Key, at.ID, at.Name})
			}
			if err := l.hear(ctx, s); err != nil {
				return err
			}
		}
		if err := transport.Pause(ctx, historyPause); err != nil || !reply.Data.More {
			return err
		}
		query.Set("page_token", reply.Data.Next)
	}
	return nil
}
