-- +goose Up

-- How often things have happened, for metrics. A count of the rows themselves
-- would fall when an Agent is deleted or a deletion is tried again.
CREATE TABLE tallies (
    name  TEXT PRIMARY KEY,
    total INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
INSERT INTO tallies (name) VALUES
    ('deploy succeeded'), ('deploy failed'), ('agent deletion failed'), ('worktree deletion failed'), ('purge failed');

-- +goose StatementBegin
CREATE TRIGGER ended_deploy_is_tallied AFTER UPDATE OF status ON revisions WHEN new.status <> old.status BEGIN
    UPDATE tallies SET total = total + 1 WHERE name = 'deploy ' || new.status;
END;
CREATE TRIGGER failed_deletion_is_tallied AFTER UPDATE OF state ON deletions WHEN new.state <> old.state BEGIN
    UPDATE tallies SET total = total + 1 WHERE name = 'agent deletion ' || new.state;
END;
CREATE TRIGGER failed_worktree_deletion_is_tallied AFTER UPDATE OF state ON worktree_deletions WHEN new.state <> old.state BEGIN
    UPDATE tallies SET total = total + 1 WHERE name = 'worktree deletion ' || new.state;
END;
CREATE TRIGGER failed_purge_is_tallied AFTER UPDATE OF state ON trash WHEN new.state = 'blocked' AND old.state <> 'blocked' BEGIN
    UPDATE tallies SET total = total + 1 WHERE name = 'purge failed';
END;
-- +goose StatementEnd
