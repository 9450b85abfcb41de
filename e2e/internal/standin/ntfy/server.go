// Package ntfy runs the real ntfy server, and stands in only for the phone: it
// subscribes as the app does, and makes the request that a button describes.
// Beckon reaches the server through a proxy, which is where faults are made.
package ntfy

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
)

// The topics that [Server.Credentials] names.
const (
	Topic      = "topic-hunter2"
	ReplyTopic = "replies-hunter2"
)

// Server is an ntfy server and a phone. It implements standin.Chat as far as buttons go.
type Server struct {
	URL string
	// Announce is the line that says which kinds are only announced. It starts as none, so that every card has buttons.
	Announce string
	// Token is the phone's and Beckon's access token, for a server that wants one.
	Token string

	t      testing.TB
	room   *standin.Room
	proxy  *httptest.Server
	direct *http.Client

	mu              sync.Mutex
	published, seen int
	toasts          []string
	replaying       bool
}

// New starts a server whose phone has subscribed to [Topic].
func New(t testing.TB, flags ...string) *Server {
	s := Start(t, flags...)
	s.Subscribe(Topic)
	return s
}

// Start starts a server, with flags for `ntfy serve`, that lives as long as the test.
func Start(t testing.TB, flags ...string) *Server {
	host := rig.NewMachine(t)
	socket := host.Home + "/ntfy.sock"
	host.WriteFile(host.Home+"/ntfy.yml", "")
	server := rig.Start(t, host.Command(rig.Tool(t, "ntfy-2.21.0", "ntfy"), append([]string{
		"serve", "--config", host.Home + "/ntfy.yml", "--listen-http", "-", "--listen-unix", socket, "--cache-file", host.Home + "/cache.db",
	}, flags...)...))
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	s := &Server{Announce: "announce = []", t: t, room: standin.NewRoom(t), direct: &http.Client{Transport: &http.Transport{DialContext: dial}}}
	rig.Eventually(t, func() error {
		resp, err := s.direct.Get("http://ntfy/v1/health")
		if err != nil {
			return fmt.Errorf("%w\n%s", err, &server.Stderr)
		}
		return resp.Body.Close()
	})
	forward := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: "ntfy"}) },
		Transport: s.direct.Transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0), ModifyResponse: s.watch,
	}
	mux := http.NewServeMux()
	mux.Handle("/", forward)
	mux.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) { s.publish(forward, w, r) })
	mux.HandleFunc("GET /{topic}/json", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("poll") == "" {
			defer s.room.Connect()()
		}
		s.mu.Lock()
		if query := r.URL.Query(); s.replaying {
			query.Set("since", "unknownId012")
			r.URL.RawQuery = query.Encode()
		}
		s.mu.Unlock()
		forward.ServeHTTP(w, r)
	})
	s.proxy = s.room.Serve(mux, s.Drop)
	s.URL = s.proxy.URL
	return s
}

// publish passes a message on, unless a fault is due.
func (s *Server) publish(forward http.Handler, w http.ResponseWriter, r *http.Request) {
	switch s.room.NextFault() {
	case standin.NoFault:
		forward.ServeHTTP(w, r)
	case standin.TryAgain:
		http.Error(w, `{"code":42901,"http":429,"error":"limit reached: too many requests"}`, http.StatusTooManyRequests)
	case standin.Permanent:
		http.Error(w, `{"code":40301,"http":403,"error":"forbidden"}`, http.StatusForbidden)
	case standin.NoVerdict:
		fmt.Fprint(w, "{}")
	case standin.NoResponse:
		forward.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}
}

// watch counts the notifications that the server takes, and notes a rate that it finds broken.
func (s *Server) watch(resp *http.Response) error {
	if resp.Request.Method != http.MethodPost && resp.StatusCode == http.StatusOK {
		return nil
	}
	body, err := io.ReadAll(resp.Body)
	resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	var reply struct {
		Code       int
		SequenceID string `json:"sequence_id"`
	}
	_ = json.Unmarshal(body, &reply) // what is not JSON counts as neither
	if reply.Code == 42901 || resp.StatusCode == http.StatusBadRequest || resp.StatusCode == http.StatusRequestEntityTooLarge {
		s.room.Violate("the server refused a call: %s", strings.TrimSpace(string(body)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if reply.SequenceID != "" {
		s.published++
	}
	return err
}

// ReplayCache makes the server know no id that Beckon asks from, so that it gives its whole cache.
func (s *Server) ReplayCache() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replaying = true
}

// Published returns how many messages Beckon has spent of the daily allowance.
func (s *Server) Published() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(s.published, s.seen) // the phone may have one before its reply has passed the proxy
}

// Name implements standin.Chat.
func (*Server) Name() string { return "ntfy" }

// Credentials implements standin.Chat.
func (s *Server) Credentials() string {
	return fmt.Sprintf("api_url = %q\ntopic = %q\nreply_topic = %q\n%s", s.URL, Topic, ReplyTopic, s.Announce)
}

// UserID implements standin.Chat. A press names nobody.
func (*Server) UserID(standin.User) string { return "" }

// PlaceID implements standin.Chat.
func (*Server) PlaceID(standin.Place) string { return "phone" }

// Room implements standin.Chat.
func (s *Server) Room() *standin.Room { return s.room }

// Drop implements standin.Chat.
func (s *Server) Drop() { s.proxy.CloseClientConnections() }
