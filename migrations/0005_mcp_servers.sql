-- +goose Up

CREATE TABLE mcp_servers (
    id           TEXT PRIMARY KEY,
    namespace_id TEXT NOT NULL REFERENCES namespaces,
    name         TEXT NOT NULL,
    name_key     TEXT NOT NULL,
    url          TEXT NOT NULL,
    secret_id    TEXT REFERENCES secrets,
    UNIQUE (namespace_id, name_key)
);
