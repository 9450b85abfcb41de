package store

import (
	"context"
	"database/sql/driver"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"sync"

	"modernc.org/sqlite"

	"github.com/beckon/beckon/internal/inbox"
)

// A database's user_version counts the migrations that it has had. Once
// released, a migration never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// registerFunctions gives migrations what SQL alone cannot work out.
var registerFunctions = sync.OnceFunc(func() {
	sqlite.MustRegisterDeterministicScalarFunction("search_words", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		var r inbox.Record
		encoded, _ := args[0].(string)
		_ = json.Unmarshal([]byte(encoded), &r) // a damaged one is set aside when it is read
		return words(r.Question), nil
	})
})

func migrationFiles() []string {
	names, _ := fs.Glob(migrations, "migrations/*.sql") // fails only for a bad pattern
	return names
}

// inspect returns the version of the database at path, or why it must not be
// opened. It connects read-only: closing any other connection would fold the
// log into the file.
func inspect(ctx context.Context, path string) (version int, err error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	db := connect(path, 1, url.Values{"mode": {"ro"}})
	defer db.Close()
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return 0, errDamaged(path, err.Error())
	}
	if known := len(migrationFiles()); version > known {
		return 0, fmt.Errorf("%s was written by a newer release of Beckon (format %d; this one reads up to %d) and was left untouched: upgrade Beckon", path, version, known)
	}
	var verdict string
	if err := db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		verdict = err.Error()
	}
	if verdict != "ok" {
		return 0, errDamaged(path, verdict)
	}
	return version, nil
}

func errDamaged(path, cause string) error {
	return fmt.Errorf("%s is damaged or unreadable (%s) and was left untouched: restore a backup, or move it and its -wal file away to start empty", path, cause)
}

func (db *DB) migrate(ctx context.Context, version int) error {
	tx, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // the first error is the one to report
	for i, name := range migrationFiles()[version:] {
		script, err := migrations.ReadFile(name)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s\nPRAGMA user_version = %d;", script, version+i+1)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return tx.Commit()
}
