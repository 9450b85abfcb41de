package codex

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/agent/codex/holder"
	"github.com/beckon/beckon/internal/proc"
)

const (
	// unloadTime is a little longer than the shared server keeps an idle thread that no terminal shows.
	unloadTime = 65 * time.Second
	// unsureTime is twice that, since a terminal can go back to the thread that it left while that is still loaded.
	unsureTime = 2 * unloadTime
	// clockSlack allows for a process's start and a file's time coming from different clocks.
	clockSlack = 50 * time.Millisecond
)

// window is what is known of the terminal that shows a thread of the shared server.
type window struct {
	holder.Terminal           // zero if it cannot be told
	closed          time.Time // when that terminal was found to have exited
	// unsureUntil is set while there are more threads than terminals, as after /new,
	// so that this may be one that was left. If so, it will have been unloaded by then.
	unsureUntil time.Time
}

// pairing works out which terminal shows which thread of the shared server.
// Codex tells neither that nor when a terminal moves on, so it goes by the
// directories and the order in which terminals and threads began, and by their numbers.
type pairing struct {
	windows     map[string]window // by thread; nil before the first scan
	spare       int               // how many more threads there were than terminals
	unsureUntil time.Time
}

// pair sets the window of each thread, and returns the terminals that are newly paired.
func (p *pairing) pair(threads map[string]*location, find func() []holder.Terminal) (paired []proc.ID) {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(threads)), func(id string) bool { return !threads[id].shared() || threads[id].meta.SubAgent })
	slices.SortFunc(ids, func(a, b string) int { return threads[a].opened.Compare(threads[b].opened) })
	var free []holder.Terminal
	if len(ids) > 0 {
		free = find()
	}
	spare := len(ids) - len(free)
	take := func(id proc.ID) bool {
		before := len(free)
		free = slices.DeleteFunc(free, func(t holder.Terminal) bool { return t.ID == id })
		return len(free) < before
	}
	windows := map[string]window{}
	for _, id := range ids {
		w := p.windows[id]
		if w.ID != (proc.ID{}) && !take(w.ID) {
			w.closed = cmp.Or(w.closed, time.Now())
		}
		windows[id] = w
	}
	// A thread takes the one free terminal that it can be in.
	claim := func(id string, cannotBeIn func(holder.Terminal) bool) {
		if fitting := slices.DeleteFunc(slices.Clone(free), cannotBeIn); len(fitting) == 1 {
			windows[id], paired = window{Terminal: fitting[0]}, append(paired, fitting[0].ID)
			take(fitting[0].ID)
		}
	}
	for _, id := range ids {
		if windows[id].ID == (proc.ID{}) {
			claim(id, threads[id].cannotBeIn)
		}
	}
	for _, id := range ids { // `codex resume` brings a thread whose terminal has closed to a later one
		if w := windows[id]; !w.closed.IsZero() {
			claim(id, func(t holder.Terminal) bool { return t.Dir != w.Dir || !t.Started.After(w.Started) })
		}
		if !windows[id].closed.IsZero() {
			spare--
		}
	}
	if spare <= 0 {
		p.unsureUntil = time.Time{}
	} else if spare > p.spare {
		p.unsureUntil = time.Now().Add(unsureTime)
	}
	for id, w := range windows {
		w.unsureUntil = p.unsureUntil
		windows[id], threads[id].window = w, w
	}
	p.windows, p.spare = windows, max(spare, 0)
	return paired
}

func (l *location) cannotBeIn(t holder.Terminal) bool {
	return t.Started.After(l.opened.Add(clockSlack)) || l.described && l.meta.Dir != t.Dir
}
