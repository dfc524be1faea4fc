-- One schema for SQLite and PostgreSQL. Times are seconds since 1970, and ids sort by age.

CREATE TABLE asks (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    key TEXT,
    fingerprint TEXT,
    status TEXT NOT NULL,
    version INTEGER NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    due_at DOUBLE PRECISION,
    settled_at DOUBLE PRECISION,
    state TEXT NOT NULL
) WITHOUT ROWID;
CREATE UNIQUE INDEX asks_by_key ON asks (owner, key) WHERE key IS NOT NULL;
CREATE INDEX asks_by_status ON asks (owner, status, id);
CREATE INDEX asks_by_due ON asks (due_at) WHERE due_at IS NOT NULL;

-- Apart from the ask, so that a tap does not rewrite up to a megabyte of questions.
CREATE TABLE requests (
    ask_id TEXT PRIMARY KEY,
    request TEXT NOT NULL
);

CREATE TABLE events (
    ask_id TEXT NOT NULL,
    version INTEGER NOT NULL,
    serial BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    records TEXT NOT NULL,
    PRIMARY KEY (ask_id, version, serial)
) WITHOUT ROWID;

-- One row for each place where an ask is to be shown. While dirty is above 0, the chat lags behind.
CREATE TABLE slots (
    ask_id TEXT NOT NULL,
    destination TEXT NOT NULL,
    bot TEXT NOT NULL,
    chat TEXT NOT NULL,
    stage INTEGER NOT NULL,
    phase TEXT NOT NULL,
    dirty BIGINT NOT NULL,
    reminders INTEGER NOT NULL DEFAULT 0,
    pages TEXT NOT NULL DEFAULT '',
    pages_sent INTEGER NOT NULL DEFAULT 0,
    trouble TEXT,
    PRIMARY KEY (ask_id, destination, bot)
) WITHOUT ROWID;
CREATE INDEX slots_dirty ON slots (bot, ask_id) WHERE dirty > 0;
CREATE INDEX slots_by_phase ON slots (bot, phase, ask_id);
CREATE INDEX slots_by_chat ON slots (bot, chat, phase, ask_id);

-- The platforms' messages that belong to an ask.
CREATE TABLE links (
    bot TEXT NOT NULL,
    chat TEXT NOT NULL,
    message TEXT NOT NULL,
    thread TEXT,
    position DOUBLE PRECISION NOT NULL,
    ask_id TEXT NOT NULL,
    destination TEXT NOT NULL,
    kind TEXT NOT NULL,
    shows TEXT NOT NULL,
    PRIMARY KEY (bot, chat, message)
) WITHOUT ROWID;
CREATE INDEX links_by_ask ON links (ask_id);
CREATE INDEX links_by_thread ON links (chat, thread) WHERE thread IS NOT NULL;

CREATE TABLE callbacks (
    ask_id TEXT PRIMARY KEY,
    due_at DOUBLE PRECISION NOT NULL,
    attempts INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX callbacks_by_due ON callbacks (due_at);

CREATE TABLE credentials (
    digest TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    UNIQUE (kind, name)
) WITHOUT ROWID;
