// Package api serves the inbox over HTTP, the same on the Unix socket and on
// TCP. The socket is guarded by its file mode, and TCP by bearer tokens.
package api

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/hub"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// Options configures a Server.
type Options struct {
	Inbox   *inbox.Inbox
	Hub     *hub.Hub
	Token   *Token
	Page    http.Handler // the web inbox; it holds no data, so it needs no token
	PageURL string
	Status  func(context.Context) (health.Status, error)
	Reload  func(context.Context) error
	// Hooks take the events of agents on this machine, at /v1/hooks/NAME.
	Hooks map[string]Hook
	Log   *slog.Logger
}

// Hook handles one event from an agent's hook process, and may take as long as
// that waits: ctx ends when it hangs up. The reply is sent back as JSON.
type Hook func(ctx context.Context, event []byte) (reply any, err error)

// Server is the API.
type Server struct {
	Options
}

// New returns a Server.
func New(opts Options) *Server { return &Server{Options: opts} }

// route is one call of the API, with who may make it.
type route struct {
	pattern string
	access  access
	handle  func(*call) (any, error)
}

func (s *Server) routes() []route {
	return []route{
		{"GET /healthz", anyone, func(*call) (any, error) { return map[string]bool{"ok": true}, nil }},

		{"GET /v1/questions", owner, s.list},
		{"GET /v1/questions/{id}", owner, s.get},
		{"POST /v1/questions/{id}/answer", owner, s.answer},
		{"GET /v1/events", owner, s.events},
		{"PUT /v1/away", owner, s.setAway},
		{"GET /v1/status", owner, func(c *call) (any, error) { return s.Status(c.ctx) }},
		{"POST /v1/reload", owner, func(c *call) (any, error) { return nil, s.Reload(c.ctx) }},
		{"GET /v1/page", owner, s.page},
		{"POST /v1/page/rotate", owner, s.rotate},

		{"POST /v1/asks", owner | machine, s.raise},
		{"GET /v1/asks/{ask}/result", owner | machine, s.await},
		{"POST /v1/reports", owner | machine, s.report},
		{"POST /v1/marks", owner | machine, s.marks(s.Inbox.Mark)},
		{"POST /v1/marks/clear", owner | machine, s.marks(s.Inbox.Unmark)},
		{"POST /v1/withdrawals", owner | machine, s.withdraw},
		{"POST /v1/hooks/{name}", socket, s.hook},

		{"GET /v1/machines", owner, s.listMachines},
		{"POST /v1/machines", owner, s.addMachine},
		{"DELETE /v1/machines/{name}", owner, s.removeMachine},
		{"GET /v1/uplink", machine, s.whoami},
		{"POST /v1/uplink/hello", machine, s.hello},
		{"POST /v1/uplink/questions", machine, s.publish},
		{"GET /v1/uplink/proposals", machine, s.proposals},
		{"POST /v1/uplink/rejections", machine, s.reject},
	}
}

// Socket returns the handler for the Unix socket.
func (s *Server) Socket() http.Handler { return s.handler(onSocket) }

// TCP returns the handler for the network.
func (s *Server) TCP() http.Handler { return s.handler(s.byToken) }

func (s *Server) handler(identify func(*http.Request) identity) http.Handler {
	mux := http.NewServeMux()
	unknown := route{"/v1/", owner | machine, func(c *call) (any, error) {
		return nil, question.Refuse(question.NotFound, "this release of Beckon has no route %s %.100q", c.r.Method, c.r.URL.Path)
	}}
	for _, rt := range append(s.routes(), unknown) {
		mux.HandleFunc(rt.pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(rt, identify(r), w, r) })
	}
	mux.Handle("/", s.Page)
	return mux
}
