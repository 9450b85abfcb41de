package telegram

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/e2e/internal/standin"
)

func user(u standin.User) object {
	return object{"id": userID(u), "is_bot": false, "first_name": u.String()}
}

// press sends a button's data, with the message as Telegram now has it.
func (s *Server) press(by standin.User, card standin.Message, wanted func(standin.Control) bool) standin.Toast {
	s.t.Helper()
	buttons := slices.Concat(card.Native.(message).keyboard...)
	i := slices.IndexFunc(buttons, func(b button) bool { return wanted(b.control()) })
	if i < 0 {
		s.t.Fatalf("no such button on %v", card)
	}
	now, _ := s.room.Message(card.ID)
	id, answer := rand.Text(), new(toast)
	s.mu.Lock()
	s.toasts[id] = answer
	s.mu.Unlock()
	s.push("callback_query", object{
		"id": id, "from": user(by), "chat_instance": "1", "data": buttons[i].Data, "message": now.Native.(message).wire(),
	})
	return func() (text string) {
		s.t.Helper()
		s.room.Await("the click to be answered", func() bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			text = answer.text
			return answer.answered
		})
		return text
	}
}

// Choose implements standin.Chat.
func (s *Server) Choose(by standin.User, card standin.Message, label string) standin.Toast {
	s.t.Helper()
	return s.press(by, card, standin.IsOption(label))
}

// Hold implements standin.Chat.
func (s *Server) Hold(by standin.User, card standin.Message, label string) standin.Toast {
	s.t.Helper()
	s.press(by, card, standin.IsHold)
	return s.Choose(by, s.room.AwaitRepaint(card), label)
}

// Tick implements standin.Chat. It does not wait for the keyboard to be redrawn, and nor do people.
func (s *Server) Tick(by standin.User, card standin.Message, label string) {
	s.t.Helper()
	now, _ := s.room.Message(card.ID)
	s.press(by, now, standin.IsOption(label))()
}

// Submit implements standin.Chat.
func (s *Server) Submit(by standin.User, card standin.Message) standin.Toast {
	s.t.Helper()
	return s.press(by, card, standin.IsSubmit)
}

// Skip implements standin.Chat.
func (s *Server) Skip(by standin.User, card standin.Message) standin.Toast {
	s.t.Helper()
	return s.press(by, card, standin.IsSkip)
}

// Say implements standin.Chat. The bot hears everything in the group, as an administrator would.
func (s *Server) Say(typed standin.Typed) { s.say(typed) }

// SayAndEdit is Say. The function that it returns changes the message's text.
func (s *Server) SayAndEdit(typed standin.Typed) (edit func(text string)) {
	m := s.say(typed)
	return func(text string) {
		edited := maps.Clone(m)
		edited["text"], edited["edit_date"] = text, time.Now().Unix()
		s.push("edited_message", edited)
	}
}

func (s *Server) say(typed standin.Typed) object {
	m := object{"date": time.Now().Unix(), "from": user(typed.By)}
	if typed.Quote != nil {
		now, _ := s.room.Message(typed.Quote.ID)
		typed.In, m["reply_to_message"] = now.In, now.Native.(message).wire()
	}
	m["message_id"], m["chat"] = s.nextID(typed.In), chat(typed.In)
	text, entities := typed.Text, []object{}
	if typed.Mention {
		text, entities = "@"+Username+" "+text, append(entities, object{"type": "mention", "offset": 0, "length": 1 + len(Username)})
	} else if command, _, _ := strings.Cut(text, " "); strings.HasPrefix(text, "/") {
		entities = append(entities, object{"type": "bot_command", "offset": 0, "length": units(command)})
	}
	if link := typed.Link; link.Word != "" {
		before, _, _ := strings.Cut(text, link.Word)
		entities = append(entities, object{"type": "text_link", "offset": units(before), "length": units(link.Word), "url": link.Address})
	}
	switch file := (object{"file_id": "f1", "file_unique_id": "u1"}); typed.Media {
	case standin.NoMedia:
		m["text"], m["entities"] = text, entities
	case standin.Photo:
		m["photo"], m["caption"], m["caption_entities"] = []object{file}, text, entities
	case standin.Voice:
		m["voice"], m["caption"], m["caption_entities"] = file, text, entities
	}
	s.push("message", m)
	if typed.Twice {
		s.push("message", m)
	}
	return m
}

// Command implements standin.Chat.
func (s *Server) Command(by standin.User, in standin.Place, name string) {
	if in == standin.Group {
		name += "@" + Username
	}
	s.Say(standin.Typed{By: by, In: in, Text: "/" + name})
}
