package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// Watcher tells of changes to files and directories, which need not exist yet.
// Share one, because Linux gives a user few. The zero value is ready, and holds
// nothing of the system's while nothing is watched.
type Watcher struct {
	mu      sync.Mutex
	notify  *fsnotify.Watcher
	watches map[*watch]bool
}

type watch struct {
	path    string
	target  string // path, or while that is missing the nearest directory above it
	changed func()
	// stopAbove ends the watch of a target above path, where the system has a lighter way to keep one.
	stopAbove func()
}

func (at *watch) leaveAbove() {
	if at.stopAbove != nil {
		at.stopAbove()
		at.stopAbove = nil
	}
}

// Watch calls changed when the file at path is written, made, replaced or
// removed; for a directory, when it or one of its entries comes or goes. Read
// the file after Watch has returned, so that no change falls in between.
//
// Changed must not block. It may be called for nothing, and once more after stop.
func (w *Watcher) Watch(path string, changed func()) (stop func(), err error) {
	added := &watch{path: filepath.Clean(path), changed: changed}
	stop = func() { w.remove(added) }
	if err = w.add(added); err != nil {
		stop()
		err = fmt.Errorf("watching %s: %w", path, err)
	}
	return stop, err
}

func (w *Watcher) add(added *watch) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.notify == nil {
		if w.notify, err = fsnotify.NewWatcher(); err != nil {
			return err
		}
		w.watches = map[*watch]bool{}
		go w.listen(w.notify)
	}
	w.watches[added] = true
	return w.aim(added)
}

func (w *Watcher) remove(removed *watch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.watches[removed] {
		return
	}
	delete(w.watches, removed)
	removed.leaveAbove()
	w.release(removed.target)
	if len(w.watches) == 0 {
		go w.notify.Close() // it waits for listen, which may be waiting for the mutex
		w.notify = nil
	}
}

// aim watches as much of the path as exists. More of it may appear meanwhile, so it looks again.
func (w *Watcher) aim(at *watch) error {
	for {
		old := at.target
		at.leaveAbove()
		at.target = nearest(at.path)
		err := errors.ErrUnsupported
		if at.target != at.path {
			at.stopAbove, err = watchEntries(at.target, func() { w.descend(at) })
		}
		if errors.Is(err, errors.ErrUnsupported) {
			err = w.notify.Add(at.target) // adding again picks up a file that has been replaced
		}
		w.release(old)
		if at.target == nearest(at.path) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
}

// descend is told of a change in a directory above the path.
func (w *Watcher) descend(at *watch) {
	w.mu.Lock()
	moved := w.watches[at] && nearest(at.path) != at.target
	if moved {
		_ = w.aim(at) // there is nobody to tell; the next event tries again
	}
	w.mu.Unlock()
	if moved {
		at.changed()
	}
}

// release stops watching a target that no watch needs.
func (w *Watcher) release(target string) {
	for other := range w.watches {
		if other.target == target {
			return
		}
	}
	_ = w.notify.Remove(target) // it may have gone with its file
}

func nearest(path string) string {
	for {
		if _, err := os.Stat(path); err == nil || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

func (w *Watcher) listen(notify *fsnotify.Watcher) {
	for {
		var event fsnotify.Event
		var open bool
		select {
		case event, open = <-notify.Events:
		case _, open = <-notify.Errors: // events were lost, so anything may have changed
		}
		if !open {
			return
		}
		for _, changed := range w.concerned(event) {
			changed()
		}
	}
}

// concerned returns whom to tell of an event. The zero event concerns everyone.
func (w *Watcher) concerned(event fsnotify.Event) (callbacks []func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for at := range w.watches {
		switch {
		case event.Op == fsnotify.Write && event.Name == at.path:
		case event.Op == fsnotify.Write:
			continue
		case event.Name == "" || strings.HasPrefix(at.path+"/", event.Name+"/"):
			_ = w.aim(at) // there is nobody to tell; the next event tries again
		case event.Op == fsnotify.Chmod || filepath.Dir(event.Name) != at.path:
			continue
		}
		callbacks = append(callbacks, at.changed)
	}
	return callbacks
}
