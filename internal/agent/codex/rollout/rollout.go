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

	"github.com/beckon/beckon/internal/source/files"
)

// maxLine leaves room for the largest ask, which a record holds twice.
const maxLine = 4 << 20

// Reader follows one thread's rollout.
type Reader struct {
	files.Lines
	ThreadID string
}

// NewReader returns a reader that is at the start of the file.
func NewReader(path, threadID string) *Reader {
	return &Reader{Lines: files.Lines{Path: path}, ThreadID: threadID}
}

// Read hands over the entries that have been written since the last call. A
// missing file has none. After [files.ErrRewritten] it starts again.
func (r *Reader) Read(each func(Entry)) error {
	err := r.Lines.Read(maxLine, func(line []byte, whole bool) {
		var e Entry
		var ok bool
		if whole {
			e, ok = parse(line, r.ThreadID)
		} else {
			e, ok = parseHead(line)
		}
		if ok {
			each(e)
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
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
