// Package rollout finds and follows the files in which Codex records its
// threads. It holds one line in memory at a time, and never writes.
package rollout

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// maxLine leaves room for the largest ask, which a record holds twice.
const maxLine = 4 << 20

// ErrRewritten reports that a rollout is no longer the file that was being read.
var ErrRewritten = errors.New("the rollout has been rewritten")

// Reader follows one thread's rollout.
type Reader struct {
	Path     string
	ThreadID string

	file   fs.FileInfo
	offset int64 // of the first line not yet read whole
}

// Read hands over the entries that have been written since the last call. A
// line without its end waits for the next, and so does a missing file.
func (r *Reader) Read(each func(Entry)) error {
	f, err := os.Open(r.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return err
	case r.file != nil && !os.SameFile(r.file, info) || info.Size() < r.offset:
		return ErrRewritten
	}
	r.file = info
	lines := bufio.NewReader(io.NewSectionReader(f, r.offset, info.Size()-r.offset))
	var line []byte
	for size := 0; ; {
		part, err := lines.ReadSlice('\n')
		if size += len(part); size <= maxLine {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if size > maxLine {
			parseHead(line, each)
		} else if e, ok := parse(line, r.ThreadID); ok {
			each(e)
		}
		r.offset += int64(size)
		line, size = line[:0], 0
	}
}

// Meta is what a rollout's first line says of its thread.
type Meta struct {
	Dir      string
	Version  string // of the release that began it
	SubAgent bool   // another thread started it
	Nickname string // of a sub-agent
}

// ReadMeta reports false until the first line has been written.
func ReadMeta(path string) (Meta, bool) {
	f, err := os.Open(path)
	if err != nil {
		return Meta{}, false
	}
	defer f.Close()
	var first struct {
		Type    string
		Payload struct {
			Cwd      string
			Version  string `json:"cli_version"`
			Source   any    // a word for a person's thread, and an object for any other
			Nickname string `json:"agent_nickname"`
		}
	}
	if json.NewDecoder(io.LimitReader(f, maxLine)).Decode(&first) != nil || first.Type != "session_meta" {
		return Meta{}, false
	}
	_, sub := first.Payload.Source.(map[string]any)
	return Meta{Dir: first.Payload.Cwd, Version: first.Payload.Version, SubAgent: sub, Nickname: first.Payload.Nickname}, true
}

// Find returns the newest rollout of each of these threads that has one.
func Find(home string, threadIDs []string) map[string]string {
	found := map[string]string{}
	if len(threadIDs) == 0 {
		return found
	}
	names, _ := fs.Glob(os.DirFS(home), "sessions/*/*/*/rollout-*.jsonl") // the pattern is sound
	for _, name := range names {
		for _, id := range threadIDs {
			if strings.Contains(name, "-"+id) {
				found[id] = filepath.Join(home, name)
			}
		}
	}
	return found
}

// Dirs returns the directories where the rollout of a thread that opened at
// this time can appear, whatever Codex's time zone.
func Dirs(home string, opened time.Time) []string {
	var dirs []string
	for day := -1; day <= 1; day++ {
		dirs = append(dirs, filepath.Join(home, "sessions", opened.UTC().AddDate(0, 0, day).Format("2006/01/02")))
	}
	return dirs
}

// Title returns the name that Codex shows for a thread, or "" if it has none yet.
func Title(home, threadID string) (title string) {
	f, err := os.Open(filepath.Join(home, "session_index.jsonl"))
	if err != nil {
		return ""
	}
	defer f.Close()
	for lines := bufio.NewScanner(f); lines.Scan(); {
		var named struct {
			ID   string `json:"id"`
			Name string `json:"thread_name"`
		}
		if mentions(lines.Bytes(), threadID) && json.Unmarshal(lines.Bytes(), &named) == nil && named.ID == threadID {
			title = named.Name
		}
	}
	return title
}
