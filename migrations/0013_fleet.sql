-- +goose Up

-- How many of its Agents may run. NULL follows the server's setting.
ALTER TABLE namespaces ADD COLUMN running_limit INTEGER;

-- The release that its active version was deployed with, such as "Codex 0.1.0".
ALTER TABLE agents ADD COLUMN deployed_with TEXT NOT NULL DEFAULT '';
-- Its Configuration's, copied by triggers so that an index can have it.
ALTER TABLE agents ADD COLUMN harness TEXT NOT NULL DEFAULT '';
UPDATE agents SET harness = (SELECT harness FROM configurations WHERE id = configuration_id);
-- As much of its status as the record decides. The Compute Driver knows the rest.
ALTER TABLE agents ADD COLUMN standing TEXT AS (CASE
    WHEN status = 'deleting' THEN 'deleting'
    WHEN desired_state = 'running' OR failure <> '' THEN 'started'
    WHEN active_revision_id IS NULL THEN 'not_deployed'
    ELSE 'stopped' END);
-- Unique, so that a list by age can be paged by key.
ALTER TABLE agents ADD COLUMN age_key TEXT AS (created_at || id);

CREATE INDEX agents_by_age ON agents (namespace_id, age_key);
CREATE INDEX agents_by_standing ON agents (namespace_id, standing, name_key);
CREATE INDEX agents_by_standing_age ON agents (namespace_id, standing, age_key);
CREATE INDEX agents_by_harness ON agents (namespace_id, harness, name_key);
CREATE INDEX agents_by_harness_age ON agents (namespace_id, harness, age_key);

-- +goose StatementBegin
CREATE TRIGGER agent_takes_harness AFTER INSERT ON agents BEGIN
    UPDATE agents SET harness = (SELECT harness FROM configurations WHERE id = new.configuration_id) WHERE id = new.id;
END;

CREATE TRIGGER agent_swaps_harness AFTER UPDATE OF configuration_id ON agents BEGIN
    UPDATE agents SET harness = (SELECT harness FROM configurations WHERE id = new.configuration_id) WHERE id = new.id;
END;

CREATE TRIGGER configuration_changes_harness AFTER UPDATE OF harness ON configurations WHEN old.harness <> new.harness BEGIN
    UPDATE agents SET harness = new.harness WHERE configuration_id = new.id;
END;
-- +goose StatementEnd

-- One action on many Agents.
CREATE TABLE batches (
    number         INTEGER PRIMARY KEY,
    id             TEXT NOT NULL UNIQUE,
    namespace_id   TEXT NOT NULL REFERENCES namespaces ON DELETE CASCADE,
    action         TEXT NOT NULL CHECK (action IN ('stop', 'redeploy', 'transfer')),
    requested_by   TEXT NOT NULL,
    requester_name TEXT NOT NULL,
    -- Who a transfer is to.
    owner_id       TEXT NOT NULL,
    owner_name     TEXT NOT NULL,
    created_at     DATETIME NOT NULL
);
CREATE INDEX batches_by_namespace ON batches (namespace_id, number);

-- No foreign key to the Agent: the outcome outlives it.
CREATE TABLE batch_items (
    batch_id    TEXT NOT NULL REFERENCES batches (id) ON DELETE CASCADE,
    position    INTEGER NOT NULL,
    agent_id    TEXT NOT NULL,
    -- Empty if the requester may not read the Agent.
    name        TEXT NOT NULL,
    outcome     TEXT NOT NULL CHECK (outcome IN ('waiting', 'working', 'done', 'failed', 'refused', 'skipped', 'halted')),
    reason      TEXT NOT NULL,
    revision_id TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (batch_id, position)
) WITHOUT ROWID;
