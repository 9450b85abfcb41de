-- The table is built anew, because a column added after a large record is slow to read.
CREATE TABLE questions_new (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL,
    rev        INTEGER NOT NULL,
    ask        TEXT NOT NULL,
    agent      TEXT NOT NULL,
    key        TEXT NOT NULL,
    holder     TEXT NOT NULL,
    machine    TEXT NOT NULL,
    state      TEXT NOT NULL,
    turn       INTEGER NOT NULL,
    erased     INTEGER NOT NULL,
    dir        TEXT NOT NULL,
    due_at     INTEGER,
    settled_at INTEGER,
    words      TEXT NOT NULL,
    record     TEXT NOT NULL
) STRICT;

INSERT INTO questions_new
SELECT seq, id, rev, ask, agent, key, holder, machine, state, 0, 0,
    CASE WHEN json_valid(record) THEN coalesce(record ->> '$.agent.dir', '') ELSE '' END,
    due_at, settled_at, search_words(record), record
FROM questions;

DROP TRIGGER cards_go_with_their_question;
DROP TABLE questions;
ALTER TABLE questions_new RENAME TO questions;

CREATE UNIQUE INDEX questions_by_id ON questions (id);
CREATE UNIQUE INDEX questions_by_rev ON questions (rev);
CREATE INDEX questions_by_ask ON questions (ask);
CREATE INDEX questions_by_key ON questions (agent, key);
CREATE INDEX questions_unsettled ON questions (holder, agent, state) WHERE state IN ('open', 'answered', 'unconfirmed');
CREATE INDEX questions_due ON questions (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX questions_settled ON questions (settled_at) WHERE settled_at IS NOT NULL;
CREATE INDEX questions_erased_turns ON questions (rev) WHERE turn AND erased;

CREATE TRIGGER cards_go_with_their_question AFTER DELETE ON questions BEGIN
    DELETE FROM cards WHERE question = old.id;
END;

-- Records that could not be read, kept as they were found.
CREATE TABLE damaged (
    id     TEXT NOT NULL,
    at     INTEGER NOT NULL,
    record ANY
) STRICT;
