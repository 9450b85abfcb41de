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
	Open      int       `json:"open"`
	Answered  int       `json:"answered"` // answers that no agent has taken in yet
	Presence
	// BrokenEdit says what is wrong with config.toml as it is saved, and on which line. The last good one is in force.
	BrokenEdit string `json:"broken_edit,omitempty"`
	// NeedRestart lists the keys whose saved values apply only after a restart.
	NeedRestart []string `json:"need_restart,omitempty"`
	Report
}

// Presence is whether the person is at this machine, and may be disturbed.
type Presence struct {
	State      string    `json:"presence,omitempty"` // here, idle, locked or away
	Away       bool      `json:"away"`               // the person said so
	AwaySince  time.Time `json:"away_since,omitzero"`
	AwayUntil  time.Time `json:"away_until,omitzero"`
	MutedUntil time.Time `json:"muted_until,omitzero"`
	QuietUntil time.Time `json:"quiet_until,omitzero"` // by mute or by the quiet hours
}

// Report is what one source or channel has to say of itself.
type Report struct {
	Links  []Link  `json:"links,omitempty"`
	Agents []Agent `json:"agents,omitempty"`
}

// Link is a connection to something outside: a chat, a hub, Codex's app-server.
type Link struct {
	Name     string `json:"name"`
	OK       bool   `json:"ok"`
	Detail   string `json:"detail"`             // how it stands, in a few words
	Fix      string `json:"fix,omitempty"`      // how to mend it, when it is not OK
	Optional bool   `json:"optional,omitempty"` // Beckon works without it
}

// Agent is a running agent that the daemon watches.
type Agent struct {
	question.Agent
	Version    string `json:"version,omitempty"`
	Unverified bool   `json:"unverified,omitempty"` // Beckon has no profile for this release
	Route      string `json:"route"`                // how answers reach it
	NotRelayed string `json:"not_relayed,omitempty"`
	Fix        string `json:"fix,omitempty"` // what to do about NotRelayed
}
