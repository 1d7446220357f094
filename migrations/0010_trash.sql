-- +goose Up

-- The deleted Agents that have not been purged.
CREATE TABLE trash (
    id           INTEGER PRIMARY KEY,
    agent_id     TEXT NOT NULL UNIQUE REFERENCES deletions ON DELETE CASCADE,
    namespace_id TEXT NOT NULL,
    state        TEXT NOT NULL CHECK (state IN ('kept', 'restoring', 'purging', 'blocked')),
    deleted_at   DATETIME NOT NULL,
    -- What it referred to, with the names, since any of those may be deleted meanwhile.
    uses         TEXT NOT NULL,
    -- Why its purge could not finish, and what is still there.
    failure      TEXT NOT NULL DEFAULT '',
    remaining    TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX trash_by_namespace ON trash (namespace_id, id);
CREATE INDEX trash_to_purge ON trash (id) WHERE state = 'purging';

-- Who owned each, which lets them restore or purge it and nothing else.
CREATE TABLE trash_owners (
    agent_id   TEXT NOT NULL REFERENCES trash (agent_id) ON DELETE CASCADE,
    subject_id TEXT NOT NULL REFERENCES principals ON DELETE CASCADE,
    PRIMARY KEY (agent_id, subject_id)
) WITHOUT ROWID;
CREATE INDEX trash_owners_by_subject ON trash_owners (subject_id);

-- Their rows, each as a JSON object of its columns. A later migration may add or
-- drop a column or a table freely. One that renames either must do so here too.
CREATE TABLE trashed_rows (
    id         INTEGER PRIMARY KEY,
    agent_id   TEXT NOT NULL REFERENCES trash (agent_id) ON DELETE CASCADE,
    table_name TEXT NOT NULL,
    content    TEXT NOT NULL
);
CREATE INDEX trashed_rows_by_agent ON trashed_rows (agent_id, table_name);

-- Outlives its worktree, so that the outcome can be read.
CREATE TABLE worktree_deletions (
    worktree_id  TEXT PRIMARY KEY,
    agent_id     TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    name         TEXT NOT NULL,
    requested_by TEXT NOT NULL,
    requested_at DATETIME NOT NULL,
    -- Whether uncommitted and unpushed work may be lost.
    forced       INTEGER NOT NULL,
    state        TEXT NOT NULL CHECK (state IN ('queued', 'running', 'failed', 'deleted')),
    step         TEXT NOT NULL,
    failure      TEXT NOT NULL DEFAULT '',
    remaining    TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX worktree_deletions_by_agent ON worktree_deletions (agent_id);
