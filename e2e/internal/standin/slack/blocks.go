package slack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/beckon/beckon/e2e/internal/standin"
)

// message is one of the bot's messages.
type message struct {
	in           standin.Place
	ts, thread   string
	notification string
	blocks       string
	ephemeral    bool // only one person sees it, and it is in no history

	shown    []string
	markup   []string // the texts in which Slack would find mentions
	controls []control
}

// control is a button, or one choice of a set of checkboxes or a menu.
type control struct {
	kind, block, action, value, label string
}

func (c control) control() standin.Control {
	if c.kind == "button" {
		return standin.Control{Label: c.label, Data: c.action}
	}
	return standin.Control{Label: c.label}
}

// node is a block, an element or a text object. A property that is not here is refused.
type node struct {
	Type        string          `json:"type"`
	BlockID     string          `json:"block_id"`
	ActionID    string          `json:"action_id"`
	Value       string          `json:"value"`
	Text        json.RawMessage `json:"text"` // a string in a text object, else a text object
	Emoji       *bool           `json:"emoji"`
	Style       json.RawMessage `json:"style"`
	URL         string          `json:"url"`
	UserID      string          `json:"user_id"`
	Border      int             `json:"border"`
	Optional    bool            `json:"optional"`
	Multiline   bool            `json:"multiline"`
	MaxLength   int             `json:"max_length"`
	Label       *node           `json:"label"`
	Placeholder *node           `json:"placeholder"`
	Description *node           `json:"description"`
	Element     *node           `json:"element"`
	Elements    []node          `json:"elements"`
	Options     []node          `json:"options"`
}

func (m *message) read(r *http.Request) error {
	*m = message{in: m.in, ts: m.ts, thread: m.thread, notification: r.FormValue("text"), blocks: cmp.Or(r.FormValue("blocks"), "[]")}
	var blocks []node
	err := standin.Decode(m.blocks, &blocks)
	switch {
	case err != nil:
		return err
	case m.notification == "":
		return errors.New("no text for the notification")
	case r.FormValue("link_names") != "" || r.FormValue("parse") == "full":
		return errors.New("link_names would turn an agent's words into mentions")
	case utf8.RuneCountInString(m.notification) > 4000:
		return errors.New("msg_too_long")
	case len(blocks) > 50 || utf8.RuneCountInString(m.blocks) > 13000:
		return fmt.Errorf("msg_blocks_too_long: %d blocks, %d characters", len(blocks), utf8.RuneCountInString(m.blocks))
	}
	m.markup = []string{m.notification}
	if len(blocks) == 0 {
		m.shown = []string{html.UnescapeString(m.notification)}
	}
	ids := map[string]bool{}
	for i, b := range blocks {
		b.BlockID = cmp.Or(b.BlockID, fmt.Sprint("auto", i))
		if len(b.BlockID) > 255 || ids[b.BlockID] {
			return fmt.Errorf("block_id %q is too long, or repeated", b.BlockID)
		}
		ids[b.BlockID] = true
		if err := m.readBlock(b); err != nil {
			return fmt.Errorf("%s block: %w", b.Type, err)
		}
	}
	return nil
}

func (m *message) readBlock(b node) error {
	switch b.Type {
	case "divider":
		return nil
	case "header":
		return m.show(b.inner(), 150)
	case "section":
		return m.show(b.inner(), 3000)
	case "context":
		return each(b.Elements, 10, func(e node) error { return m.show(e, 3000) })
	case "rich_text":
		return each(b.Elements, 1000, m.readRichText)
	case "actions":
		ids := map[string]bool{}
		return each(b.Elements, 25, func(e node) error {
			if ids[e.ActionID] {
				return fmt.Errorf("action_id %q is repeated", e.ActionID)
			}
			ids[e.ActionID] = true
			return m.readControl(b.BlockID, e)
		})
	case "input":
		if b.Label == nil || b.Element == nil {
			return errors.New("it needs a label and an element")
		}
		return errors.Join(m.show(*b.Label, 2000), m.readControl(b.BlockID, *b.Element))
	}
	return errors.New("unsupported")
}

func each(nodes []node, limit int, read func(node) error) (err error) {
	if len(nodes) < 1 || len(nodes) > limit {
		return fmt.Errorf("%d items, where 1 to %d are allowed", len(nodes), limit)
	}
	for _, n := range nodes {
		err = errors.Join(err, read(n))
	}
	return err
}

// inner returns the text object in a node. A missing or bad one is empty, and refused when it is read.
func (n node) inner() (text node) {
	if standin.Decode(string(n.Text), &text) != nil {
		return node{}
	}
	return text
}

func (n node) plain(limit int) (text string, err error) {
	err = json.Unmarshal(n.Text, &text)
	switch length := utf8.RuneCountInString(text); {
	case err != nil || n.Type != "plain_text" || n.Emoji == nil || *n.Emoji:
		return "", fmt.Errorf("%s %s is not plain_text with emoji off", n.Type, n.Text)
	case length < 1 || length > limit:
		return "", fmt.Errorf("a text of %d characters, where 1 to %d are allowed", length, limit)
	}
	return text, nil
}

func (m *message) show(n node, limit int) error {
	text, err := n.plain(limit)
	m.shown = append(m.shown, text)
	return err
}

func (m *message) readRichText(part node) error {
	if !slices.Contains([]string{"rich_text_section", "rich_text_quote", "rich_text_preformatted"}, part.Type) {
		return fmt.Errorf("unsupported %q", part.Type)
	}
	var line strings.Builder
	defer func() { m.shown = append(m.shown, line.String()) }()
	return each(part.Elements, 1000, func(e node) error {
		var text string
		_ = json.Unmarshal(e.Text, &text) // a missing one is refused below
		if e.Type == "user" {
			text = "@" + e.UserID
			m.markup = append(m.markup, "<"+text+">")
		} else if text = cmp.Or(text, e.URL); text == "" || e.Type != "text" && e.Type != "link" {
			return fmt.Errorf("an empty or unsupported %q element", e.Type)
		}
		line.WriteString(text)
		return nil
	})
}

func (m *message) readControl(block string, e node) error {
	add := func(n node, valueLimit int) error {
		label, err := n.inner().plain(75)
		if len(n.Value) > valueLimit || e.ActionID == "" || len(e.ActionID) > 255 {
			return fmt.Errorf("the value or action_id of %q is missing or too long", label)
		}
		if n.Description != nil {
			err = errors.Join(err, m.show(*n.Description, 75))
		}
		m.controls = append(m.controls, control{e.Type, block, e.ActionID, n.Value, label})
		return err
	}
	if e.Placeholder != nil {
		if err := m.show(*e.Placeholder, 150); err != nil {
			return err
		}
	}
	switch e.Type {
	case "button":
		return add(e, 2000)
	case "checkboxes":
		return each(e.Options, 10, func(o node) error { return add(o, 75) })
	case "static_select", "multi_static_select":
		return each(e.Options, 100, func(o node) error { return add(o, 75) })
	case "plain_text_input":
		m.controls = append(m.controls, control{kind: e.Type, block: block, action: e.ActionID})
		return nil
	}
	return fmt.Errorf("unsupported element %q", e.Type)
}

var mention = regexp.MustCompile(`<[!@#][^>]*>`)

func (m message) seen() standin.Message {
	seen := standin.Message{
		ID: channelOf(m.in) + "/" + m.ts, In: m.in, Text: strings.Join(m.shown, "\n"), Native: m,
		Active: mention.FindAllString(strings.Join(m.markup, "\n"), -1),
	}
	for _, c := range m.controls {
		if c.label != "" {
			seen.AddControl(c.control())
		}
	}
	return seen
}

func (m message) wire() object {
	return object{
		"type": "message", "channel": channelOf(m.in), "ts": m.ts, "thread_ts": m.thread,
		"user": botUser, "bot_id": botID, "text": m.notification, "blocks": json.RawMessage(m.blocks),
	}
}
