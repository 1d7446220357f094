-- +goose Up

CREATE TABLE worktrees (
    id             TEXT PRIMARY KEY,
    agent_id       TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    -- A worktree outlives its Agent's access, and so the repository too.
    repository_id  TEXT NOT NULL,
    repository_ref TEXT NOT NULL,
    name           TEXT NOT NULL,
    name_key       TEXT NOT NULL,
    task           TEXT NOT NULL,
    section        TEXT NOT NULL,
    -- As it was asked for until the worktree is ready, and then as it was found.
    base_branch    TEXT NOT NULL,
    -- Where the branch began. Empty in a repository that had no commits.
    base_commit    TEXT NOT NULL DEFAULT '',
    -- The workspace's path as the Agent sees it.
    workspace      TEXT NOT NULL DEFAULT '',
    state          TEXT NOT NULL,
    -- Why it is blocked.
    reason         TEXT NOT NULL DEFAULT '',
    -- The fault that ended its creation.
    failure        TEXT NOT NULL DEFAULT 'null',
    -- The last run of each script.
    setup          TEXT NOT NULL DEFAULT 'null',
    run            TEXT NOT NULL DEFAULT 'null',
    creator_id     TEXT NOT NULL,
    creator_name   TEXT NOT NULL,
    created_at     DATETIME NOT NULL
);
CREATE INDEX worktrees_by_agent ON worktrees (agent_id);
-- A creation that failed stays for a while, to be read, and holds no name.
CREATE UNIQUE INDEX worktrees_by_name ON worktrees (agent_id, name_key) WHERE state <> 'failed';

-- A session's turns are in chat_turns, with the worktree's ID as their principal_id.
CREATE TABLE worktree_sessions (
    id          TEXT PRIMARY KEY,
    worktree_id TEXT NOT NULL REFERENCES worktrees ON DELETE CASCADE,
    title       TEXT NOT NULL,
    started_by  TEXT NOT NULL,
    created_at  DATETIME NOT NULL
);
CREATE INDEX worktree_sessions_by_worktree ON worktree_sessions (worktree_id);

ALTER TABLE chat_turns ADD COLUMN author TEXT NOT NULL DEFAULT '';

-- +goose StatementBegin
CREATE TRIGGER worktree_takes_its_turns AFTER DELETE ON worktrees BEGIN
    DELETE FROM chat_turns WHERE agent_id = old.agent_id AND principal_id = old.id;
END;
-- +goose StatementEnd
