package slack

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"github.com/beckon/beckon/e2e/internal/standin"
)

// response is what a response_url stands for.
type response struct {
	user    string
	in      standin.Place
	toClick bool
	uses    int
}

func (s *Server) responseURL(r response) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := rand.Text()
	s.responses[id] = &r
	return s.URL + "/respond/" + id
}

// respond takes an ephemeral message. That to a click is its toast, and that to a command is a message of the room.
func (s *Server) respond(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	to := s.responses[r.PathValue("id")]
	usable := to != nil && to.uses < 5
	if usable {
		to.uses++
	}
	s.mu.Unlock()
	if !usable {
		http.Error(w, "used_url", http.StatusNotFound)
		return
	}
	var body struct {
		Type    string `json:"response_type"`
		Replace *bool  `json:"replace_original"`
		Text    string
		Blocks  json.RawMessage
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil {
		http.Error(w, "invalid_payload", http.StatusBadRequest)
		return
	}
	m := message{in: to.in, ts: s.stamp()}
	err := m.read(&http.Request{Form: url.Values{"text": {body.Text}, "blocks": {string(body.Blocks)}}})
	if m.ephemeral = true; err != nil || body.Type != "ephemeral" || body.Replace == nil || *body.Replace {
		s.room.Violate("a response must be ephemeral, and must say that it leaves the card alone: %+v, %v", body, err)
		http.Error(w, "invalid_blocks", http.StatusBadRequest)
		return
	}
	if to.toClick {
		s.mu.Lock()
		s.whispers[to.user] = append(s.whispers[to.user], m.seen().Text)
		s.mu.Unlock()
		s.room.Wake()
	} else {
		s.room.Post(m.seen())
	}
	_, _ = io.WriteString(w, "ok") // the caller may have been killed
}
