-- +goose Up
-- A first result can be a sign-in link, so it is sealed. SQL cannot seal the
-- results that there are, none of which was to be kept for more than a day.
DROP TABLE idempotency_keys;

CREATE TABLE idempotency_keys (
    id             TEXT PRIMARY KEY,
    principal_id   TEXT NOT NULL REFERENCES principals ON DELETE CASCADE,
    request_digest TEXT NOT NULL,
    sealed_result  BLOB NOT NULL,
    created_at     DATETIME NOT NULL
);
