-- +goose Up
-- The SQLite schema says what each table holds.

CREATE TABLE threads (
    id            BIGINT PRIMARY KEY,
    namespace     TEXT NOT NULL,
    namespace_uid TEXT NOT NULL,
    name          TEXT NOT NULL,
    uid           TEXT NOT NULL UNIQUE,
    spec_id       TEXT NOT NULL,
    provider      TEXT NOT NULL,
    claim         TEXT NOT NULL,
    created_at    BIGINT NOT NULL,
    deleted_at    BIGINT NOT NULL,
    expired       BOOLEAN NOT NULL,
    active        BOOLEAN NOT NULL,
    state         BYTEA
);
CREATE INDEX threads_by_name ON threads (namespace, name);
CREATE INDEX threads_by_spec_id ON threads (namespace, spec_id) WHERE spec_id <> '';
CREATE INDEX threads_by_claim ON threads (namespace, claim);
CREATE INDEX threads_by_deletion ON threads (deleted_at) WHERE deleted_at > 0;

CREATE TABLE turns (
    thread BIGINT NOT NULL,
    name   TEXT NOT NULL,
    data   BYTEA NOT NULL,
    PRIMARY KEY (thread, name)
);

CREATE TABLE chunks (
    thread        BIGINT NOT NULL,
    last_sequence BIGINT NOT NULL,
    data          BYTEA NOT NULL,
    PRIMARY KEY (thread, last_sequence)
);

CREATE TABLE folds (
    thread BIGINT NOT NULL,
    piece  BIGINT NOT NULL,
    data   BYTEA NOT NULL,
    PRIMARY KEY (thread, piece)
);

CREATE TABLE claims (
    id        BIGINT PRIMARY KEY,
    namespace TEXT NOT NULL,
    name      TEXT NOT NULL,
    provider  TEXT NOT NULL,
    exclusive BOOLEAN NOT NULL,
    used      BOOLEAN NOT NULL,
    epoch     BIGINT NOT NULL,
    position  BIGINT NOT NULL,
    UNIQUE (namespace, name)
);

CREATE TABLE claim_states (
    claim  BIGINT PRIMARY KEY,
    state  BYTEA,
    config BYTEA
);

CREATE TABLE commands (
    claim  BIGINT NOT NULL,
    number BIGINT NOT NULL,
    data   BYTEA NOT NULL,
    PRIMARY KEY (claim, number)
);

CREATE TABLE blobs (
    id         BIGINT PRIMARY KEY,
    name       TEXT UNIQUE,
    created_at BIGINT NOT NULL
);
CREATE TABLE blob_pieces (
    blob  BIGINT NOT NULL,
    piece BIGINT NOT NULL,
    data  BYTEA NOT NULL,
    PRIMARY KEY (blob, piece)
);

-- Chunks and pieces are compressed already, or not worth it.
ALTER TABLE chunks ALTER COLUMN data SET STORAGE EXTERNAL;
ALTER TABLE blob_pieces ALTER COLUMN data SET STORAGE EXTERNAL;
