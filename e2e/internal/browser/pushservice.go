package browser

import (
	"crypto/rand"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// PushService stands in for Mozilla's. Like that, it passes on pushes that it cannot read.
type PushService struct {
	server *httptest.Server

	mu       sync.Mutex
	channels map[string]*websocket.Conn
}

// NewPushService starts one.
func NewPushService(t testing.TB) *PushService {
	t.Helper()
	s := &PushService{channels: map[string]*websocket.Conn{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.serveBrowser)
	mux.HandleFunc("POST /push/{channel}", s.forward)
	s.server = httptest.NewServer(mux)
	t.Cleanup(s.server.Close)
	return s
}

// Preferences makes Firefox use the service, and show notifications in windows of its own without asking.
func (s *PushService) Preferences() map[string]any {
	return object{
		"dom.push.serverURL":                       strings.Replace(s.server.URL, "http", "ws", 1),
		"dom.push.testing.allowInsecureServerURL":  true,
		"dom.push.connection.enabled":              true,
		"network.manage-offline-status":            false,
		"permissions.default.desktop-notification": 1,
		"alerts.useSystemBackend":                  false,
	}
}

// Subscriptions returns how many the browser has.
func (s *PushService) Subscriptions() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.channels)
}

func (s *PushService) serveBrowser(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"push-notification"}, InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }() // the browser has gone
	for err == nil {
		var message struct {
			Type    string `json:"messageType"`
			Channel string `json:"channelID"`
		}
		if wsjson.Read(r.Context(), conn, &message) != nil {
			return
		}
		reply := object{"messageType": message.Type, "channelID": message.Channel, "status": http.StatusOK}
		s.mu.Lock()
		switch message.Type {
		case "hello":
			reply["uaid"], reply["use_webpush"] = strings.Repeat("a", 32), true
		case "register":
			s.channels[message.Channel], reply["pushEndpoint"] = conn, s.server.URL+"/push/"+message.Channel
		case "unregister":
			delete(s.channels, message.Channel)
		default:
			reply = nil
		}
		s.mu.Unlock()
		if reply != nil {
			err = wsjson.Write(r.Context(), conn, reply)
		}
	}
}

func (s *PushService) forward(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	conn := s.channels[r.PathValue("channel")]
	s.mu.Unlock()
	body, err := io.ReadAll(r.Body)
	switch {
	case conn == nil:
		w.WriteHeader(http.StatusGone)
	case !strings.HasPrefix(r.Header.Get("Authorization"), "vapid t="):
		w.WriteHeader(http.StatusUnauthorized)
	case err != nil || wsjson.Write(r.Context(), conn, object{
		"messageType": "notification", "channelID": r.PathValue("channel"), "version": rand.Text(),
		"data": base64.RawURLEncoding.EncodeToString(body), "headers": object{"encoding": r.Header.Get("Content-Encoding")},
	}) != nil:
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		w.WriteHeader(http.StatusCreated)
	}
}
