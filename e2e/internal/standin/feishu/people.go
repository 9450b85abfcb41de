package feishu

import (
	"crypto/rand"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/beckon/beckon/e2e/internal/standin"
)

// botKey is the placeholder of a message's first mention.
const botKey = "@_user_1"

// viewer is one person looking at one card. Each has their own ticks.
type viewer struct {
	user standin.User
	card string
}

func (s *Server) find(card standin.Message, wanted func(standin.Control) bool) control {
	s.t.Helper()
	for _, c := range card.Native.(Native).controls {
		if c.tag != "input" && wanted(c.Control) {
			return c
		}
	}
	s.t.Fatalf("no such control on %v", card)
	return control{}
}

// Choose implements standin.Chat. A long list of options is a menu, which takes a Submit.
func (s *Server) Choose(by standin.User, card standin.Message, label string) standin.Toast {
	s.t.Helper()
	if s.find(card, standin.IsOption(label)).Data != "" {
		return s.Write(by, card, "", standin.IsOption(label))
	}
	s.Tick(by, card, label)
	return s.Submit(by, card)
}

// Hold implements standin.Chat.
func (s *Server) Hold(by standin.User, card standin.Message, label string) standin.Toast {
	s.t.Helper()
	s.Write(by, card, "", standin.IsHold)
	return s.Choose(by, s.room.AwaitRepaint(card), label)
}

// Tick implements standin.Chat. Nothing is sent until the form is.
func (s *Server) Tick(by standin.User, card standin.Message, label string) {
	s.t.Helper()
	c, v := s.find(card, standin.IsOption(label)), viewer{by, card.ID}
	before := len(s.ticks[v])
	if s.ticks[v] = slices.DeleteFunc(s.ticks[v], func(other control) bool { return other.Label == c.Label }); len(s.ticks[v]) == before {
		s.ticks[v] = append(s.ticks[v], c)
	}
}

// Submit implements standin.Chat.
func (s *Server) Submit(by standin.User, card standin.Message) standin.Toast {
	s.t.Helper()
	return s.Write(by, card, "", standin.IsSubmit)
}

// Skip implements standin.Chat.
func (s *Server) Skip(by standin.User, card standin.Message) standin.Toast {
	s.t.Helper()
	return s.Write(by, card, "", standin.IsSkip)
}

// Write fills in the card's text field, and clicks a button.
func (s *Server) Write(by standin.User, card standin.Message, text string, button func(standin.Control) bool) standin.Toast {
	s.t.Helper()
	return s.Click(by, card, s.Action(by, card, text, button))
}

// Action returns the action of a click on a button, as Feishu reports it.
func (s *Server) Action(by standin.User, card standin.Message, text string, button func(standin.Control) bool) map[string]any {
	s.t.Helper()
	c := s.find(card, button)
	action := object{"tag": c.tag, "value": c.value}
	if !c.submits {
		return action
	}
	form := object{}
	for _, field := range card.Native.(Native).controls {
		switch field.tag {
		case "input":
			form[field.name] = text
		case "checker":
			form[field.name] = false
		}
	}
	for _, tick := range s.ticks[viewer{by, card.ID}] {
		switch tick.tag {
		case "checker":
			form[tick.name] = true
		case "select_static":
			form[tick.name] = tick.value
		default:
			form[tick.name] = append(list(form[tick.name]), tick.value)
		}
	}
	action["name"], action["form_value"] = c.name, form
	return action
}

// Click reports an action on a card, and shows the response. A click is never delivered again.
func (s *Server) Click(by standin.User, card standin.Message, action map[string]any) standin.Toast {
	responded := make(chan struct{})
	defer close(responded)
	s.locked(func() { s.clicking[card.ID] = responded })
	data, acked := s.deliver("card.action.trigger", object{
		"operator": object{"open_id": s.UserID(by)}, "token": "c-" + rand.Text(), "host": "im_message", "action": action,
		"context": object{"open_message_id": card.ID, "open_chat_id": chatIDs[card.In]},
	})
	var response struct {
		Toast *struct {
			Type, Content string
			I18n          map[string]string
		}
		Card *struct {
			Type string
			Data json.RawMessage
		}
	}
	if err := standin.Decode(string(data), &response); acked && (err != nil || string(data) == "null") {
		s.room.Violate("the response to a click is %q: %v", data, err)
	}
	toast := ""
	if t := response.Toast; t != nil {
		if toast = t.Content; !slices.Contains([]string{"info", "success", "warning", "error"}, t.Type) {
			s.room.Violate("a toast has the type %q", t.Type)
		}
	}
	if c := response.Card; c != nil {
		painted, err := readCard(string(c.Data))
		if painted.ID = card.ID; err != nil || c.Type != "raw" {
			s.room.Violate("the card in a response, of type %q: %v", c.Type, err)
		} else if !s.quirk().NoResponses {
			s.room.Repaint(painted)
		}
	}
	return func() string { return toast }
}

var address = regexp.MustCompile(`https?://\S+`)

// Say implements standin.Chat.
func (s *Server) Say(typed standin.Typed) {
	text := address.ReplaceAllString(typed.Text, "[$0]($0)")
	if link := typed.Link; link.Word != "" {
		text = strings.Replace(text, link.Word, "["+link.Word+"]("+link.Address+")", 1)
	}
	if typed.Mention {
		text = botKey + " " + text
	}
	switch {
	case typed.Media == standin.Voice:
		s.SayRaw(typed, "audio", `{"file_key":"file_1","duration":2000}`)
	case typed.Media == standin.Photo && text == "":
		s.SayRaw(typed, "image", `{"image_key":"img_1"}`)
	case typed.Media == standin.Photo:
		s.SayRaw(typed, "post", encode(object{"title": "", "content": [][]object{{{"tag": "text", "text": text}}, {{"tag": "img", "image_key": "img_1"}}}}))
	default:
		s.SayRaw(typed, "text", encode(object{"text": text}))
	}
}

// SayRaw is Say for a message of any type, whose content is given in place of its text.
func (s *Server) SayRaw(typed standin.Typed, kind, content string) {
	m := said{in: typed.In, sender: s.UserID(typed.By), kind: kind, content: content, mentionsBot: typed.Mention}
	if typed.Quote != nil {
		m.in, m.parent = typed.Quote.In, typed.Quote.ID
	}
	m = s.record(m)
	if m.in == standin.Group && !m.mentionsBot && s.quirk().NoGroupScope {
		return
	}
	message := object{
		"message_id": m.id, "create_time": strconv.FormatInt(m.created, 10), "chat_id": chatIDs[m.in],
		"chat_type": []string{standin.Direct: "p2p", standin.Group: "group"}[m.in], "message_type": kind, "content": content,
	}
	if m.parent != "" {
		message["parent_id"], message["root_id"] = m.parent, m.parent
	}
	if m.mentionsBot {
		message["mentions"] = []object{{"key": botKey, "id": object{"open_id": botID}, "mentioned_type": "bot", "name": "Beckon"}}
	}
	event := object{"sender": object{"sender_id": object{"open_id": m.sender}, "sender_type": "user"}, "message": message}
	s.deliverMessage(event)
	if typed.Twice {
		s.deliverMessage(event)
	}
}

// Command implements standin.Chat.
func (s *Server) Command(by standin.User, in standin.Place, name string) {
	s.Say(standin.Typed{By: by, In: in, Text: "/" + name, Mention: in == standin.Group})
}
