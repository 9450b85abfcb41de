package store

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

func mustSucceed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// filled returns a database whose path needs escaping, with a question for each text.
func filled(t *testing.T, texts ...string) (*DB, string) {
	path := filepath.Join(t.TempDir(), "my ?#%数据.db")
	db, err := Open(t.Context(), path)
	mustSucceed(t, err)
	t.Cleanup(func() { db.Close() })
	var records []inbox.Record
	for i, text := range texts {
		n := int64(i + 1)
		records = append(records, inbox.Record{Seq: n, Question: question.Question{ID: fmt.Sprint(n), Rev: n, State: question.Open, Question: text}})
	}
	mustSucceed(t, db.Save(t.Context(), records))
	return db, path
}

func TestCommitsAreSyncedAndPrivate(t *testing.T) {
	db, path := filled(t, "Colour?")
	var mode, synchronous string
	mustSucceed(t, db.writer.QueryRow("SELECT * FROM pragma_journal_mode, pragma_synchronous").Scan(&mode, &synchronous))
	if mode != "wal" || synchronous != "2" {
		t.Errorf("journal_mode = %s, synchronous = %s; want wal and 2 (FULL)", mode, synchronous)
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(path + suffix)
		if mustSucceed(t, err); info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", info.Name(), info.Mode())
		}
	}
}

func TestARefusedDatabaseIsLeftUntouched(t *testing.T) {
	overwrite := func(offset int) func(string, []byte) {
		return func(path string, data []byte) {
			copy(data[offset:], bytes.Repeat([]byte{0xAB}, 5000))
			mustSucceed(t, os.WriteFile(path, data, 0o600))
		}
	}
	for name, tc := range map[string]struct {
		spoil func(path string, data []byte)
		want  string
	}{
		"newer": {func(path string, _ []byte) {
			db := connect(path, 1, url.Values{})
			defer db.Close()
			_, err := db.Exec("PRAGMA user_version = 999")
			mustSucceed(t, err)
		}, "newer release"},
		"header":    {overwrite(0), "damaged"},
		"page":      {overwrite(4096), "damaged"},
		"truncated": {func(path string, data []byte) { mustSucceed(t, os.Truncate(path, int64(len(data)/2))) }, "damaged"},
	} {
		db, path := filled(t, slices.Repeat([]string{"Colour?"}, 100)...)
		mustSucceed(t, db.Close())
		data, _ := os.ReadFile(path)
		tc.spoil(path, data)
		before, _ := os.ReadFile(path)
		if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: error = %v, want %q", name, err, tc.want)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

func TestSearchTakesWordsAsText(t *testing.T) {
	db, _ := filled(t, "Größe der DATENBANK?", "100% of 'rows'?", "用哪个数据库？")
	for search, want := range map[string]string{
		"datenbank GRÖßE": "1", "%": "2", "'rows'": "2", "数据库": "3", "_": "", `" OR 1=1 --`: "", "?": "12", " ": "123",
	} {
		found, err := db.Select(t.Context(), inbox.Query{Search: search})
		mustSucceed(t, err)
		got := ""
		for _, r := range found {
			got += r.ID
		}
		if got != want {
			t.Errorf("%q finds %q, want %q", search, got, want)
		}
	}
}

// The time of an ask or an answer must not grow with the history.
func TestTheInboxsQueriesUseAnIndex(t *testing.T) {
	db, _ := filled(t)
	open := []question.State{question.Open}
	for _, q := range []inbox.Query{{ID: "x"}, {Ask: "x"}, {AgentKey: "a", Key: "k"}, {AgentKey: "a", States: open}, {Holder: "m", States: open}, {ChangedSince: new(int64(1))}} {
		from := filter(q)
		var step, parent, unused int
		var plan string
		mustSucceed(t, db.reader.QueryRow("EXPLAIN QUERY PLAN SELECT record "+from.query, from.args...).Scan(&step, &parent, &unused, &plan))
		if !strings.HasPrefix(plan, "SEARCH") {
			t.Errorf("%+v: %s", q, plan)
		}
	}
}
