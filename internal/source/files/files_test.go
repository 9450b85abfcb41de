package files_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/source/files"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func appendTo(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	must(t, err)
}

func replace(t *testing.T, path, text string) {
	t.Helper()
	appendTo(t, path+".new", text)
	must(t, os.Rename(path+".new", path))
}

func TestLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.jsonl")
	lines := files.End(path)
	expect := func(wantErr error, want ...string) {
		t.Helper()
		var got []string
		err := lines.Read(5000, func(line []byte, whole bool) { got = append(got, fmt.Sprintf("%.4s %d %t", line, len(line), whole)) })
		if !errors.Is(err, wantErr) || !slices.Equal(got, want) {
			t.Fatalf("read %q, %v; want %q, %v", got, err, want, wantErr)
		}
	}
	expect(fs.ErrNotExist)
	appendTo(t, path, "one\ntw")
	expect(nil, "one\n 4 true")
	appendTo(t, path, "o\n"+strings.Repeat("a", 4999)+"\n"+strings.Repeat("b", 50000)+"\nend\n")
	expect(nil, "two\n 4 true", "aaaa 5000 true", "bbbb 5000 false", "end\n 4 true")
	expect(nil)

	must(t, os.WriteFile(path, []byte("cut\n"), 0o600))
	expect(files.ErrRewritten)
	expect(nil, "cut\n 4 true")
	replace(t, path, "new\nnew\n")
	expect(files.ErrRewritten)
	expect(nil, "new\n 4 true", "new\n 4 true")
}

// follow watches a path, and returns a function that waits until a call has seen look return want.
func follow(t *testing.T, w *files.Watcher, path string, look func() string) (await func(want string), stop func()) {
	seen := make(chan string, 1000)
	stop, err := w.Watch(path, func() { seen <- look() })
	must(t, err)
	t.Cleanup(stop)
	return func(want string) {
		t.Helper()
		for ceiling := time.After(time.Minute); ; {
			select {
			case got := <-seen:
				if got == want {
					return
				}
			case <-ceiling:
				t.Fatalf("no change to %q was told", want)
			}
		}
	}, stop
}

func TestWatcherFollowsAFileThroughItsLife(t *testing.T) {
	var w files.Watcher
	root := t.TempDir()
	path := filepath.Join(root, "a", "b", "record")
	content := func() string {
		data, _ := os.ReadFile(path)
		return string(data)
	}
	await, _ := follow(t, &w, path, content)
	_, stopOther := follow(t, &w, path, content)

	appendTo(t, path, "made")
	await("made")
	stopOther()
	appendTo(t, path, ", grown")
	await("made, grown")
	replace(t, path, "replaced")
	await("replaced")
	appendTo(t, path, ", grown")
	await("replaced, grown")
	must(t, os.RemoveAll(filepath.Join(root, "a")))
	await("")
	appendTo(t, path, "back")
	await("back")
}

func TestWatcherTellsOfADirectorysEntries(t *testing.T) {
	var w files.Watcher
	dir := filepath.Join(t.TempDir(), "locks")
	await, _ := follow(t, &w, dir, func() string {
		entries, _ := os.ReadDir(dir)
		return fmt.Sprint(len(entries))
	})
	appendTo(t, filepath.Join(dir, "one"), "")
	await("1")
	appendTo(t, filepath.Join(dir, "two"), "")
	await("2")
	must(t, os.Remove(filepath.Join(dir, "one")))
	await("1")
}
