// Package roster lists the running agents: who works, who waits, and who has
// stopped. It lives in memory. Sources say what their agents do, again after a
// restart, and what an agent waits for is read from the inbox.
package roster

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/broadcast"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// Entry is one running agent.
type Entry struct {
	question.AgentStatus
	Holder string // the enrolled machine that it runs on; empty for this one
	PID    int    // the process that has its terminal, if it runs on this machine
}

type key struct{ holder, kind, session string }

func keyOf(holder string, a question.Agent) key { return key{holder, a.Kind, a.Session} }

// Roster is safe for concurrent use.
type Roster struct {
	inbox   *inbox.Inbox
	machine string

	mu      sync.Mutex
	entries map[key]Entry
	changed broadcast.Signal
}

// New returns an empty roster for the named machine.
func New(in *inbox.Inbox, machine string) *Roster {
	return &Roster{inbox: in, machine: machine, entries: map[key]Entry{}}
}

// Set says that an agent of this machine is working, idle or failed. With the
// zero time, it has been so since it was first said to be.
func (r *Roster) Set(agent question.Agent, pid int, state question.AgentState, since time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	k := keyOf("", agent)
	old := r.entries[k]
	if since.IsZero() && old.State == state {
		since = old.Since
	}
	agent.Machine = r.machine
	status := question.AgentStatus{ID: agent.ID(), Agent: agent, State: state, Since: cmp.Or(since, time.Now()).UTC()}
	if r.entries[k] = (Entry{AgentStatus: status, PID: pid}); r.entries[k] != old {
		r.changed.Fire()
	}
}

// Remove says that an agent of this machine has gone.
func (r *Roster) Remove(agent question.Agent) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.entries, keyOf("", agent))
	r.changed.Fire()
}

// Replace says which agents run on an enrolled machine.
func (r *Roster) Replace(holder string, agents []question.AgentStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.entries, func(k key, _ Entry) bool { return k.holder == holder })
	for _, a := range agents {
		a.ID, a.Machine, a.Question = a.Agent.ID(), holder, ""
		r.entries[keyOf(holder, a.Agent)] = Entry{AgentStatus: a, Holder: holder}
	}
	r.changed.Fire()
}

// Changed returns a channel that is closed when a source next says something
// new. What List returns also changes with the inbox.
func (r *Roster) Changed() <-chan struct{} { return r.changed.Next() }

// Own returns this machine's agents as their sources describe them, by id.
func (r *Roster) Own() (own []Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries {
		if e.Holder == "" {
			own = append(own, e)
		}
	}
	slices.SortFunc(own, func(a, b Entry) int { return cmp.Compare(a.ID, b.ID) })
	return own
}

// PIDs returns the processes of this machine's agents.
func (r *Roster) PIDs() (pids []int) {
	for _, e := range r.Own() {
		if e.PID != 0 {
			pids = append(pids, e.PID)
		}
	}
	slices.Sort(pids)
	return slices.Compact(pids)
}

// List returns the running agents, the longest stopped first. One that no
// source lists, such as a script, is there while it has a question open.
func (r *Roster) List() []Entry {
	r.mu.Lock()
	entries := maps.Clone(r.entries)
	r.mu.Unlock()
	blocked := map[key]bool{}
	for _, q := range r.inbox.Briefs() {
		k := keyOf(q.Holder, q.Agent)
		if blocked[k] {
			continue
		}
		e, listed := entries[k]
		if !listed {
			e = Entry{AgentStatus: question.AgentStatus{ID: q.Agent.ID(), Agent: q.Agent, NoChat: q.NoChat}, Holder: q.Holder, PID: q.PID}
		}
		state := stateOf(q)
		if e.State != state || state == question.AgentWaiting {
			e.State, e.Since = state, q.AskedAt
		}
		e.Question, blocked[k] = q.ID, state == question.AgentWaiting
		entries[k] = e
	}
	return slices.SortedFunc(maps.Values(entries), func(a, b Entry) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Since.Compare(b.Since), cmp.Compare(a.ID, b.ID))
	})
}

// Stopped counts the agents that have a question or a turn open, by their state.
func (r *Roster) Stopped() map[question.AgentState]int {
	states := map[key]question.AgentState{}
	for _, q := range r.inbox.Briefs() {
		if k := keyOf(q.Holder, q.Agent); states[k] != question.AgentWaiting {
			states[k] = stateOf(q)
		}
	}
	counts := map[question.AgentState]int{}
	for _, state := range states {
		counts[state]++
	}
	return counts
}

// stateOf returns what an open question says of its agent.
func stateOf(q inbox.Brief) question.AgentState {
	switch {
	case !q.Kind.Permits().Stop:
		return question.AgentWaiting
	case q.Failed:
		return question.AgentFailed
	}
	return question.AgentIdle
}

func rank(e Entry) int {
	if e.State == question.AgentWorking {
		return 1
	}
	return 0
}

// Statuses returns the public part of each entry.
func Statuses(entries []Entry) []question.AgentStatus {
	statuses := make([]question.AgentStatus, len(entries))
	for i, e := range entries {
		statuses[i] = e.AgentStatus
	}
	return statuses
}
