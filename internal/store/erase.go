package store

import (
	"context"
	"errors"
)

// oldTurns are the erased turns beyond the latest 512. Those few are kept so that
// a follower hears that they closed, and a source cannot raise them again.
const oldTurns = `
FROM questions INDEXED BY questions_erased_turns WHERE turn AND erased
	AND rev <= (SELECT rev FROM questions WHERE turn AND erased ORDER BY rev DESC LIMIT 1 OFFSET 512)
	AND NOT EXISTS (SELECT 1 FROM cards WHERE question = questions.id AND NOT finished)`

const droppedRev = `coalesce((SELECT CAST(value AS INTEGER) FROM settings WHERE key = 'dropped_rev'), 0)`

func dropOldTurns() []statement {
	return []statement{
		sqlf(`INSERT OR REPLACE INTO settings (key, value)
			SELECT 'dropped_rev', CAST(max(rev, ` + droppedRev + `) AS TEXT) ` + oldTurns + ` ORDER BY rev DESC LIMIT 1`),
		sqlf(`DELETE FROM questions WHERE seq IN (SELECT seq ` + oldTurns + `)`),
	}
}

// DroppedRev implements [inbox.Store].
func (db *DB) DroppedRev(ctx context.Context) (int64, error) {
	return db.readNumber(ctx, sqlf("SELECT "+droppedRev))
}

// Scrub implements [inbox.Store]. It writes the file anew, since earlier
// versions of a row may lie in free space, and then empties the log.
func (db *DB) Scrub(ctx context.Context) error {
	if err := db.write(ctx, sqlf("VACUUM")); err != nil {
		return err
	}
	var busy, frames, moved int
	err := db.writer.QueryRowContext(context.WithoutCancel(ctx), "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved)
	if err == nil && busy != 0 {
		return errors.New("a reader is still using the database's log")
	}
	return err
}
