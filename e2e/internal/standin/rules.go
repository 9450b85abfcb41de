package standin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// Fault is a way for the sending of a new message to fail.
type Fault int

// The faults.
const (
	NoFault    Fault = iota
	TryAgain         // refused as too fast, with leave to try again in a second
	Permanent        // refused for good: the bot may not write there
	NoResponse       // taken and shown, but the connection is cut before the response
	NoVerdict        // not taken, yet answered with status 200 and a body that names neither an error nor a message
)

// rules is the part of a Room that makes trouble for Beckon, and notes the trouble that Beckon makes.
type rules struct {
	faults     []Fault
	down       int // the status that every request gets, during an outage
	wire       *wire
	requests   []string
	rates      map[string]*rate.Limiter
	forgiving  bool
	violations []string
}

// FailNext makes the next new messages fail, one for each fault.
func (r *Room) FailNext(faults ...Fault) {
	r.change(func() { r.faults = append(r.faults, faults...) })
}

// NextFault is called by the stand-in for each new message, and says how it is to fail.
func (r *Room) NextFault() (next Fault) {
	r.change(func() {
		if len(r.faults) > 0 {
			next, r.faults = r.faults[0], r.faults[1:]
		}
	})
	return next
}

// Outage takes the platform down until the returned function is called.
func Outage(c Chat) (end func()) {
	defer c.Drop()
	return c.Room().FailAll(http.StatusServiceUnavailable)
}

// FailAll has a gateway answer every new request with a status, such as 502,
// until the returned function is called. Sockets and polls under way stay up.
func (r *Room) FailAll(status int) (end func()) {
	r.change(func() { r.down = status })
	return func() { r.change(func() { r.down = 0 }) }
}

// Silence kills the present connections as sleep or a change of network does:
// neither end is told, and the platform goes on counting them. New ones work.
func (r *Room) Silence() { r.wire.silence() }

// Serve starts a stand-in's server, behind [Room.Gate], until the test ends. Drop cuts its long-lived connections.
func (r *Room) Serve(handler http.Handler, drop func()) *httptest.Server {
	server := httptest.NewUnstartedServer(r.Gate(handler))
	r.wire = &wire{Listener: server.Listener, ended: make(chan struct{})}
	server.Listener = r.wire
	server.Start()
	r.t.Cleanup(func() {
		close(r.wire.ended)
		server.Listener.Close()
		drop()
		server.Close()
	})
	return server
}

// Gate wraps a stand-in's whole server. It logs each request, and fails it during an outage.
func (r *Room) Gate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var down int
		r.change(func() { down, r.requests = r.down, append(r.requests, req.URL.Path) })
		if down != 0 {
			http.Error(w, "upstream unavailable", down)
			return
		}
		next.ServeHTTP(w, req)
	})
}

// Requests returns the path of every HTTP request so far.
func (r *Room) Requests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Admit counts one call against the named rate: one every interval, in bursts of
// at most burst. A call beyond it is a violation, and the stand-in should refuse it.
func (r *Room) Admit(name string, every time.Duration, burst int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rates == nil {
		r.rates = map[string]*rate.Limiter{}
	}
	if r.rates[name] == nil {
		r.rates[name] = rate.NewLimiter(rate.Every(every), burst)
	}
	ok := r.rates[name].Allow()
	if !ok && !r.forgiving {
		r.violations = append(r.violations, "broke the rate of "+name)
	}
	return ok
}

// ForgiveRates keeps refusing calls beyond a rate, but no longer fails the test
// for them. It is for daemons that restart often or share a bot, and so cannot count.
func (r *Room) ForgiveRates() { r.change(func() { r.forgiving = true }) }

// Violate notes that Beckon broke one of the platform's rules. It fails the test at its end.
func (r *Room) Violate(format string, args ...any) {
	r.change(func() { r.violations = append(r.violations, fmt.Sprintf(format, args...)) })
}

func (r *Room) report() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, v := range r.violations {
		r.t.Errorf("against the platform's rules: %s", v)
	}
}
