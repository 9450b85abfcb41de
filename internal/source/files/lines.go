// Package files follows the files that agents write: it says when one has
// changed, and reads the lines that were added to it.
package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// ErrRewritten reports that a file has shrunk, or is no longer the one that was being read.
var ErrRewritten = errors.New("the file has been rewritten")

// Lines reads a file of lines as it grows. It can be stored as JSON, to carry on after a restart.
type Lines struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"` // of the first line not yet read whole

	file fs.FileInfo
}

// End returns a reader of what is yet to be written to path.
func End(path string) Lines {
	lines := Lines{Path: path}
	if info, err := os.Stat(path); err == nil {
		lines.Offset = info.Size()
	}
	return lines
}

// Read passes on the lines that have been written since the last call. A line
// without its end waits for the next. Of a line longer than limit, each gets
// only that many bytes. It must not keep them.
//
// After [ErrRewritten], the next call reads from the start.
func (l *Lines) Read(limit int, each func(line []byte, whole bool)) error {
	// Opening a pipe would block.
	if info, err := os.Stat(l.Path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", l.Path)
	}
	file, err := os.Open(l.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if l.file != nil && !os.SameFile(l.file, info) || info.Size() < l.Offset {
		l.file, l.Offset = nil, 0
		return ErrRewritten
	}
	l.file = info

	added := bufio.NewReader(io.NewSectionReader(file, l.Offset, info.Size()-l.Offset))
	for {
		line, size, err := ReadLine(added, limit)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		l.Offset += int64(size)
		each(line, size <= limit)
	}
}

// ReadLine reads through the next line end. It returns up to limit bytes of the
// line, which are good until the next read, and the size of all of it.
func ReadLine(r *bufio.Reader, limit int) (line []byte, size int, err error) {
	for {
		part, err := r.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		kept := part[:min(len(part), limit-len(line))]
		if size == 0 && !more {
			return kept, len(part), err
		}
		line, size = append(line, kept...), size+len(part)
		if !more {
			return line, size, err
		}
	}
}
