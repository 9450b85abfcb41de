package config

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// NeedRestart returns the keys that differ from those which a daemon started with, and that it cannot change while it runs.
func (c Config) NeedRestart(started Config) (keys []string) {
	for key, same := range map[string]bool{
		"machine":      c.Machine == started.Machine,
		"web.listen":   c.Web.Listen == started.Web.Listen,
		"web.tls_cert": c.Web.TLSCert == started.Web.TLSCert,
		"web.tls_key":  c.Web.TLSKey == started.Web.TLSKey,
		"tmux.sockets": slices.Equal(c.Tmux.Sockets, started.Tmux.Sockets),
	} {
		if !same {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Connection returns the values with which the named chat connects, or nil if it is not set.
func (c Config) Connection(name string) []string {
	chat := c.Chats()[name]
	if chat == nil {
		return nil
	}
	values := []string{chat.APIURL, c.Language}
	for _, s := range c.secrets() {
		if strings.HasPrefix(s.key, name+".") {
			values = append(values, *s.value)
		}
	}
	return values
}

const (
	// settleWait lets an editor finish a save that takes several steps.
	settleWait = 150 * time.Millisecond
	// emptyWait is longer, because a file that is gone or empty is a valid configuration with no route in it.
	emptyWait = 700 * time.Millisecond
	// maxLinks ends a loop of symbolic links.
	maxLinks = 8
)

// Watch returns a channel that gets a value after config.toml has been saved,
// until ctx ends. It watches directories, since many editors save by replacing
// the file, and those of every symbolic link on the way to it.
func Watch(ctx context.Context, home Home) (<-chan struct{}, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	paths, err := watchLinks(watcher, home.Config())
	if err != nil {
		watcher.Close()
		return nil, err
	}
	saved := make(chan struct{}, 1)
	go func() {
		defer watcher.Close()
		var settled <-chan time.Time
		for {
			select {
			case event := <-watcher.Events:
				if slices.Contains(paths, event.Name) {
					settled = time.After(settleTime(home.Config()))
				}
			case <-watcher.Errors: // events were lost
				settled = time.After(settleWait)
			case <-settled:
				paths, _ = watchLinks(watcher, home.Config()) // loading reports a link that leads nowhere
				select {
				case saved <- struct{}{}:
				default:
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	return saved, nil
}

func settleTime(path string) time.Duration {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return emptyWait
	}
	return settleWait
}

// watchLinks returns the path and each that it leads to, as events name them.
func watchLinks(watcher *fsnotify.Watcher, path string) (paths []string, err error) {
	for range maxLinks {
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err == nil {
			err = watcher.Add(dir)
		}
		if err != nil {
			return paths, err
		}
		paths = append(paths, filepath.Join(dir, filepath.Base(path)))
		if path, _ = os.Readlink(paths[len(paths)-1]); path == "" {
			break
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
	}
	return paths, nil
}
