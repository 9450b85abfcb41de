package telegram

import (
	"crypto/rand"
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
func (s *Server) Say(typed standin.Typed) {
	m := object{"date": time.Now().Unix(), "from": user(typed.By), "text": typed.Text}
	if typed.Quote != nil {
		now, _ := s.room.Message(typed.Quote.ID)
		typed.In, m["reply_to_message"] = now.In, now.Native.(message).wire()
	}
	m["message_id"], m["chat"] = s.nextID(typed.In), chat(typed.In)
	if typed.Mention {
		m["text"], m["entities"] = "@"+Username+" "+typed.Text, []entity{{"mention", 0, 1 + len(Username)}}
	} else if strings.HasPrefix(typed.Text, "/") {
		command, _, _ := strings.Cut(typed.Text, " ")
		m["entities"] = []entity{{"bot_command", 0, units(command)}}
	}
	s.push("message", m)
	if typed.Twice {
		s.push("message", m)
	}
}

// Command implements standin.Chat.
func (s *Server) Command(by standin.User, in standin.Place, name string) {
	if in == standin.Group {
		name += "@" + Username
	}
	s.Say(standin.Typed{By: by, In: in, Text: "/" + name})
}
