package project

import (
	"sync"
	"time"
)

// readWait is far more than a working disk takes, even on a busy machine.
const readWait = 500 * time.Millisecond

var disk reader

// reader gives up on a directory whose files do not come: on a dead mount, or
// behind a macOS privacy prompt that nobody is there to answer.
type reader struct {
	stuck sync.Map // the directories with a read that is overdue
}

// ask returns read(dir), or "" if that is late. Until a late read returns, its directory is not tried again.
func (r *reader) ask(dir string, read func(dir string) string) string {
	if _, stuck := r.stuck.Load(dir); stuck || dir == "" {
		return ""
	}
	result := make(chan string, 1)
	go func() { result <- read(dir) }()
	select {
	case text := <-result:
		return text
	case <-time.After(readWait):
	}
	r.stuck.Store(dir, nil)
	go func() {
		<-result
		r.stuck.Delete(dir)
	}()
	return ""
}
