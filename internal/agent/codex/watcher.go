package codex

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
)

// watcher follows files and directories that need not exist yet.
type watcher struct {
	changed func()            // something came or went, at or on the way to a wanted path
	written func(path string) // a wanted file was written

	notify  *fsnotify.Watcher
	targets map[string]fs.FileInfo // what is watched for the wanted paths' sake
	wanted  atomic.Pointer[[]string]
}

// watch replaces the wanted paths. For one that is missing it watches the
// nearest directory above. A new watch counts as a change, since it may have
// just missed one.
func (w *watcher) watch(paths []string) (err error) {
	w.wanted.Store(&paths)
	if w.notify == nil {
		if w.notify, err = fsnotify.NewWatcher(); err != nil {
			return fmt.Errorf("watching files: %w", err)
		}
		go w.listen()
	}
	had := w.targets
	w.targets = map[string]fs.FileInfo{}
	for _, path := range paths {
		target, info := nearest(path)
		w.targets[target] = info
	}
	for old := range had {
		if _, kept := w.targets[old]; !kept {
			_ = w.notify.Remove(old) // it may have gone with its file
		}
	}
	for target, info := range w.targets {
		// Adding again is harmless, and picks up a path that has been replaced.
		if failed := w.notify.Add(target); failed != nil {
			err = fmt.Errorf("watching %s: %w", target, failed)
		} else if !os.SameFile(had[target], info) {
			w.changed()
		}
	}
	return err
}

func nearest(path string) (string, fs.FileInfo) {
	for {
		if info, err := os.Stat(path); err == nil || path == filepath.Dir(path) {
			return path, info
		}
		path = filepath.Dir(path)
	}
}

func (w *watcher) listen() {
	for {
		select {
		case event, open := <-w.notify.Events:
			if !open {
				return
			}
			w.handle(event)
		case err := <-w.notify.Errors:
			if err != nil { // events were lost
				w.changed()
			}
		}
	}
}

func (w *watcher) handle(event fsnotify.Event) {
	wanted := *w.wanted.Load()
	if event.Has(fsnotify.Write) && slices.Contains(wanted, event.Name) {
		w.written(event.Name)
	}
	concerns := func(path string) bool {
		return path == filepath.Dir(event.Name) || strings.HasPrefix(path+"/", event.Name+"/")
	}
	if event.Has(fsnotify.Create|fsnotify.Remove|fsnotify.Rename) && slices.ContainsFunc(wanted, concerns) {
		w.changed()
	}
}

func (w *watcher) close() {
	if w.notify != nil {
		w.notify.Close()
	}
}

// signal wakes one goroutine. Raising it never blocks, and raising it twice is raising it once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// backoff paces attempts for as long as they fail.
type backoff struct{ pause time.Duration }

// after returns when to try again: never, if the attempt succeeded.
func (b *backoff) after(err error) <-chan time.Time {
	if err == nil {
		b.pause = 0
		return nil
	}
	b.pause = min(max(2*b.pause, 100*time.Millisecond), 10*time.Second)
	return time.After(b.pause)
}

func (b *backoff) failing() bool { return b.pause > 0 }
