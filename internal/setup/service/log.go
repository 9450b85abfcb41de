package service

import (
	"io"
	"os"

	"github.com/beckon/beckon/internal/config"
)

const (
	logFile = "beckon.log"
	maxLog  = 1 << 20
)

// LimitLog returns the writer for the daemon's log, given its standard error.
// If that is the file to which launchd appends, and which nothing else trims,
// it is moved to beckon.log.1 at each MiB. The writer is not for concurrent use.
func LimitLog(stderr io.Writer, home config.Home) io.Writer {
	file, ok := stderr.(*os.File)
	if !ok {
		return stderr
	}
	open, err := file.Stat()
	if named, _ := os.Stat(home.File(logFile)); err != nil || !os.SameFile(open, named) {
		return stderr
	}
	return limitedLog{file, home.File(logFile)}
}

type limitedLog struct {
	file *os.File
	path string
}

// Write copies and truncates, so that a crash's last words, which go straight to the descriptor, are in the newer file.
func (l limitedLog) Write(line []byte) (int, error) {
	if info, err := l.file.Stat(); err == nil && info.Size() >= maxLog {
		l.keepEnd(info.Size())
		if l.file.Truncate(0) == nil {
			_, _ = l.file.Seek(0, io.SeekStart) // needed only if it was not opened to append
		}
	}
	return l.file.Write(line)
}

// keepEnd gives up quietly: on a full disk, losing the older lines is the cure.
func (l limitedLog) keepEnd(size int64) {
	log, err := os.Open(l.path)
	if err != nil {
		return
	}
	defer log.Close()
	end := make([]byte, maxLog)
	if _, err := log.ReadAt(end, size-maxLog); err == nil {
		_ = os.WriteFile(l.path+".1", end, 0o600)
	}
}
