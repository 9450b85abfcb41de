package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/chat"
)

const (
	// historyPages bounds the search of a busy group, at 50 messages each.
	historyPages = 20
	// historyPause keeps the search within 1,000 calls a minute.
	historyPause = 70 * time.Millisecond
	// historyTries rides out a network that is only just back. Feishu also redelivers, if late.
	historyTries = 3
)

// said is a person's message, as an event or the history gives it.
type said struct {
	message
	user, kind, content string
	mentions            []mention
	direct              bool
}

// mention is the person behind a placeholder such as "@_user_1".
type mention struct{ key, id, name string }

type userID struct {
	OpenID string `json:"open_id"`
}

func (c *connection) message(ctx context.Context, payload []byte) error {
	var envelope struct {
		Event struct {
			Sender struct {
				ID   userID `json:"sender_id"`
				Type string `json:"sender_type"`
			}
			Message struct {
				message
				ChatType string `json:"chat_type"`
				Kind     string `json:"message_type"`
				Content  string
				Mentions []struct {
					Key, Name string
					ID        userID
				}
			}
		}
	}
	if err := json.Unmarshal(payload, &envelope); err != nil || envelope.Event.Sender.Type != "user" {
		return err
	}
	m := envelope.Event.Message
	s := said{message: m.message, user: envelope.Event.Sender.ID.OpenID, kind: m.Kind, content: m.Content, direct: m.ChatType == "p2p"}
	for _, at := range m.Mentions {
		s.mentions = append(s.mentions, mention{at.Key, at.ID.OpenID, at.Name})
	}
	return c.receiver.Message(ctx, s.read(c.bot))
}

// catchUp reads, once for each connection, the replies that were sent while there was none.
func (c *connection) catchUp(ctx context.Context) {
	chats, err := c.receiver.OpenChats(ctx)
	for _, open := range chats {
		for try := 1; ; try++ {
			err = c.readHistory(ctx, open)
			if f, _ := errors.AsType[*chat.Failure](err); err == nil || try == historyTries || f != nil && f.Class == chat.Permanent {
				break
			}
			pause(ctx, time.Duration(try)*time.Second)
		}
		if err != nil && ctx.Err() == nil {
			c.opts.Log.Warn("cannot look for missed replies in Feishu; a group needs the scope im:message.group_msg", "to", open.To, "error", err)
		}
		pause(ctx, historyPause)
	}
	if len(chats) == 0 && err != nil && ctx.Err() == nil {
		c.opts.Log.Error("cannot look for missed replies in Feishu", "error", err)
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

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

func (c *connection) readHistory(ctx context.Context, open chat.OpenChat) error {
	query := url.Values{
		"container_id_type": {"chat"}, "container_id": {open.Chat},
		"start_time": {strconv.FormatInt(open.Since.Unix(), 10)}, "page_size": {"50"},
	}
	for range historyPages {
		var reply struct {
			Data struct {
				Items []historyItem
				More  bool   `json:"has_more"`
				Next  string `json:"page_token"`
			}
		}
		if err := c.call(ctx, http.MethodGet, "/im/v1/messages?"+query.Encode(), nil, &reply); err != nil {
			return err
		}
		for _, item := range reply.Data.Items {
			if item.Sender.Type != "user" || item.Deleted || !item.at().After(open.Since) {
				continue
			}
			s := said{message: item.message, user: item.Sender.ID, kind: item.Kind, content: item.Body.Content, direct: isPerson(open.To)}
			for _, at := range item.Mentions {
				s.mentions = append(s.mentions, mention{at.Key, at.ID, at.Name})
			}
			if err := c.receiver.Message(ctx, s.read(c.bot)); err != nil {
				return err
			}
		}
		if !reply.Data.More {
			break
		}
		query.Set("page_token", reply.Data.Next)
		pause(ctx, historyPause)
	}
	return nil
}

// read returns the message as its sender typed it. One that is not text, such as an image, is blank.
func (s said) read(bot string) chat.Message {
	m := chat.Message{Ref: s.ref(), User: s.user, At: s.at(), Quotes: s.Parent, Direct: s.direct}
	switch s.kind {
	case "text":
		m.Text = readText(s.content)
	case "post":
		m.Text = readPost(s.content)
	}
	// The longer key first: "@_user_1" begins "@_user_10".
	slices.SortFunc(s.mentions, func(a, b mention) int { return len(b.key) - len(a.key) })
	var names []string
	for _, at := range s.mentions {
		if at.id == bot {
			m.Mention, names = true, append(names, at.key+" ", "", at.key, "")
		} else {
			names = append(names, at.key, "@"+at.name)
		}
	}
	if m.Text = strings.NewReplacer(names...).Replace(m.Text); m.Mention {
		m.Text = strings.TrimSpace(m.Text)
	}
	return m
}

// schemes are what Feishu puts before a typed address, when it makes it a link to itself.
var schemes = []string{"", "http://", "https://", "mailto:"}

func readText(content string) string {
	var body struct{ Text string }
	_ = json.Unmarshal([]byte(content), &body) // a recalled message has no content
	var typed strings.Builder
	for rest := body.Text; ; {
		before, after, found := strings.Cut(rest, "](")
		if !found {
			return typed.String() + rest
		}
		piece, open := before+"](", strings.LastIndex(before, "[")
		label := before[open+1:]
		for _, scheme := range schemes {
			if tail, self := strings.CutPrefix(after, scheme+label+")"); self && open >= 0 && strings.Contains(label, ".") {
				piece, after = before[:open]+label, tail
				break
			}
		}
		typed.WriteString(piece)
		rest = after
	}
}

func linkText(label, href string) string {
	if href == "" || slices.ContainsFunc(schemes, func(scheme string) bool { return href == scheme+label }) {
		return label
	}
	return "[" + cmp.Or(label, href) + "](" + href + ")"
}

func readPost(content string) string {
	var post struct {
		Title   string
		Content [][]struct {
			Tag, Text, Href string
			User            string `json:"user_id"`
		}
	}
	_ = json.Unmarshal([]byte(content), &post) // as in readText
	var lines []string
	if post.Title != "" {
		lines = append(lines, post.Title)
	}
	for _, paragraph := range post.Content {
		var line strings.Builder
		for _, node := range paragraph {
			switch node.Tag {
			case "a":
				line.WriteString(linkText(node.Text, node.Href))
			case "at":
				line.WriteString(node.User)
			default:
				line.WriteString(node.Text)
			}
		}
		lines = append(lines, line.String())
	}
	return strings.Join(lines, "\n")
}
