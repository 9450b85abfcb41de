// Package health describes what the daemon is connected to, for `beckon
// status` and `beckon doctor`. Nothing in it may hold a secret or a question's
// text, because people paste it into bug reports.
package health

import (
	"time"

	"github.com/beckon/beckon/question"
)

// Status is the whole daemon at a glance.
type Status struct {
	Version   string    `json:"version"`
	Machine   string    `json:"machine"`
	PID       int       `json:"pid"`
	StartedAt time.Time `json:"started_at"`
	Web       string    `json:"web"` // the page's address, without its token
	Away      bool      `json:"away"`
	Open      int       `json:"open"`
	Answered  int       `json:"answered"` // answers that no agent has taken in yet
	Report
}

// Report is what one source or channel has to say of itself.
type Report struct {
	Links  []Link  `json:"links,omitempty"`
	Agents []Agent `json:"agents,omitempty"`
}

// Link is a connection to something outside: a chat, a hub, Codex's app-server.
type Link struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`        // how it stands, in a few words
	Fix    string `json:"fix,omitempty"` // how to mend it, when it is not OK
}

// Agent is a running agent that the daemon watches.
type Agent struct {
	question.Agent
	Version    string `json:"version,omitempty"`
	Unverified bool   `json:"unverified,omitempty"` // Beckon has no profile for this release
	Route      string `json:"route"`                // how answers reach it
	NotRelayed string `json:"not_relayed,omitempty"`
}
