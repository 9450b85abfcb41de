-- A card is one JSON record: a message in a chat that shows a question.
CREATE TABLE cards (
    platform  TEXT NOT NULL,
    chat      TEXT NOT NULL,
    message   TEXT NOT NULL,
    question  TEXT NOT NULL,
    closed_at INTEGER NOT NULL, -- the largest integer while it takes answers
    finished  INTEGER NOT NULL,
    record    TEXT NOT NULL,
    PRIMARY KEY (platform, chat, message)
) STRICT, WITHOUT ROWID;

CREATE INDEX cards_by_question ON cards (question);
CREATE INDEX cards_by_closing ON cards (platform, chat, closed_at);
CREATE INDEX cards_unfinished ON cards (platform) WHERE NOT finished;

CREATE TRIGGER cards_go_with_their_question AFTER DELETE ON questions BEGIN
    DELETE FROM cards WHERE question = old.id;
END;

-- The people's messages that have been acted on, since platforms deliver them again.
CREATE TABLE heard (
    platform TEXT NOT NULL,
    chat     TEXT NOT NULL,
    message  TEXT NOT NULL,
    at       INTEGER NOT NULL,
    PRIMARY KEY (platform, chat, message)
) STRICT, WITHOUT ROWID;

CREATE INDEX heard_by_age ON heard (at);
