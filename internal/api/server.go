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
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/roster"
	"github.com/beckon/beckon/question"
)

// Options configures a Server.
type Options struct {
	Inbox    *inbox.Inbox
	Hub      *hub.Hub
	Roster   *roster.Roster
	Presence *presence.Presence
	Token    *Token
	Page     http.Handler // the web inbox; it holds no data, so it needs no token
	PageURL  func() string
	Status   func(context.Context) (health.Status, error)
	Reload   func(context.Context) error
	// TmuxSockets returns the tmux servers that the configuration names.
	TmuxSockets func() []string
	// Routes are the calls that other parts of the daemon serve.
	Routes []Route
	// Hooks take the events of agents on this machine, at /v1/hooks/NAME.
	Hooks map[string]Hook
	Log   *slog.Logger
}

// Hook handles one event from an agent's hook process, and may take as long as
// that waits: ctx ends when it hangs up. The reply is sent back as JSON.
type Hook func(ctx context.Context, event []byte) (reply any, err error)

// Route is a call that only the owner may make. Its result is sent back as JSON.
type Route struct {
	Pattern string // as for an [http.ServeMux]
	Handle  func(ctx context.Context, r *http.Request, body []byte) (result any, err error)
}

// Server is the API.
type Server struct {
	Options
	events eventCache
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
	routes := []route{
		{"GET /healthz", anyone, func(*call) (any, error) { return map[string]bool{"ok": true}, nil }},

		{"GET /v1/questions", owner, s.list},
		{"GET /v1/questions/{id}", owner, s.get},
		{"POST /v1/questions/{id}/answer", owner, s.answer},
		{"DELETE /v1/questions/{id}", owner, s.forget},
		{"GET /v1/events", owner, s.follow},
		{"GET /v1/agents", owner, s.agents},
		{"GET /v1/agents/waiting", owner, func(*call) (any, error) { return s.Roster.Stopped(), nil }},
		{"GET /v1/terminals/{id}", socket, s.terminal},
		{"GET /v1/presence", owner, func(c *call) (any, error) { return s.presence(c.ctx), nil }},
		{"POST /v1/input", owner, func(*call) (any, error) { s.Presence.Input(); return nil, nil }},
		{"PUT /v1/away", owner, s.setAway},
		{"PUT /v1/mute", owner, s.mute},
		{"GET /v1/status", owner, func(c *call) (any, error) { return s.Status(c.ctx) }},
		{"POST /v1/reload", owner, func(c *call) (any, error) { return nil, s.Reload(c.ctx) }},
		{"GET /v1/page", owner, s.page},
		{"POST /v1/page/rotate", owner, s.rotate},

		{"POST /v1/asks", owner | machine, s.raise},
		{"GET /v1/asks/{ask}/result", owner | machine, s.await(s.Inbox.Await)},
		{"GET /v1/asks/{ask}/end", owner | machine, s.await(s.Inbox.AwaitEnd)},
		{"GET /v1/asks", owner, s.held},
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
	for _, rt := range s.Routes {
		routes = append(routes, route{rt.Pattern, owner, func(c *call) (any, error) {
			body, err := c.body()
			if err != nil {
				return nil, err
			}
			return rt.Handle(c.ctx, c.r, body)
		}})
	}
	return routes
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
