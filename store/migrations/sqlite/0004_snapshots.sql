-- +goose Up

-- A thread's snapshots, and the session that it kept when it expired. Each has its content in a blob.
CREATE TABLE snapshots (
    thread     INTEGER NOT NULL,
    name       TEXT NOT NULL,
    size       INTEGER NOT NULL, -- negative until the content is whole
    created_at INTEGER NOT NULL, -- Unix microseconds
    PRIMARY KEY (thread, name)
);
