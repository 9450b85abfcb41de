package files

import "errors"

// WatchEntries is Watch for a directory that exists, without opening its entries as macOS otherwise would.
func (w *Watcher) WatchEntries(dir string, changed func()) (stop func(), err error) {
	if stop, err = watchEntries(dir, changed); errors.Is(err, errors.ErrUnsupported) {
		return w.Watch(dir, changed)
	}
	return stop, err
}
