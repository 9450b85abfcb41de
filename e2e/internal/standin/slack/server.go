// Package slack is a stand-in for Slack's Web API and Socket Mode.
package slack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/standin"
)

// The app's tokens.
const (
	AppToken = "xapp-1-stand-in"
	BotToken = "xoxb-stand-in"
)

const (
	botUser       = "U0BECKON"
	botID         = "B0BECKON"
	directChannel = "D0OWNER"
	groupChannel  = "C0TEAM"
)

type object = map[string]any

// Server is one app's view of a workspace.
type Server struct {
	URL  string
	t    testing.TB
	room *standin.Room
	http *httptest.Server

	mu         sync.Mutex
	clock      time.Time // of the last message
	sockets    []*socket
	lingering  *socket                 // refreshed, and still counted in the next hello
	abandoned  int                     // dead, and counted in every hello
	acks       map[string]bool         // by envelope
	history    []object                // what people have said
	whispers   map[string][]string     // the ephemeral messages that each user has had
	ticks      map[viewer]map[int]bool // by position among the card's choices
	revoked    bool
	outside    bool                 // the app is no member of the group's channel
	unreadable int                  // this many more readings of history fail
	responses  map[string]*response // by the last part of a response_url
}

// New starts a server that lives as long as the test.
func New(t testing.TB) *Server {
	s := &Server{t: t, room: standin.NewRoom(t), acks: map[string]bool{}, whispers: map[string][]string{}, responses: map[string]*response{}, ticks: map[viewer]map[int]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serve)
	mux.HandleFunc("POST /respond/{id}", s.respond)
	mux.HandleFunc("GET /link", s.link)
	s.http = s.room.Serve(mux, s.Drop)
	s.URL = s.http.URL
	return s
}

// Name implements standin.Chat.
func (s *Server) Name() string { return "slack" }

// Credentials implements standin.Chat.
func (s *Server) Credentials() string {
	return fmt.Sprintf("app_token = %q\nbot_token = %q\napi_url = %q", AppToken, BotToken, s.URL)
}

// UserID implements standin.Chat.
func (s *Server) UserID(u standin.User) string { return "U0" + strings.ToUpper(u.String()) }

// PlaceID implements standin.Chat. The direct chat goes by its person, which is not its channel's id.
func (s *Server) PlaceID(p standin.Place) string {
	if p == standin.Direct {
		return s.UserID(standin.Owner)
	}
	return groupChannel
}

// Room implements standin.Chat.
func (s *Server) Room() *standin.Room { return s.room }

// Revoke makes the tokens invalid, or valid again.
func (s *Server) Revoke(revoked bool) {
	s.mu.Lock()
	s.revoked = revoked
	s.mu.Unlock()
	s.Drop()
}

// LeaveChannel takes the app out of the group's channel. People can still give it commands there.
func (s *Server) LeaveChannel() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outside = true
}

// FailHistory makes the next readings of history fail.
func (s *Server) FailHistory(times int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unreadable = times
}

func channelOf(p standin.Place) string {
	if p == standin.Direct {
		return directChannel
	}
	return groupChannel
}

func placeOf(channel string) (standin.Place, bool) {
	if channel == directChannel {
		return standin.Direct, true
	}
	return standin.Group, channel == groupChannel
}

// stamp returns a new message's ts.
func (s *Server) stamp() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clock = time.UnixMicro(max(time.Now().UnixMicro(), s.clock.UnixMicro()+1))
	return fmt.Sprintf("%d.%06d", s.clock.Unix(), s.clock.Nanosecond()/1000)
}

func failure(code string) object { return object{"ok": false, "error": code} }

// refuse is a failure that a correct app never gets.
func (s *Server) refuse(code string, why any) object {
	s.room.Violate("%s: %v", code, why)
	return failure(code)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body := s.call(r)
	w.Header().Set("Content-Type", "application/json")
	if body["error"] == "ratelimited" {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	if len(body) > 0 {
		body["ok"] = body["error"] == nil
	}
	_ = json.NewEncoder(w).Encode(body) // the caller may have been killed
}

func (s *Server) call(r *http.Request) object {
	if r.ParseForm() != nil {
		return failure("invalid_form_data")
	}
	method, want := r.PathValue("method"), BotToken
	if method == "apps.connections.open" {
		want = AppToken
	}
	s.mu.Lock()
	revoked := s.revoked
	s.mu.Unlock()
	switch token := cmp.Or(r.FormValue("token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); {
	case revoked:
		return failure("token_revoked")
	case token != AppToken && token != BotToken:
		return failure("invalid_auth")
	case token != want:
		return failure("not_allowed_token_type")
	}
	switch method {
	case "auth.test":
		return object{"url": "https://team.slack.example/", "team": "Team", "team_id": "T0TEAM", "user": "beckon", "user_id": botUser, "bot_id": botID}
	case "apps.connections.open":
		return object{"url": "ws" + strings.TrimPrefix(s.URL, "http") + "/link?ticket=1"}
	case "chat.postMessage":
		return s.postMessage(r)
	case "chat.update":
		return s.update(r)
	case "chat.postEphemeral":
		return s.postEphemeral(r)
	case "conversations.history", "conversations.replies":
		return s.readHistory(r, method)
	}
	return s.refuse("unknown_method", method)
}

func (s *Server) postMessage(r *http.Request) object {
	channel := r.FormValue("channel")
	if channel == s.PlaceID(standin.Direct) {
		channel = directChannel
	}
	in, ok := placeOf(channel)
	if !ok {
		return failure("channel_not_found")
	}
	s.mu.Lock()
	outside := s.outside
	s.mu.Unlock()
	if outside && in == standin.Group {
		return failure("not_in_channel")
	}
	m := message{in: in, thread: r.FormValue("thread_ts")}
	if err := m.read(r); err != nil {
		return s.refuse("invalid_blocks", err)
	}
	if r.FormValue("unfurl_links") != "false" {
		return s.refuse("invalid_arguments", "unfurling would fetch any address that an agent writes")
	}
	if !s.room.Admit("1 message a second to "+channel, time.Second, 10) { // Slack lets short bursts pass
		return failure("ratelimited")
	}
	fault := s.room.NextFault()
	switch fault {
	case standin.NoVerdict:
		return object{}
	case standin.TryAgain:
		return failure("ratelimited")
	case standin.Permanent:
		return failure("not_in_channel")
	}
	m.ts = s.stamp()
	s.room.Post(m.seen())
	s.event(m.wire(), 0) // the bot hears itself
	if fault == standin.NoResponse {
		panic(http.ErrAbortHandler)
	}
	return object{"channel": channel, "ts": m.ts, "message": m.wire()}
}

func (s *Server) update(r *http.Request) object {
	channel := r.FormValue("channel")
	if _, ok := placeOf(channel); !ok {
		return s.refuse("channel_not_found", "chat.update needs a channel's id, not "+channel)
	}
	seen, ok := s.room.Message(channel + "/" + r.FormValue("ts"))
	if !ok {
		return failure("message_not_found")
	}
	m := seen.Native.(message)
	if err := m.read(r); err != nil {
		return s.refuse("invalid_blocks", err)
	}
	if !s.room.Admit("50 updates a minute", time.Minute/50, 20) {
		return failure("ratelimited")
	}
	s.room.Repaint(m.seen())
	s.event(object{"type": "message", "subtype": "message_changed", "hidden": true, "channel": channel, "ts": s.stamp(), "message": m.wire()}, 0)
	return object{"channel": channel, "ts": m.ts}
}

func (s *Server) postEphemeral(r *http.Request) object {
	var m message
	if _, ok := placeOf(r.FormValue("channel")); !ok {
		return failure("channel_not_found")
	}
	if err := m.read(r); err != nil {
		return s.refuse("invalid_blocks", err)
	}
	s.mu.Lock()
	s.whispers[r.FormValue("user")] = append(s.whispers[r.FormValue("user")], m.seen().Text)
	s.mu.Unlock()
	s.room.Wake()
	return object{"message_ts": s.stamp()}
}

// readHistory lists the top of a channel, newest first, or one thread, oldest first. Its pages are short.
func (s *Server) readHistory(r *http.Request, method string) object {
	if _, ok := placeOf(r.FormValue("channel")); !ok {
		return s.refuse("channel_not_found", method+" needs a channel's id")
	}
	if !s.room.Admit("50 calls a minute of "+method, time.Minute/50, 20) {
		return failure("ratelimited")
	}
	s.mu.Lock()
	all, failing := slices.Clone(s.history), s.unreadable > 0
	s.unreadable--
	s.mu.Unlock()
	if failing {
		return failure("internal_error")
	}
	for _, seen := range s.room.Messages() {
		if m := seen.Native.(message); !m.ephemeral {
			all = append(all, m.wire())
		}
	}
	slices.SortFunc(all, func(a, b object) int { return strings.Compare(a["ts"].(string), b["ts"].(string)) })
	replies := map[any]int{}
	for _, m := range all {
		replies[m["thread_ts"]]++
	}
	messages, root := []object{}, r.FormValue("ts")
	for _, m := range all {
		if m["channel"] == r.FormValue("channel") && (m["thread_ts"] == root || m["ts"] == root) && m["ts"].(string) > r.FormValue("oldest") {
			m = maps.Clone(m)
			delete(m, "channel")
			delete(m, "channel_type")
			if n := replies[m["ts"]]; n > 0 {
				m["reply_count"], m["thread_ts"] = n, m["ts"]
			}
			messages = append(messages, m)
		}
	}
	if root == "" {
		slices.Reverse(messages)
	}
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	to, next := min(from+15, len(messages)), ""
	if to < len(messages) {
		next = strconv.Itoa(to)
	}
	return object{"messages": messages[from:to], "has_more": next != "", "response_metadata": object{"next_cursor": next}}
}
