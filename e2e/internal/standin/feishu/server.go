// Package feishu is a stand-in for Feishu's open platform, written from its
// documentation: the long connection, the REST calls that Beckon makes, and
// registration by QR code. It has never been compared with a real tenant.
package feishu

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/standin"
)

const botID = "ou_bot"

type object = map[string]any

// Server is one app in one tenant. It implements standin.Chat.
type Server struct {
	URL              string
	AppID, AppSecret string

	t     testing.TB
	room  *standin.Room
	ticks map[viewer][]control // only the test's goroutine uses it

	posting sync.Mutex
	sent    map[string]said // by uuid

	mu       sync.Mutex
	quirks   Quirks
	token    string
	clock    int64 // the last create_time given out
	sockets  []*socket
	unacked  []object                 // messages to deliver again
	history  []said                   // of all chats, oldest first
	clicking map[string]chan struct{} // by message id; closed when the click has its response
	scanner  object                   // who scanned the QR code, once somebody has
}

// Quirks are the ways in which a tenant may differ from the best case.
type Quirks struct {
	PingSeconds   int    // 90 if zero
	NoGroupScope  bool   // the app lacks im:message.group_msg
	NoRedelivery  bool   // a message that finds Beckon away is only in the history
	NoResponses   bool   // the card in a click's response is not shown
	Filter        string // a card that holds this is refused as sensitive
	LockedPatches int    // this many patches fail, because somebody is using the card
	Unpublished   bool   // no version with a bot has been published
	FrameBytes    int    // a longer event comes in several frames
	BootstrapCode int    // the long connection is refused with this code
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{
		AppID: "cli_" + rand.Text()[:12], AppSecret: "secret" + rand.Text(), t: t, room: standin.NewRoom(t),
		ticks: map[viewer][]control{}, token: "t-" + rand.Text(), sent: map[string]said{}, clicking: map[string]chan struct{}{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /callback/ws/endpoint", s.bootstrap)
	mux.HandleFunc("GET /ws/v2", s.accept)
	mux.HandleFunc("POST /oauth/v1/app/registration", s.register)
	mux.HandleFunc("POST /open-apis/auth/v3/tenant_access_token/internal", s.signIn)
	mux.HandleFunc("GET /open-apis/bot/v3/info", s.api("info", func(w http.ResponseWriter, _ *http.Request) {
		if s.quirk().Unpublished {
			reply(w, http.StatusOK, object{"code": 11205, "msg": "app do not have bot"})
			return
		}
		reply(w, http.StatusOK, object{"code": 0, "msg": "ok", "bot": object{"open_id": botID, "app_name": "Beckon"}})
	}))
	mux.HandleFunc("POST /open-apis/im/v1/messages", s.api("send", s.send))
	mux.HandleFunc("POST /open-apis/im/v1/messages/{id}/reply", s.api("reply", s.send))
	mux.HandleFunc("PATCH /open-apis/im/v1/messages/{id}", s.api("patch", s.patch))
	mux.HandleFunc("GET /open-apis/im/v1/messages", s.api("list", s.list))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.room.Violate("there is no %s %s", r.Method, r.URL.Path)
		http.NotFound(w, r)
	})
	s.URL = s.room.Serve(mux, s.Drop).URL
	return s
}

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// SetQuirks changes how the tenant behaves from now on.
func (s *Server) SetQuirks(q Quirks) { s.locked(func() { s.quirks = q }) }

func (s *Server) quirk() (q Quirks) {
	s.locked(func() { q = s.quirks })
	return q
}

// RevokeToken makes the tenant token that was given out invalid.
func (s *Server) RevokeToken() { s.locked(func() { s.token = "t-" + rand.Text() }) }

// Name implements standin.Chat.
func (*Server) Name() string { return "feishu" }

// Room implements standin.Chat.
func (s *Server) Room() *standin.Room { return s.room }

// Credentials implements standin.Chat.
func (s *Server) Credentials() string {
	return fmt.Sprintf("app_id = %q\napp_secret = %q\napi_url = %q", s.AppID, s.AppSecret, s.URL)
}

// UserID implements standin.Chat.
func (*Server) UserID(u standin.User) string {
	return []string{"ou_owner", "ou_teammate", "ou_guest"}[u]
}

// PlaceID implements standin.Chat. The direct chat goes by its person, as set-up writes it.
func (s *Server) PlaceID(p standin.Place) string {
	if p == standin.Direct {
		return s.UserID(standin.Owner)
	}
	return chatIDs[p]
}

var chatIDs = []string{standin.Direct: "oc_direct", standin.Group: "oc_group"}

func placeOf(chatID string) (standin.Place, bool) {
	i := slices.Index(chatIDs, chatID)
	return standin.Place(i), i >= 0
}

// stamp returns the time in milliseconds, and never the same twice. The caller holds mu.
func (s *Server) stamp() int64 {
	s.clock = max(s.clock+1, time.Now().UnixMilli())
	return s.clock
}

// Scan scans the QR code as the owner, whose tenant's brand is "feishu" or "lark".
func (s *Server) Scan(brand string) {
	s.locked(func() { s.scanner = object{"open_id": s.UserID(standin.Owner), "tenant_brand": brand} })
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	var scanner object
	s.locked(func() { scanner = s.scanner })
	switch action := r.PostFormValue("action"); {
	case action == "begin" && r.PostFormValue("archetype") == "PersonalAgent" && r.PostFormValue("request_user_info") == "open_id":
		reply(w, http.StatusOK, object{"device_code": "device1", "verification_uri_complete": s.URL + "/page/launcher?user_code=AB12", "interval": 1, "expires_in": 3600})
	case action != "poll" || r.PostFormValue("device_code") != "device1":
		s.room.Violate("registration cannot take %v", r.PostForm)
		reply(w, http.StatusBadRequest, object{"error": "invalid_request"})
	case scanner == nil:
		reply(w, http.StatusBadRequest, object{"error": "authorization_pending"})
	default:
		reply(w, http.StatusOK, object{"client_id": s.AppID, "client_secret": s.AppSecret, "user_info": scanner})
	}
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller may have been killed
}
