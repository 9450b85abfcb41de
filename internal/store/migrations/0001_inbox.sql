-- A question is one JSON record. The other columns repeat what queries need of it.
CREATE TABLE questions (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL,
    rev        INTEGER NOT NULL,
    ask        TEXT NOT NULL,
    agent      TEXT NOT NULL,
    key        TEXT NOT NULL,
    holder     TEXT NOT NULL,
    machine    TEXT NOT NULL,
    state      TEXT NOT NULL,
    due_at     INTEGER, -- Unix microseconds, as are all times
    settled_at INTEGER,
    words      TEXT NOT NULL, -- in lower case, for search
    record     TEXT NOT NULL
) STRICT;

CREATE UNIQUE INDEX questions_by_id ON questions (id);
CREATE UNIQUE INDEX questions_by_rev ON questions (rev);
CREATE INDEX questions_by_ask ON questions (ask);
CREATE INDEX questions_by_key ON questions (agent, key);
CREATE INDEX questions_unsettled ON questions (holder, agent, state) WHERE state IN ('open', 'answered', 'unconfirmed');
CREATE INDEX questions_due ON questions (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX questions_settled ON questions (settled_at) WHERE settled_at IS NOT NULL;

CREATE TABLE settings (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;
