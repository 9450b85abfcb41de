package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

const saveQuestion = `
INSERT INTO questions (seq, id, rev, ask, agent, key, holder, machine, state, turn, erased, dir, due_at, settled_at, words, record)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (seq) DO UPDATE SET rev = excluded.rev, state = excluded.state, erased = excluded.erased, due_at = excluded.due_at,
	settled_at = excluded.settled_at, words = excluded.words, record = excluded.record`

// Save implements [inbox.Store].
func (db *DB) Save(ctx context.Context, records []inbox.Record) error {
	var statements []statement
	for _, r := range records {
		encoded, err := json.Marshal(r)
		if err != nil {
			return err
		}
		var settled time.Time
		if !r.State.Waiting() {
			settled = r.UpdatedAt
		}
		turn := r.Kind.Permits().Stop
		statements = append(statements, sqlf(saveQuestion, r.Seq, r.ID, r.Rev, r.Ask, r.AgentKey(), r.Key, r.Holder, r.Agent.Machine,
			string(r.State), turn, r.Erased, r.Agent.Dir, micros(r.Due()), micros(settled), words(r.Question), string(encoded)))
		switch {
		case r.Erased && turn:
			statements = append(statements, dropOldTurns()...)
		case r.Erased:
			statements = append(statements, sqlf(`UPDATE cards SET finished = 0 WHERE question = ?`, r.ID))
		}
	}
	return db.write(ctx, statements...)
}

// words returns what a search looks through.
func words(q question.Question) string {
	a := q.Agent
	parts := []string{q.ID, q.Header, q.Question, q.Detail, q.Context, a.ID(), a.Kind, a.Dir, a.Branch, a.Title, a.Machine}
	for _, o := range q.Options {
		parts = append(parts, o.Label, o.Description)
	}
	if q.Answer != nil {
		parts = append(append(parts, q.Answer.Selected...), q.Answer.Custom, q.Answer.By, q.Answer.ByName)
	}
	return strings.ToLower(strings.Join(parts, "\n"))
}

// Select implements [inbox.Store].
func (db *DB) Select(ctx context.Context, q inbox.Query) ([]inbox.Record, error) {
	from := filter(q)
	order := "seq"
	switch {
	case q.ChangedSince != nil:
		order = "rev"
	case !q.DueBy.IsZero():
		order = "due_at"
	case q.LatestFirst:
		order = "rev DESC"
	case q.NewestFirst:
		order = "seq DESC"
	}
	limit := q.Limit
	if limit == 0 {
		limit = -1
	}
	// Sorting only the keys keeps whole records out of the sorter.
	query := "SELECT id, record FROM questions WHERE seq IN (SELECT seq " + from.query + " ORDER BY " + order + " LIMIT ?) ORDER BY " + order
	if !onlyUnsettled(q.States) {
		query = "SELECT id, record " + from.query + " ORDER BY " + order + " LIMIT ?"
	}
	size := 0
	var damaged string
	records, err := read(ctx, db, sqlf(query, append(from.args, limit)...), func(rows *sql.Rows) (r inbox.Record, err error) {
		if q.MaxBytes > 0 && size >= q.MaxBytes {
			return r, errEnough
		}
		var id string
		var encoded sql.RawBytes
		if err := rows.Scan(&id, &encoded); err != nil {
			return r, err
		}
		if json.Unmarshal(encoded, &r) != nil || r.ID != id {
			damaged = id
			return r, errEnough
		}
		size += r.Size()
		return r, nil
	})
	if damaged == "" || err != nil {
		return records, err
	}
	if err := db.setAside(ctx, damaged); err != nil {
		return nil, err
	}
	return db.Select(ctx, q)
}

// Count implements [inbox.Store].
func (db *DB) Count(ctx context.Context, q inbox.Query) (int, error) {
	from := filter(q)
	n, err := db.readNumber(ctx, sqlf("SELECT count(*) "+from.query, from.args...))
	return int(n), err
}

func onlyUnsettled(states []question.State) bool {
	return len(states) > 0 && !slices.ContainsFunc(states, question.State.Final)
}

// filter returns the FROM and WHERE clauses of a query.
func filter(q inbox.Query) statement {
	s := statement{query: "FROM questions WHERE true"}
	if onlyUnsettled(q.States) {
		// Left to itself, SQLite would walk the whole history in order.
		s.query = "FROM questions INDEXED BY questions_unsettled WHERE state IN ('open', 'answered', 'unconfirmed')"
	}
	where := func(applies bool, condition string, args ...any) {
		if applies {
			s.query += " AND " + condition
			s.args = append(s.args, args...)
		}
	}
	where(q.ID != "", "id = ?", q.ID)
	where(q.Ask != "", "ask = ?", q.Ask)
	where(q.AgentKey != "", "agent = ?", q.AgentKey)
	where(q.Key != "", "key = ?", q.Key)
	where(q.Holder != "" || q.AgentKey != "", "holder = ?", q.Holder)
	where(q.Machine != "", "machine = ?", q.Machine)
	where(!q.DueBy.IsZero(), "due_at <= ?", micros(q.DueBy))
	where(q.ChangedSince != nil, "rev > ?", q.ChangedSince)
	where(q.Dir != "", "dir = ?", q.Dir)
	where(q.IDPrefix != "", "id >= ? AND id < ?", q.IDPrefix, q.IDPrefix+"~")
	where(!q.SettledSince.IsZero(), "settled_at >= ?", micros(q.SettledSince))
	named := q.ID != "" || q.Ask != "" || q.Key != ""
	where(!q.Turns && !named && q.AgentKey == "" && q.DueBy.IsZero(), "NOT turn")
	where(!named && q.ChangedSince == nil, "NOT erased")
	switch {
	case q.LatestFirst:
		where(q.After != 0, "rev < ?", q.After)
	case q.NewestFirst:
		where(q.After != 0, "seq < ?", q.After)
	default:
		where(q.After != 0, "seq > ?", q.After)
	}
	if n := len(q.States); n > 0 {
		states := make([]any, n)
		for i, state := range q.States {
			states[i] = string(state)
		}
		where(true, "state IN (?"+strings.Repeat(", ?", n-1)+")", states...)
	}
	if terms := strings.Fields(strings.ToLower(q.Search)); len(terms) > 0 {
		list, _ := json.Marshal(terms) // strings always encode
		where(true, "NOT EXISTS (SELECT 1 FROM json_each(?) WHERE instr(words, value) = 0)", string(list))
	}
	return s
}

// LastRev implements [inbox.Store].
func (db *DB) LastRev(ctx context.Context) (int64, error) {
	return db.readNumber(ctx, sqlf("SELECT "+lastRev))
}

const lastRev = `max(
	coalesce((SELECT max(rev) FROM questions), 0),
	coalesce((SELECT CAST(value AS INTEGER) FROM settings WHERE key = 'pruned_rev'), 0))`

// keepLastRev goes before any deletion, so that no revision is issued twice.
const keepLastRev = "INSERT OR REPLACE INTO settings (key, value) VALUES ('pruned_rev', CAST(" + lastRev + " AS TEXT))"

// NextDue implements [inbox.Store].
func (db *DB) NextDue(ctx context.Context) (time.Time, error) {
	n, err := db.readNumber(ctx, sqlf(`SELECT min(due_at) FROM questions WHERE due_at IS NOT NULL`))
	return fromMicros(n), err
}

// prunable takes a few hundred at a time, so that a backlog holds up no answer for long.
const prunable = `
SELECT ask FROM questions AS q WHERE settled_at <= ?1 AND NOT EXISTS (
	SELECT 1 FROM questions WHERE ask = q.ask AND (settled_at IS NULL OR settled_at > ?1))
LIMIT 256`

// Prune implements [inbox.Store].
func (db *DB) Prune(ctx context.Context, cutoff time.Time) (time.Time, error) {
	due, err := db.readNumber(ctx, sqlf("SELECT EXISTS ("+prunable+")", micros(cutoff)))
	if err != nil {
		return time.Time{}, err
	}
	if due == 0 {
		oldest, err := db.readNumber(ctx, sqlf(`SELECT min(settled_at) FROM questions WHERE settled_at > ?`, micros(cutoff)))
		return fromMicros(oldest), err
	}
	return cutoff, db.write(ctx,
		sqlf(keepLastRev),
		sqlf("DELETE FROM questions WHERE ask IN ("+prunable+")", micros(cutoff)))
}

// Trim implements [inbox.Store].
func (db *DB) Trim(ctx context.Context, holder string, quota, each int) error {
	return db.write(ctx, sqlf(keepLastRev), sqlf(`
DELETE FROM questions WHERE holder = ?1 AND ask IN (
	SELECT ask FROM (
		SELECT ask, sum(octet_length(record) + ?3) OVER (ORDER BY rev DESC) AS newer
		FROM questions WHERE holder = ?1 AND settled_at IS NOT NULL) AS old
	WHERE newer > ?2 AND NOT EXISTS (SELECT 1 FROM questions WHERE ask = old.ask AND settled_at IS NULL))`, holder, quota, each))
}
