-- +goose Up

-- With agents_to_run, these find what needs attention without reading every Agent.
CREATE INDEX agents_failed ON agents (id) WHERE failure <> '';
CREATE INDEX deletions_blocked ON deletions (agent_id) WHERE state = 'failed';
CREATE INDEX worktree_deletions_blocked ON worktree_deletions (worktree_id) WHERE state = 'failed';
CREATE INDEX trash_blocked ON trash (agent_id) WHERE state = 'blocked';
CREATE INDEX provisionings_failed ON provisionings (created_at) WHERE status = 'failed';

-- The Agent's, which a failed job takes away again.
ALTER TABLE provisionings ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE provisionings ADD COLUMN name_key TEXT NOT NULL DEFAULT '';
CREATE INDEX provisionings_by_name ON provisionings (namespace_id, name_key, created_at);

CREATE TABLE webhooks (
    namespace_id    TEXT PRIMARY KEY REFERENCES namespaces ON DELETE CASCADE,
    format          TEXT NOT NULL CHECK (format IN ('json', 'slack')),
    -- Whose reach its address has.
    saved_by        TEXT NOT NULL,
    saved_at        DATETIME NOT NULL,
    -- Its URL and its signing key.
    sealed_endpoint BLOB NOT NULL
);

-- The entries that a webhook has been given, for as long as each lasts.
CREATE TABLE announcements (
    namespace_id TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    entry_id     TEXT NOT NULL,
    PRIMARY KEY (namespace_id, entry_id)
) WITHOUT ROWID;

CREATE TABLE deliveries (
    position     INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    namespace_id TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    state        TEXT NOT NULL CHECK (state IN ('waiting', 'delivered', 'failed')),
    attempts     INTEGER NOT NULL,
    -- What came of the last attempt, in Berth's words.
    outcome      TEXT NOT NULL,
    retry_at     DATETIME,
    event        TEXT NOT NULL
);
CREATE INDEX deliveries_by_namespace ON deliveries (namespace_id, state, position);
