-- +goose Up

CREATE TABLE snapshots (
    thread     BIGINT NOT NULL,
    name       TEXT NOT NULL,
    size       BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (thread, name)
);
