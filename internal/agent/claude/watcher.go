package claude

import (
	"sync"

	"github.com/fsnotify/fsnotify"
)

// watcher tells requests that their transcripts have changed. They share it
// because Linux gives a user few watchers, and it holds none while nothing waits.
type watcher struct {
	mu      sync.Mutex
	files   *fsnotify.Watcher
	readers map[*request]bool
}

// watch wakes r at each change to its transcript. It can be called again, as it must if the file was not there yet.
func (w *watcher) watch(r *request) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.files == nil {
		if w.files, err = fsnotify.NewWatcher(); err != nil {
			return err
		}
		w.readers = map[*request]bool{}
		go w.forward(w.files)
	}
	w.readers[r] = true
	return w.files.Add(r.path)
}

func (w *watcher) forget(r *request) {
	if files := w.remove(r); files != nil {
		files.Close() // outside the lock, which forward may be waiting for
	}
}

// remove returns the watcher if r was the last to need it.
func (w *watcher) remove(r *request) (unused *fsnotify.Watcher) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.readers, r)
	if len(w.readers) == 0 {
		unused, w.files = w.files, nil
		return unused
	}
	for other := range w.readers {
		if other.path == r.path {
			return nil
		}
	}
	_ = w.files.Remove(r.path) // it may never have existed
	return nil
}

func (w *watcher) forward(files *fsnotify.Watcher) {
	for {
		var change fsnotify.Event
		open := true
		select {
		case change, open = <-files.Events:
		case _, open = <-files.Errors: // events were lost, so any file may have changed
		}
		if !open {
			return
		}
		w.mu.Lock()
		for r := range w.readers {
			if change.Name == "" || change.Name == r.path {
				r.wake()
			}
		}
		w.mu.Unlock()
	}
}
