package store

import (
	"context"
	"database/sql"
	"strings"
)

// Settings returns the small values whose keys begin with prefix, by the rest of their keys.
func (db *DB) Settings(ctx context.Context, prefix string) (map[string]string, error) {
	pairs, err := read(ctx, db, sqlf(`SELECT key, value FROM settings WHERE key >= ?1 AND key < ?1 || char(0x10FFFF)`, prefix),
		func(rows *sql.Rows) (pair [2]string, err error) {
			err = rows.Scan(&pair[0], &pair[1])
			return pair, err
		})
	settings := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		settings[strings.TrimPrefix(pair[0], prefix)] = pair[1]
	}
	return settings, err
}

// SetSetting stores a small value. An empty one deletes the key.
func (db *DB) SetSetting(ctx context.Context, key, value string) error {
	return db.write(ctx, setting(key, value))
}

func setting(key, value string) statement {
	if value == "" {
		return sqlf(`DELETE FROM settings WHERE key = ?`, key)
	}
	return sqlf(`INSERT OR REPLACE INTO settings (key, value) VALUES (?, ?)`, key, value)
}
