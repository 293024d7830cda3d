-- +goose Up

-- One row a conversation. Times are Unix milliseconds.
CREATE TABLE threads (
    id            INTEGER PRIMARY KEY,
    namespace     TEXT NOT NULL,
    namespace_uid TEXT NOT NULL,
    name          TEXT NOT NULL,
    uid           TEXT NOT NULL UNIQUE,
    spec_id       TEXT NOT NULL,
    provider      TEXT NOT NULL,
    claim         TEXT NOT NULL,
    created_at    INTEGER NOT NULL,
    deleted_at    INTEGER NOT NULL, -- 0 until the tombstone
    expired       BOOLEAN NOT NULL, -- retention has begun to remove its events
    active        BOOLEAN NOT NULL, -- its claim's driver must load it
    state         BLOB
);
CREATE INDEX threads_by_name ON threads (namespace, name);
CREATE INDEX threads_by_spec_id ON threads (namespace, spec_id) WHERE spec_id <> '';
CREATE INDEX threads_by_claim ON threads (namespace, claim);
CREATE INDEX threads_by_deletion ON threads (deleted_at) WHERE deleted_at > 0;

-- Every entry that a thread ever had, by name.
CREATE TABLE turns (
    thread INTEGER NOT NULL,
    name   TEXT NOT NULL,
    data   BLOB NOT NULL,
    PRIMARY KEY (thread, name)
);

-- Runs of consecutive events.
CREATE TABLE chunks (
    thread        INTEGER NOT NULL,
    last_sequence INTEGER NOT NULL,
    data          BLOB NOT NULL,
    PRIMARY KEY (thread, last_sequence)
);

-- The assembler's state for a live session: a full piece, then increments.
CREATE TABLE folds (
    thread INTEGER NOT NULL,
    piece  INTEGER NOT NULL,
    data   BLOB NOT NULL,
    PRIMARY KEY (thread, piece)
);

-- One row a volume claim, and so at most one pod.
CREATE TABLE claims (
    id        INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    name      TEXT NOT NULL,
    provider  TEXT NOT NULL,
    exclusive BOOLEAN NOT NULL,
    used      BOOLEAN NOT NULL,
    epoch     INTEGER NOT NULL,
    position  INTEGER NOT NULL, -- the journal cursor
    UNIQUE (namespace, name)
);

-- What changes less often than the cursor, and is larger.
CREATE TABLE claim_states (
    claim  INTEGER PRIMARY KEY,
    state  BLOB,
    config BLOB
);

-- Commands that are committed, and that the pod's journal has not shown yet.
CREATE TABLE commands (
    claim  INTEGER NOT NULL,
    number INTEGER NOT NULL,
    data   BLOB NOT NULL,
    PRIMARY KEY (claim, number)
);

-- Files that every replica must be able to serve. A name appears once all of its pieces are there.
CREATE TABLE blobs (
    id         INTEGER PRIMARY KEY,
    name       TEXT UNIQUE,
    created_at INTEGER NOT NULL
);
CREATE TABLE blob_pieces (
    blob  INTEGER NOT NULL,
    piece INTEGER NOT NULL,
    data  BLOB NOT NULL,
    PRIMARY KEY (blob, piece)
);
