package telegram

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/beckon/beckon/e2e/internal/standin"
)

// message is one of the bot's messages.
type message struct {
	id       int
	in       standin.Place
	date     int64
	text     string
	entities []entity
	keyboard [][]button
}

type entity struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

type button struct {
	Text  string `json:"text"`
	Data  string `json:"callback_data,omitempty"`
	Style string `json:"style,omitempty"`
}

func (b button) control() standin.Control { return standin.Control{Label: b.Text, Data: b.Data} }

var tooFast = &failure{http.StatusTooManyRequests, "Too Many Requests: retry after 1"}

func (s *Server) place(r *http.Request) (standin.Place, *failure) {
	for _, p := range []standin.Place{standin.Direct, standin.Group} {
		if r.FormValue("chat_id") == s.PlaceID(p) {
			return p, nil
		}
	}
	return 0, &failure{http.StatusBadRequest, "Bad Request: chat not found"}
}

// admit counts a message or an edit. Telegram lets short bursts pass.
func (s *Server) admit(in standin.Place) bool {
	if in == standin.Group {
		return s.room.Admit("20 messages a minute to a group", 3*time.Second, 20)
	}
	return s.room.Admit("1 message a second to a chat", time.Second, 10)
}

func (s *Server) nextID(in standin.Place) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID[chatID(in)]++
	return s.lastID[chatID(in)]
}

func (s *Server) sendMessage(r *http.Request) (any, *failure) {
	in, failed := s.place(r)
	if failed != nil {
		return nil, failed
	}
	m := message{in: in, date: time.Now().Unix()}
	if err := m.read(r); err != nil {
		return nil, s.refuse("%v", err)
	}
	if !s.admit(in) {
		return nil, tooFast
	}
	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if closed && in == standin.Group {
		return nil, &failure{http.StatusBadRequest, "Bad Request: TOPIC_CLOSED"}
	}
	fault := s.room.NextFault()
	switch fault {
	case standin.NoVerdict:
		return object{}, nil
	case standin.TryAgain:
		return nil, tooFast
	case standin.Permanent:
		return nil, &failure{http.StatusForbidden, "Forbidden: bot was blocked by the user"}
	}
	m.id = s.nextID(in)
	seen := m.seen()
	seen.Silent = r.FormValue("disable_notification") == "true"
	s.room.Post(seen)
	if fault == standin.NoResponse {
		panic(http.ErrAbortHandler)
	}
	return m.wire(), nil
}

func (s *Server) editMessage(r *http.Request) (any, *failure) {
	in, failed := s.place(r)
	if failed != nil {
		return nil, failed
	}
	id, _ := strconv.Atoi(r.FormValue("message_id"))
	seen, ok := s.room.Message(message{id: id, in: in}.key())
	if !ok {
		return nil, &failure{http.StatusBadRequest, "Bad Request: message to edit not found"}
	}
	old := seen.Native.(message)
	m := old
	read := m.read
	if strings.HasSuffix(r.URL.Path, "Markup") {
		read = m.readKeyboard
	}
	if err := read(r); err != nil {
		return nil, s.refuse("%v", err)
	}
	if !s.admit(in) {
		return nil, tooFast
	}
	if reflect.DeepEqual(m, old) {
		return nil, &failure{http.StatusBadRequest, "Bad Request: message is not modified: specified new message content and reply markup are exactly the same"}
	}
	s.room.Repaint(m.seen())
	return m.wire(), nil
}

func (m *message) read(r *http.Request) error {
	m.text, m.entities = r.FormValue("text"), nil
	var preview struct {
		Disabled bool `json:"is_disabled"`
	}
	err := errors.Join(
		standin.Decode(cmp.Or(r.FormValue("entities"), "null"), &m.entities),
		standin.Decode(cmp.Or(r.FormValue("link_preview_options"), "null"), &preview))
	switch {
	case err != nil:
		return err
	case r.FormValue("parse_mode") != "":
		return errors.New("parse_mode would read an agent's words as markup")
	case !preview.Disabled:
		return errors.New("a link preview would fetch any address that an agent writes")
	case strings.TrimSpace(m.text) == "" || !utf8.ValidString(m.text):
		return errors.New("message text is empty, or not UTF-8")
	case units(m.text) > 4096:
		return fmt.Errorf("message is too long: %d", units(m.text))
	case len(m.entities) > 100:
		return fmt.Errorf("%d entities: those past 100 are ignored", len(m.entities))
	}
	end := 0
	for _, e := range m.entities {
		known := slices.Contains([]string{"bold", "italic", "code", "pre", "blockquote", "expandable_blockquote"}, e.Type)
		if !known || e.Offset < end || e.Length < 1 || e.Offset+e.Length > units(m.text) {
			return fmt.Errorf("entity %+v is unknown, empty, overlapping or out of range", e)
		}
		end = e.Offset + e.Length
	}
	return m.readKeyboard(r)
}

func (m *message) readKeyboard(r *http.Request) error {
	var markup struct {
		Rows [][]button `json:"inline_keyboard"`
	}
	if field := r.FormValue("reply_markup"); field != "" {
		if err := standin.Decode(field, &markup); err != nil {
			return err
		}
		if markup.Rows == nil {
			return errors.New(`field "inline_keyboard" must be of type Array`)
		}
	}
	m.keyboard = append([][]button(nil), markup.Rows...)
	buttons := slices.Concat(m.keyboard...)
	if len(buttons) > 100 || slices.ContainsFunc(m.keyboard, func(row []button) bool { return len(row) > 8 }) {
		return fmt.Errorf("reply markup is too long: %d buttons, or more than 8 in a row", len(buttons))
	}
	for _, b := range buttons {
		if strings.TrimSpace(b.Text) == "" || len(b.Data) < 1 || len(b.Data) > 64 {
			return fmt.Errorf("BUTTON_DATA_INVALID: %+v", b)
		}
	}
	return nil
}

func units(s string) int { return len(utf16.Encode([]rune(s))) }

func (m message) key() string { return fmt.Sprintf("%d/%d", chatID(m.in), m.id) }

// linkable is what Telegram's apps turn into a mention or a command.
var linkable = regexp.MustCompile(`(?:^|[^\pL\pN_])(@\w+)|(?:^|[^\pL\pN_/])(/\w+)`)

func (m message) seen() standin.Message {
	seen := standin.Message{ID: m.key(), In: m.in, Text: m.text, Native: m}
	for _, b := range slices.Concat(m.keyboard...) {
		seen.AddControl(b.control())
	}
	for _, at := range linkable.FindAllStringSubmatchIndex(m.text, -1) {
		offset := units(m.text[:max(at[2], at[4])])
		if !slices.ContainsFunc(m.entities, func(e entity) bool {
			return (e.Type == "code" || e.Type == "pre") && e.Offset <= offset && offset < e.Offset+e.Length
		}) {
			seen.Active = append(seen.Active, m.text[max(at[2], at[4]):at[1]])
		}
	}
	return seen
}

func (m message) wire() json.RawMessage {
	o := object{"message_id": m.id, "date": m.date, "chat": chat(m.in), "from": bot(), "text": m.text, "entities": m.entities}
	if len(m.keyboard) > 0 {
		o["reply_markup"] = object{"inline_keyboard": m.keyboard}
	}
	data, _ := json.Marshal(o) // plain data cannot fail
	return data
}

func chat(p standin.Place) object {
	if p == standin.Group {
		return object{"id": groupID, "type": "supergroup", "title": "Team"}
	}
	return object{"id": chatID(p), "type": "private"}
}
