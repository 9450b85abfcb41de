package notify

import (
	"sync"
	"time"

	"github.com/beckon/beckon/internal/project"
)

// linksLast spares a long list its look-ups. It is short, because a link or a mount can appear at any time.
const linksLast = 100 * time.Millisecond

// links remembers for a moment where directories really are.
type links struct {
	mu    sync.Mutex
	since time.Time
	real  map[string]string
}

func (l *links) follow(dir string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.since) > linksLast {
		l.since, l.real = time.Now(), map[string]string{}
	}
	if l.real[dir] == "" { // what was missing may have just been made
		l.real[dir] = project.RealDir(dir)
	}
	return l.real[dir]
}
