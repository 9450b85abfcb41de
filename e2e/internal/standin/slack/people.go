package slack

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/beckon/beckon/e2e/internal/standin"
)

// viewer is one person looking at one card. Each has their own ticks.
type viewer struct {
	user standin.User
	card string
}

func (s *Server) find(card standin.Message, wanted func(standin.Control) bool) (int, control) {
	s.t.Helper()
	controls := card.Native.(message).controls
	i := slices.IndexFunc(controls, func(c control) bool { return wanted(c.control()) })
	if i < 0 {
		s.t.Fatalf("no such control on %v", card)
	}
	return i, controls[i]
}

// state returns state.values: what the viewer has ticked and written on the card.
func (s *Server) state(v viewer, m message, written string) map[string]map[string]object {
	values := map[string]map[string]object{}
	for i, c := range m.controls {
		if c.kind == "button" {
			continue
		}
		if values[c.block] == nil {
			values[c.block] = map[string]object{}
		}
		if values[c.block][c.action] == nil {
			values[c.block][c.action] = object{"type": c.kind}
		}
		value, option := values[c.block][c.action], object{"value": c.value, "text": object{"type": "plain_text", "text": c.label}}
		switch {
		case c.kind == "plain_text_input" && written != "":
			value["value"] = written
		case !s.ticks[v][i]:
		case c.kind == "static_select":
			value["selected_option"] = option
		default:
			selected, _ := value["selected_options"].([]object)
			value["selected_options"] = append(selected, option)
		}
	}
	return values
}

// act sends the block_actions for a control, and waits for its ack.
func (s *Server) act(by standin.User, card standin.Message, c control, written string) standin.Toast {
	s.t.Helper()
	m, user := card.Native.(message), s.UserID(by)
	before, _ := s.room.Message(card.ID)
	s.mu.Lock()
	heard := len(s.whispers[user])
	s.mu.Unlock()
	acked := s.deliver("interactive", object{
		"type": "block_actions", "user": object{"id": user, "username": strings.ToLower(by.String()), "name": strings.ToLower(by.String())},
		"response_url": s.responseURL(response{user: user, in: m.in, toClick: true}),
		"trigger_id":   s.stamp(), "channel": object{"id": channelOf(m.in)}, "message": m.wire(),
		"container": object{"type": "message", "channel_id": channelOf(m.in), "message_ts": m.ts},
		"actions":   []object{{"type": c.kind, "block_id": c.block, "action_id": c.action, "value": c.value, "action_ts": s.stamp()}},
		"state":     object{"values": s.state(viewer{by, card.ID}, m, written)},
	}, 0)()
	// Slack has no toasts: a refusal is an ephemeral message, and an answer repaints the card.
	return func() (toast string) {
		s.t.Helper()
		s.room.Await("an ephemeral message", func() bool {
			now, _ := s.room.Message(card.ID)
			s.mu.Lock()
			defer s.mu.Unlock()
			if len(s.whispers[user]) > heard {
				toast = s.whispers[user][heard]
			}
			return !acked || toast != "" || before.Live() && !now.Live()
		})
		return toast
	}
}

// Choose implements standin.Chat. A long list of options is a menu, which takes a Submit.
func (s *Server) Choose(by standin.User, card standin.Message, label string) standin.Toast {
	s.t.Helper()
	if _, c := s.find(card, standin.IsOption(label)); c.kind == "button" {
		return s.act(by, card, c, "")
	}
	s.Tick(by, card, label)
	return s.Submit(by, card)
}

// Write fills in the card's text field, and clicks a button.
func (s *Server) Write(by standin.User, card standin.Message, text string, button func(standin.Control) bool) standin.Toast {
	s.t.Helper()
	_, c := s.find(card, button)
	return s.act(by, card, c, text)
}

// Hold implements standin.Chat.
func (s *Server) Hold(by standin.User, card standin.Message, label string) standin.Toast {
	s.t.Helper()
	s.Write(by, card, "", standin.IsHold)
	return s.Choose(by, s.room.AwaitRepaint(card), label)
}

// Tick implements standin.Chat.
func (s *Server) Tick(by standin.User, card standin.Message, label string) {
	s.t.Helper()
	i, c := s.find(card, standin.IsOption(label))
	v := viewer{by, card.ID}
	if s.ticks[v] == nil {
		s.ticks[v] = map[int]bool{}
	}
	s.ticks[v][i] = !s.ticks[v][i]
	s.act(by, card, c, "")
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

var (
	escape  = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	address = regexp.MustCompile(`https?://\S+`)
)

// Say implements standin.Chat. A quote is a reply in the card's thread. Slack gives
// up on an event within minutes, so one that finds Beckon away is only in the history.
func (s *Server) Say(typed standin.Typed) {
	s.t.Helper()
	s.say(typed)
}

// SayAndEdit is Say. The function that it returns changes the message's text.
func (s *Server) SayAndEdit(typed standin.Typed) (edit func(text string)) {
	s.t.Helper()
	said := s.say(typed)
	return func(text string) {
		edited, ts := maps.Clone(said), s.stamp()
		edited["text"], edited["edited"] = escape.Replace(text), object{"user": said["user"], "ts": ts}
		s.event(object{
			"type": "message", "subtype": "message_changed", "hidden": true, "channel": said["channel"], "ts": ts, "message": edited, "previous_message": said,
		}, 0)()
	}
}

func (s *Server) say(typed standin.Typed) object {
	s.t.Helper()
	thread := ""
	if typed.Quote != nil {
		m := typed.Quote.Native.(message)
		typed.In, thread = m.in, cmp.Or(m.thread, m.ts)
	}
	text := address.ReplaceAllString(escape.Replace(typed.Text), "<$0>")
	if link := typed.Link; link.Word != "" {
		text = strings.Replace(text, link.Word, "<"+escape.Replace(link.Address)+"|"+link.Word+">", 1)
	}
	if typed.Mention {
		text = "<@" + botUser + "> " + text
	}
	said := object{
		"type": "message", "channel": channelOf(typed.In), "channel_type": map[standin.Place]string{standin.Direct: "im", standin.Group: "channel"}[typed.In],
		"user": s.UserID(typed.By), "text": text, "ts": s.stamp(), "thread_ts": thread,
	}
	if typed.Media != standin.NoMedia {
		kind := map[standin.Media]string{standin.Photo: "image/png", standin.Voice: "audio/webm"}[typed.Media]
		said["subtype"], said["files"] = "file_share", []object{{"id": "F1", "mimetype": kind}}
	}
	s.mu.Lock()
	s.history = append(s.history, said)
	s.mu.Unlock()
	s.event(said, 0)()
	if typed.Mention && typed.In == standin.Group {
		again := maps.Clone(said)
		again["type"] = "app_mention"
		delete(again, "channel_type")
		s.event(again, 0)()
	}
	if typed.Twice {
		s.event(said, 1)()
	}
	return said
}

// Command implements standin.Chat.
func (s *Server) Command(by standin.User, in standin.Place, name string) {
	s.t.Helper()
	s.deliver("slash_commands", object{
		"command": "/beckon", "text": name, "user_id": s.UserID(by), "user_name": strings.ToLower(by.String()),
		"channel_id": channelOf(in), "trigger_id": s.stamp(), "is_enterprise_install": "false",
		"response_url": s.responseURL(response{user: s.UserID(by), in: in}),
	}, 0)()
}
