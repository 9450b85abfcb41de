package store

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/health"
)

// setAside moves a record that cannot be read out of the way of all the others.
func (db *DB) setAside(ctx context.Context, id string) error {
	err := db.write(ctx,
		sqlf(keepLastRev),
		sqlf(`INSERT INTO damaged (id, at, record) SELECT id, ?, record FROM questions WHERE id = ?`, micros(time.Now()), id),
		sqlf(`DELETE FROM questions WHERE id = ?`, id))
	if err != nil {
		return fmt.Errorf("the record of question %q is damaged, and cannot be set aside: %w", id, err)
	}
	return nil
}

// damageShown is how long a damaged record is reported.
const damageShown = 7 * 24 * time.Hour

// Troubles says what is wrong with the database, if anything.
func (db *DB) Troubles(ctx context.Context) (links []health.Link) {
	add := func(detail, fix string) {
		links = append(links, health.Link{Name: "database", Detail: detail, Fix: fix})
	}
	if now, err := os.Stat(db.path); err != nil || !os.SameFile(now, db.file) {
		add("its file was deleted or replaced under the daemon, so what is asked now is lost at the next start", "Restart Beckon.")
	}
	if failure := db.failure.Load(); failure != nil && *failure != nil {
		add("the last write failed: "+(*failure).Error(), "Make room on its disk, or mend what the error names.")
	}
	ids, _ := read(ctx, db, sqlf(`SELECT id FROM damaged WHERE at > ? LIMIT 20`, micros(time.Now().Add(-damageShown))), // other calls report a failure to read
		func(rows *sql.Rows) (id string, err error) {
			err = rows.Scan(&id)
			return id, err
		})
	if len(ids) > 0 {
		add("damaged records were set aside: "+strings.Join(ids, ", "), `Answer those questions in their terminals. The table "damaged" in beckon.db has what is left of them.`)
	}
	return links
}
