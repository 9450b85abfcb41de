package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/transport"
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

func (l listener) message(ctx context.Context, payload []byte) error {
	var event struct {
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
	if err := json.Unmarshal(payload, &event); err != nil || event.Sender.Type != "user" {
		return err
	}
	m := event.Message
	s := said{message: m.message, user: event.Sender.ID.OpenID, kind: m.Kind, content: m.Content, direct: m.ChatType == "p2p"}
	for _, at := range m.Mentions {
		s.mentions = append(s.mentions, mention{at.Key, at.ID.OpenID, at.Name})
	}
	return l.hear(ctx, s)
}

// hear hands a message over. An event mentions the bot by its open_id, and the history by its app's id.
func (l listener) hear(ctx context.Context, s said) error {
	bot := []string{l.opts.AppID}
	if len(s.mentions) > 0 {
		id, err := l.identify(ctx)
		if err != nil {
			return err
		}
		bot = append(bot, id)
	}
	return l.receiver.Message(ctx, s.read(bot...))
}

// read returns the message as its sender typed it, and names what else it holds.
func (s said) read(bot ...string) chat.Message {
	m := chat.Message{Ref: s.ref(), User: s.user, At: s.at(), Quotes: s.Parent, Direct: s.direct}
	switch {
	case s.content == "" || s.kind == "system": // recalled, or Feishu's own notice
	case s.kind == "text":
		m.Text = readText(s.content)
	case s.kind == "post":
		m.Text, m.Omits = readPost(s.content)
	default:
		m.Omits = contentOf(s.kind)
	}
	// The longer key first: "@_user_1" begins "@_user_10".
	slices.SortFunc(s.mentions, func(a, b mention) int { return len(b.key) - len(a.key) })
	var names []string
	for _, at := range s.mentions {
		if slices.Contains(bot, at.id) {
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
	_ = json.Unmarshal([]byte(content), &body) // what cannot be read is blank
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

// contentOf names a kind of message, or of a post's node, that is not text.
func contentOf(kind string) chat.Content {
	switch kind {
	case "image", "img", "sticker":
		return chat.Image
	case "audio", "media", "video":
		return chat.Recording
	case "file", "folder":
		return chat.File
	}
	return chat.OtherContent
}

// post is a message of rich text: paragraphs of nodes.
type post struct {
	Title   string
	Content [][]node
}

type node struct {
	Tag, Text, Href, Language string
	Style                     []string
	User                      string `json:"user_id"`
	Emoji                     string `json:"emoji_type"`
}

func readPost(content string) (text string, omits chat.Content) {
	var p post
	var translated map[string]post // as a post is sent, and as the SDK expects it
	if json.Unmarshal([]byte(content), &translated) == nil && len(translated) > 0 {
		p = translated[slices.Min(slices.Collect(maps.Keys(translated)))]
	} else if json.Unmarshal([]byte(content), &p) != nil {
		return "", chat.OtherContent
	}
	if len(p.Content) == 0 {
		return p.Title, chat.OtherContent
	}
	if only := p.Content[0]; p.Title == "" && len(p.Content) == 1 && len(only) == 1 && only[0].Tag == "code_block" {
		return only[0].Text, chat.NoContent // there is nothing to set it apart from
	}
	var lines []string
	if p.Title != "" {
		lines = append(lines, p.Title)
	}
	for _, paragraph := range p.Content {
		var line strings.Builder
		for _, n := range paragraph {
			words, other := n.read()
			if omits = cmp.Or(omits, other); words != "" && slices.Contains(n.Style, "lineThrough") {
				words = "~~" + words + "~~"
			}
			line.WriteString(words)
		}
		lines = append(lines, line.String())
	}
	return strings.Join(lines, "\n"), omits
}

// read returns a node as the Markdown that a text message would have, or names it if it is not text.
func (n node) read() (string, chat.Content) {
	switch n.Tag {
	case "text", "md":
		return n.Text, chat.NoContent
	case "a":
		if n.Href == "" || n.Text == "" || transport.SelfLink(n.Text, n.Href) {
			return cmp.Or(n.Text, n.Href), chat.NoContent
		}
		return "[" + n.Text + "](" + n.Href + ")", chat.NoContent
	case "at":
		return n.User, chat.NoContent
	case "emotion":
		return "[" + n.Emoji + "]", chat.NoContent
	case "code_block":
		return "```" + strings.ToLower(n.Language) + "\n" + strings.TrimSuffix(n.Text, "\n") + "\n```", chat.NoContent
	case "hr":
		return "---", chat.NoContent
	}
	return "", contentOf(n.Tag)
}
