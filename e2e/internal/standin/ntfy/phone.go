package ntfy

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/beckon/beckon/e2e/internal/standin"
)

// Notification is a message as the server gives it to the app. It is a standin.Message's Native.
type Notification struct {
	Event, Title, Message, Click string
	SequenceID                   string `json:"sequence_id"`
	ContentType                  string `json:"content_type"`
	Priority                     int
	Actions                      []Action
}

// Action is a button.
type Action struct {
	Action, Label, URL, Method, Body string
	Headers                          map[string]string
}

// control finds Beckon's action among the words of the body.
func (a Action) control() standin.Control {
	return standin.Control{Label: a.Label, Data: append(strings.Fields(a.Body), "", "")[1]}
}

// Subscribe has the phone show a topic's messages, those in the cache included.
func (s *Server) Subscribe(topic string) {
	s.t.Helper()
	req, _ := http.NewRequestWithContext(s.t.Context(), http.MethodGet, "http://ntfy/"+topic+"/json?since=all", nil)
	if s.Token != "" {
		req.Header.Set("Authorization", "Bearer "+s.Token)
	}
	resp, err := s.direct.Do(req) //nolint:bodyclose // the reader below closes it
	if err != nil || resp.StatusCode != http.StatusOK {
		s.t.Fatalf("the phone cannot subscribe: %v, %v", resp, err)
	}
	go func() {
		defer resp.Body.Close()
		for lines := json.NewDecoder(resp.Body); ; {
			var n Notification
			if lines.Decode(&n) != nil {
				return
			}
			if n.Event == "message" {
				s.show(n)
			}
		}
	}()
}

// show takes a message in. One with a known sequence id replaces the last, and one with no title is a toast.
func (s *Server) show(n Notification) {
	m := standin.Message{ID: n.SequenceID, Text: n.Title + "\n" + n.Message, Silent: n.Priority == 1 || n.Priority == 2, Native: n}
	for _, a := range n.Actions {
		m.AddControl(a.control())
	}
	if encoded, _ := json.Marshal(n); len(encoded) > 4000 || n.ContentType != "" {
		s.room.Violate("a push relay would cut a message of %d bytes, or its type %q makes it markup", len(encoded), n.ContentType)
	}
	if n.Title != "" && !s.room.Repaint(m) {
		s.room.Post(m)
	}
	defer s.room.Wake()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen++; n.Title == "" {
		s.toasts = append(s.toasts, n.Message)
	}
}

// Toasts returns what Beckon has said of the presses that it refused.
func (s *Server) Toasts() []string {
	s.Drain()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.toasts)
}

// Drain waits until the phone has all that the server has taken from Beckon.
func (s *Server) Drain() {
	s.t.Helper()
	s.room.Await("the phone to catch up", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.seen >= s.published
	})
}

// Post writes to a topic as anybody can: with no token.
func (s *Server) Post(address, body string) {
	s.t.Helper()
	phone := http.Client{Transport: &http.Transport{DisableKeepAlives: true}} // a kept connection may have been dropped
	resp, err := phone.Post(address, "text/plain", strings.NewReader(body))
	if err != nil || resp.StatusCode != http.StatusOK {
		s.t.Fatalf("posting to a topic: %v, %v", resp, err)
	}
	resp.Body.Close()
}

func (s *Server) press(card standin.Message, wanted func(standin.Control) bool) standin.Toast {
	s.t.Helper()
	actions := card.Native.(Notification).Actions
	i := slices.IndexFunc(actions, func(a Action) bool { return wanted(a.control()) })
	if i < 0 {
		s.t.Fatalf("no such button on %v", card)
	}
	a := actions[i]
	if a.Action != "http" || a.Method != "" || a.Headers != nil || !strings.HasPrefix(a.URL, s.URL+"/") {
		s.t.Fatalf("a button must post to the same server, with no headers: %+v", a)
	}
	s.mu.Lock()
	before := len(s.toasts)
	s.mu.Unlock()
	s.Post(a.URL, a.Body)
	return func() (toast string) {
		s.t.Helper()
		s.room.Await("a word about the press", func() bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			if len(s.toasts) > before {
				toast = s.toasts[before]
			}
			return toast != ""
		})
		return toast
	}
}

// Choose implements standin.Chat. Its toast comes only for a press that is refused.
func (s *Server) Choose(_ standin.User, card standin.Message, label string) standin.Toast {
	s.t.Helper()
	return s.press(card, standin.IsOption(label))
}

// Skip implements standin.Chat.
func (s *Server) Skip(_ standin.User, card standin.Message) standin.Toast {
	s.t.Helper()
	return s.press(card, standin.IsSkip)
}

func (s *Server) cannot(what string) standin.Toast {
	s.t.Helper()
	s.t.Fatalf("nobody can %s in ntfy", what)
	return nil
}

// Hold implements standin.Chat, by failing the test.
func (s *Server) Hold(standin.User, standin.Message, string) standin.Toast {
	return s.cannot("hold an answer")
}

// Tick implements standin.Chat, by failing the test.
func (s *Server) Tick(standin.User, standin.Message, string) { s.cannot("tick") }

// Submit implements standin.Chat, by failing the test.
func (s *Server) Submit(standin.User, standin.Message) standin.Toast { return s.cannot("submit") }

// Say implements standin.Chat, by failing the test.
func (s *Server) Say(standin.Typed) { s.cannot("type") }

// Command implements standin.Chat, by failing the test.
func (s *Server) Command(standin.User, standin.Place, string) { s.cannot("give a command") }
