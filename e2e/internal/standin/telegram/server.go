// Package telegram is a stand-in for Telegram's Bot API.
package telegram

import (
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/standin"
)

// The bot.
const (
	Token    = "4242:stand-in-secret"
	Username = "beckon_test_bot"
	botID    = 4242
)

const groupID = -1001234567890 // needs 64 bits

type object = map[string]any

// Server is one bot's view of Telegram.
type Server struct {
	URL  string
	t    testing.TB
	room *standin.Room
	http *httptest.Server

	mu       sync.Mutex
	lastID   map[int64]int // of a message, by chat
	updates  []update      // not yet confirmed
	updateID int
	poll     chan struct{}     // closed to end the poll in progress
	arrived  chan struct{}     // closed and replaced at each update
	toasts   map[string]*toast // by callback query
	webhook  bool
	revoked  bool
	closed   bool // the group's General topic
}

type update struct {
	id    int
	kind  string
	value object
}

type toast struct {
	text     string
	answered bool
}

// New starts a server that lives as long as the test.
func New(t testing.TB) *Server {
	s := &Server{
		t: t, room: standin.NewRoom(t), updateID: 7000,
		lastID: map[int64]int{}, arrived: make(chan struct{}), toasts: map[string]*toast{},
	}
	s.http = s.room.Serve(http.HandlerFunc(s.serve), s.Drop)
	s.URL = s.http.URL
	return s
}

// Name implements standin.Chat.
func (s *Server) Name() string { return "telegram" }

// Credentials implements standin.Chat.
func (s *Server) Credentials() string { return fmt.Sprintf("token = %q\napi_url = %q", Token, s.URL) }

// UserID implements standin.Chat.
func (s *Server) UserID(u standin.User) string { return strconv.FormatInt(userID(u), 10) }

// PlaceID implements standin.Chat.
func (s *Server) PlaceID(p standin.Place) string { return strconv.FormatInt(chatID(p), 10) }

// Room implements standin.Chat.
func (s *Server) Room() *standin.Room { return s.room }

// Drop implements standin.Chat.
func (s *Server) Drop() { s.http.CloseClientConnections() }

// SetWebhook makes the bot one that has a webhook, or no longer has.
func (s *Server) SetWebhook(set bool) { s.upset(&s.webhook, set) }

// Revoke makes the token invalid, or valid again.
func (s *Server) Revoke(revoked bool) { s.upset(&s.revoked, revoked) }

// CloseTopic closes the group's General topic, or opens it again.
func (s *Server) CloseTopic(closed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = closed
}

func (s *Server) upset(flag *bool, value bool) {
	s.mu.Lock()
	*flag = value
	s.mu.Unlock()
	s.Drop()
}

// AwaitConfirmed waits until no update would come again. A bot confirms with its
// next poll, which may arrive after its reply or toast does.
func (s *Server) AwaitConfirmed() {
	s.t.Helper()
	s.room.Await("every update to be confirmed", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(s.updates) == 0
	})
}

func userID(u standin.User) int64 { return 5_000_000_001 + int64(u) }

func chatID(p standin.Place) int64 {
	if p == standin.Group {
		return groupID
	}
	return userID(standin.Owner)
}

// failure is a response with ok false.
type failure struct {
	code        int
	description string
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	result, failed := s.call(r)
	body := object{"ok": true, "result": result}
	w.Header().Set("Content-Type", "application/json")
	if failed != nil {
		body = object{"ok": false, "error_code": failed.code, "description": failed.description}
		if failed.code == http.StatusTooManyRequests {
			body["parameters"] = object{"retry_after": 1}
		}
		w.WriteHeader(failed.code)
	}
	_ = json.NewEncoder(w).Encode(body) // the caller may have been killed
}

func (s *Server) call(r *http.Request) (any, *failure) {
	methods := map[string]func(*http.Request) (any, *failure){
		"getMe":                  func(*http.Request) (any, *failure) { return bot(), nil },
		"setMyCommands":          s.setMyCommands,
		"getUpdates":             s.getUpdates,
		"sendMessage":            s.sendMessage,
		"editMessageText":        s.editMessage,
		"editMessageReplyMarkup": s.editMessage,
		"answerCallbackQuery":    s.answerCallbackQuery,
	}
	err := r.ParseForm()
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" {
		err = r.ParseMultipartForm(1 << 20)
	}
	if err != nil {
		return nil, &failure{http.StatusBadRequest, "Bad Request: unreadable form"}
	}
	s.mu.Lock()
	revoked := s.revoked
	s.mu.Unlock()
	folder, name := path.Split(r.URL.Path)
	switch {
	case revoked || folder != "/bot"+Token+"/":
		return nil, &failure{http.StatusUnauthorized, "Unauthorized"}
	case methods[name] == nil:
		s.room.Violate("unknown method %s", name)
		return nil, &failure{http.StatusNotFound, "Not Found"}
	}
	return methods[name](r)
}

// refuse is a 400 that a correct bot never gets.
func (s *Server) refuse(format string, args ...any) *failure {
	s.room.Violate(format, args...)
	return &failure{http.StatusBadRequest, "Bad Request: " + fmt.Sprintf(format, args...)}
}

func bot() object {
	return object{"id": botID, "is_bot": true, "first_name": "Beckon", "username": Username}
}

func (s *Server) setMyCommands(r *http.Request) (any, *failure) {
	var commands []struct{ Command, Description string }
	if err := json.Unmarshal([]byte(r.FormValue("commands")), &commands); err != nil {
		return nil, s.refuse("can't parse commands: %v", err)
	}
	for _, c := range commands {
		if c.Command == "" || c.Command[0] == '/' || c.Description == "" {
			return nil, s.refuse("BOT_COMMAND_INVALID: %+v", c)
		}
	}
	return true, nil
}

func (s *Server) push(kind string, value object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.updateID++
	s.updates = append(s.updates, update{s.updateID, kind, value})
	close(s.arrived)
	s.arrived = make(chan struct{})
}

func (s *Server) getUpdates(r *http.Request) (any, *failure) {
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	seconds, _ := strconv.Atoi(r.FormValue("timeout"))
	var allowed []string
	if err := json.Unmarshal([]byte(r.FormValue("allowed_updates")), &allowed); err != nil || offset < 0 {
		return nil, s.refuse("a poll must state allowed_updates, and a negative offset discards the backlog: %v", r.Form)
	}
	s.mu.Lock()
	if s.webhook {
		s.mu.Unlock()
		return nil, &failure{http.StatusConflict, "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first"}
	}
	if s.poll != nil {
		close(s.poll)
	}
	superseded := make(chan struct{})
	s.poll = superseded
	s.updates = slices.DeleteFunc(s.updates, func(u update) bool { return u.id < offset })
	s.mu.Unlock()

	defer s.room.Connect()()
	timeout := time.After(time.Duration(min(seconds, 50)) * time.Second)
	for {
		batch, arrived := s.batch(allowed)
		if len(batch) > 0 {
			return batch, nil
		}
		select {
		case <-arrived:
		case <-superseded:
			return nil, &failure{http.StatusConflict, "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running"}
		case <-timeout:
			return []object{}, nil
		case <-r.Context().Done():
			return []object{}, nil
		}
	}
}

func (s *Server) batch(allowed []string) (batch []object, arrived <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range s.updates {
		if slices.Contains(allowed, u.kind) && len(batch) < 100 {
			batch = append(batch, object{"update_id": u.id, u.kind: u.value})
		}
	}
	return batch, s.arrived
}

func (s *Server) answerCallbackQuery(r *http.Request) (any, *failure) {
	text := r.FormValue("text")
	if units(text) > 200 {
		return nil, s.refuse("MESSAGE_TOO_LONG: a toast of %d characters", units(text))
	}
	defer s.room.Wake()
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.toasts[r.FormValue("callback_query_id")]
	if t == nil || t.answered {
		return nil, &failure{http.StatusBadRequest, "Bad Request: query is too old and response timeout expired or query ID is invalid"}
	}
	*t = toast{text, true}
	return true, nil
}
