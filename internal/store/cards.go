package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"time"

	"github.com/beckon/beckon/internal/chat"
)

// Cards implements [chat.Store].
func (db *DB) Cards(ctx context.Context, q chat.CardQuery) ([]chat.Card, error) {
	// Left to itself, SQLite would walk all of a platform's cards by their key.
	var s statement
	switch {
	case q.Question != "":
		s = sqlf(`SELECT record FROM cards INDEXED BY cards_by_question WHERE platform = ? AND question = ?`, q.Platform, q.Question)
	case q.Unfinished:
		s = sqlf(`SELECT record FROM cards INDEXED BY cards_unfinished WHERE platform = ? AND NOT finished`, q.Platform)
	case !q.OpenSince.IsZero():
		s = sqlf(`SELECT record FROM cards INDEXED BY cards_by_closing WHERE platform = ? AND chat = ? AND closed_at > ?
			ORDER BY closed_at DESC LIMIT ?`, q.Platform, q.Ref.Chat, micros(q.OpenSince), q.Limit)
	default:
		s = sqlf(`SELECT record FROM cards WHERE platform = ? AND chat = ? AND message = ?`, q.Platform, q.Ref.Chat, q.Ref.ID)
	}
	return read(ctx, db, s, func(rows *sql.Rows) (c chat.Card, err error) {
		var encoded sql.RawBytes
		if err = rows.Scan(&encoded); err == nil {
			err = json.Unmarshal(encoded, &c)
		}
		return c, err
	})
}

// SaveCard implements [chat.Store]. It keeps no card of a question that has been pruned meanwhile.
func (db *DB) SaveCard(ctx context.Context, platform string, c chat.Card, replaces ...chat.Ref) error {
	save, err := saveCard(platform, c)
	if err != nil {
		return err
	}
	statements := []statement{save}
	for _, old := range replaces {
		statements = append(statements, deleteCard(platform, old))
	}
	return db.write(ctx, statements...)
}

// NoteCard implements [chat.Store].
func (db *DB) NoteCard(ctx context.Context, platform string, c chat.Card) error {
	save, err := saveCard(platform, c)
	if err != nil {
		return err
	}
	return db.writeUnsynced(ctx, save)
}

func saveCard(platform string, c chat.Card) (statement, error) {
	encoded, err := json.Marshal(c)
	closed := int64(math.MaxInt64)
	if !c.ClosedAt.IsZero() {
		closed = c.ClosedAt.UnixMicro()
	}
	return sqlf(`
		INSERT OR REPLACE INTO cards (platform, chat, message, question, closed_at, finished, record)
		SELECT ?, ?, ?, id, ?, ?, ? FROM questions WHERE id = ?`,
		platform, c.Ref.Chat, c.Ref.ID, closed, c.Finished, string(encoded), c.Question), err
}

// DeleteCard implements [chat.Store].
func (db *DB) DeleteCard(ctx context.Context, platform string, card chat.Ref) error {
	return db.write(ctx, deleteCard(platform, card))
}

func deleteCard(platform string, card chat.Ref) statement {
	return sqlf(`DELETE FROM cards WHERE platform = ? AND chat = ? AND message = ?`, platform, card.Chat, card.ID)
}

// Heard implements [chat.Store].
func (db *DB) Heard(ctx context.Context, platform string, m chat.Ref) (bool, error) {
	n, err := db.readNumber(ctx, sqlf(`SELECT count(*) FROM heard WHERE platform = ? AND chat = ? AND message = ?`, platform, m.Chat, m.ID))
	return n > 0, err
}

// SaveHeard implements [chat.Store].
func (db *DB) SaveHeard(ctx context.Context, platform string, m chat.Ref, cutoff time.Time) error {
	return db.write(ctx,
		sqlf(`DELETE FROM heard WHERE at < ?`, micros(cutoff)),
		sqlf(`INSERT OR REPLACE INTO heard (platform, chat, message, at) VALUES (?, ?, ?, ?)`, platform, m.Chat, m.ID, micros(time.Now())))
}
