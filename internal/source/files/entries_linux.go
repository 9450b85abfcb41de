package files

import "errors"

// watchEntries is needed only on macOS: inotify opens nothing in a directory that it watches.
func watchEntries(string, func()) (stop func(), err error) { return nil, errors.ErrUnsupported }
