// Package store keeps Beckon's state in one SQLite file. A write that has
// returned is on disk. A file that is damaged, or that a newer release wrote,
// is refused and left as it is.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// DB is an open database. It is safe for concurrent use.
type DB struct {
	// One connection writes, so writers queue here and not on SQLite's lock.
	// With a write-ahead log, readers wait for nobody.
	writer, reader *pool
	writing        sync.Mutex // held while the writer's setting for syncing must not change
	unsynced       bool       // that setting

	path    string
	file    os.FileInfo
	failure atomic.Pointer[error] // of the last write
}

// readers is more than one so that a search of the history holds up no answer.
const readers = 3

// Open opens the database at path, creating or migrating it as needed.
func Open(ctx context.Context, path string) (*DB, error) {
	registerFunctions()
	// An interruption would read as damage.
	version, err := inspect(context.WithoutCancel(ctx), path)
	if err != nil {
		return nil, err
	}
	// SQLite would create it for all to read, and gives its log the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	db := &DB{
		path: path, file: info,
		writer: connect(path, 1, url.Values{"_txlock": {"immediate"}, "_pragma": {
			"journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)", "journal_size_limit(8388608)", "secure_delete(ON)"}}),
		reader: connect(path, readers, url.Values{"_pragma": {"query_only(ON)"}}),
	}
	if err := db.migrate(context.WithoutCancel(ctx), version); err != nil {
		return nil, errors.Join(fmt.Errorf("preparing %s: %w", path, err), db.Close())
	}
	return db, nil
}

// Close closes the database.
func (db *DB) Close() error { return errors.Join(db.reader.Close(), db.writer.Close()) }

// pool is a set of connections that parses each statement once.
type pool struct {
	*sql.DB
	statements sync.Map // SQL text to *sql.Stmt
}

func connect(path string, connections int, params url.Values) *pool {
	params.Add("_pragma", "busy_timeout(5000)")
	name := url.URL{Scheme: "file", Path: path, OmitHost: true, RawQuery: params.Encode()}
	db, _ := sql.Open("sqlite", name.String()) // fails only for an unknown driver
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return &pool{DB: db}
}

func (p *pool) prepared(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := p.statements.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := p.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	kept, _ := p.statements.LoadOrStore(query, stmt)
	return kept.(*sql.Stmt), nil
}

// statement is SQL with its arguments.
type statement struct {
	query string
	args  []any
}

func sqlf(query string, args ...any) statement { return statement{query, args} }

// write runs the statements in one synced commit. It cannot be cancelled,
// because a commit that was interrupted may still have happened.
func (db *DB) write(ctx context.Context, statements ...statement) error {
	return db.commit(ctx, false, statements)
}

// writeUnsynced is write without the wait for the disk. It outlives a crash of
// the daemon, but one of the machine only once a synced write has followed it.
func (db *DB) writeUnsynced(ctx context.Context, statements ...statement) error {
	return db.commit(ctx, true, statements)
}

func (db *DB) commit(ctx context.Context, unsynced bool, statements []statement) (err error) {
	ctx = context.WithoutCancel(ctx)
	db.writing.Lock()
	defer db.writing.Unlock()
	defer func() { db.failure.Store(&err) }()
	if unsynced != db.unsynced {
		pragma := "PRAGMA synchronous = FULL"
		if unsynced {
			pragma = "PRAGMA synchronous = NORMAL"
		}
		if _, err := db.writer.ExecContext(ctx, pragma); err != nil {
			return err
		}
		db.unsynced = unsynced
	}
	prepared := make([]*sql.Stmt, len(statements))
	for i, s := range statements {
		var err error
		if prepared[i], err = db.writer.prepared(ctx, s.query); err != nil {
			return err
		}
	}
	if len(statements) == 1 {
		_, err := prepared[0].ExecContext(ctx, statements[0].args...)
		return err
	}
	tx, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // the first error is the one to report
	for i, s := range statements {
		if _, err := tx.StmtContext(ctx, prepared[i]).ExecContext(ctx, s.args...); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// errEnough is how a scan ends a read early, without its row.
var errEnough = errors.New("enough rows")

// read runs a query and scans each of its rows.
func read[T any](ctx context.Context, db *DB, s statement, scan func(*sql.Rows) (T, error)) ([]T, error) {
	stmt, err := db.reader.prepared(ctx, s.query)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.QueryContext(ctx, s.args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		value, err := scan(rows)
		if errors.Is(err, errEnough) {
			break
		}
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, rows.Err()
}

// readNumber runs a query for one number. NULL reads as zero.
func (db *DB) readNumber(ctx context.Context, s statement) (int64, error) {
	stmt, err := db.reader.prepared(ctx, s.query)
	if err != nil {
		return 0, err
	}
	var n sql.NullInt64
	err = stmt.QueryRowContext(ctx, s.args...).Scan(&n)
	return n.Int64, err
}

// micros is a time as a column holds it: NULL for the zero time.
func micros(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMicro()
}

func fromMicros(n int64) time.Time {
	if n == 0 {
		return time.Time{}
	}
	return time.UnixMicro(n).UTC()
}
