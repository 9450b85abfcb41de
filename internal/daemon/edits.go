package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/beckon/beckon/internal/source/files"
)

const (
	// settleWait lets an editor finish a save that takes several steps.
	settleWait = 150 * time.Millisecond
	// emptyWait is longer, because a file that is gone or empty is a valid configuration with no chat in it.
	emptyWait = 700 * time.Millisecond
	// maxLinks ends a loop of symbolic links.
	maxLinks = 8
)

// watchConfig applies each saved edit until ctx ends.
func (d *daemon) watchConfig(ctx context.Context) error {
	var watcher files.Watcher
	saved := make(chan struct{}, 1)
	for asked := false; ctx.Err() == nil; {
		// The links may lead elsewhere after each edit. Watching comes first, so that no edit falls in between.
		stop, err := watchLinks(&watcher, d.Home.Config(), saved)
		if err != nil {
			d.Log.Warn("an edit of config.toml may apply only on SIGHUP", "error", err)
		}
		if err := d.applyFile(ctx, asked); err != nil && ctx.Err() == nil {
			d.Log.Warn("the last good configuration stays in force", "error", err)
		}
		asked = d.awaitEdit(ctx, saved)
		stop()
	}
	return nil
}

// awaitEdit waits for the end of a save, for the end of ctx, or for SIGHUP, and reports whether it was the last.
func (d *daemon) awaitEdit(ctx context.Context, saved <-chan struct{}) (hangUp bool) {
	for settled := (<-chan time.Time)(nil); ; {
		select {
		case <-saved:
			if settled = time.After(settleWait); d.configEmpty() {
				settled = time.After(emptyWait)
			}
		case <-settled:
			return false
		case <-d.Reload:
			return true
		case <-ctx.Done():
			return false
		}
	}
}

// watchLinks watches a file, and the directory of each symbolic link on the way
// to it, since an editor may replace the link and leave its target as it was.
func watchLinks(watcher *files.Watcher, path string, saved chan<- struct{}) (stop func(), err error) {
	tell := func() {
		select {
		case saved <- struct{}{}:
		default:
		}
	}
	var stops []func()
	keep := func(stop func(), failure error) {
		if err = errors.Join(err, failure); failure == nil {
			stops = append(stops, stop)
		}
	}
	for range maxLinks {
		target, notLink := os.Readlink(path)
		dir, _ := filepath.EvalSymlinks(filepath.Dir(path)) // it exists, if it holds a link
		if notLink != nil {
			break
		}
		keep(watcher.WatchEntries(dir, tell))
		if path = target; !filepath.IsAbs(target) {
			path = filepath.Join(dir, target)
		}
	}
	keep(watcher.Watch(path, tell))
	return func() {
		for _, stop := range stops {
			stop()
		}
	}, err
}
