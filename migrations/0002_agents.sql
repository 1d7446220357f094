-- +goose Up

CREATE TABLE secrets (
    id           TEXT PRIMARY KEY,
    namespace_id TEXT NOT NULL REFERENCES namespaces,
    name         TEXT NOT NULL,
    name_key     TEXT NOT NULL,
    -- Counts the values that the Secret has had.
    generation   INTEGER NOT NULL DEFAULT 1,
    created_at   DATETIME NOT NULL,
    updated_at   DATETIME NOT NULL,
    sealed_value BLOB NOT NULL,
    UNIQUE (namespace_id, name_key)
);

-- The Secrets that hold a service account's token.
CREATE TABLE issued_accounts (
    secret_id TEXT PRIMARY KEY REFERENCES secrets ON DELETE CASCADE
);

CREATE TABLE configurations (
    id           TEXT PRIMARY KEY,
    namespace_id TEXT NOT NULL REFERENCES namespaces,
    generation   INTEGER NOT NULL DEFAULT 1,
    -- Read from the values when they are saved, so that lists need not parse them.
    model        TEXT NOT NULL,
    harness      TEXT NOT NULL,
    -- Kept by triggers, so that the few unused ones are found without a scan.
    agent_count  INTEGER NOT NULL DEFAULT 0,
    created_at   DATETIME NOT NULL,
    values_json  TEXT NOT NULL
);
CREATE INDEX configurations_by_namespace ON configurations (namespace_id, id);
CREATE INDEX configurations_unused ON configurations (namespace_id, agent_count, id) WHERE agent_count = 0;

CREATE TABLE configuration_secrets (
    configuration_id TEXT NOT NULL REFERENCES configurations ON DELETE CASCADE,
    env_name         TEXT NOT NULL,
    secret_id        TEXT NOT NULL REFERENCES secrets,
    PRIMARY KEY (configuration_id, env_name)
);
CREATE INDEX configuration_secrets_by_secret ON configuration_secrets (secret_id);

CREATE TABLE agents (
    id                  TEXT PRIMARY KEY,
    namespace_id        TEXT NOT NULL REFERENCES namespaces,
    name                TEXT NOT NULL,
    name_key            TEXT NOT NULL,
    principal_id        TEXT NOT NULL UNIQUE REFERENCES principals,
    configuration_id    TEXT NOT NULL REFERENCES configurations,
    -- Empty for an Agent that has no model key.
    auth_method         TEXT NOT NULL DEFAULT '',
    key_secret_kind     TEXT NOT NULL DEFAULT '',
    key_secret_id       TEXT REFERENCES secrets,
    key_source_id       TEXT REFERENCES credential_sources,
    plugins             TEXT NOT NULL DEFAULT '{}',
    -- As it was asked for; agent_repositories has it resolved. Empty for none.
    repository_access   TEXT NOT NULL DEFAULT '',
    native_admin        INTEGER NOT NULL DEFAULT 0,
    -- Identifies the default files that its initial ones were written against.
    defaults_id         TEXT NOT NULL,
    desired_state       TEXT NOT NULL DEFAULT 'stopped' CHECK (desired_state IN ('running', 'stopped')),
    status              TEXT NOT NULL DEFAULT 'active' CHECK (status IN ('active', 'deleting')),
    -- The last version that deployed, and the one being deployed.
    active_revision_id  TEXT,
    pending_revision_id TEXT,
    -- Why the last attempt to start it failed; empty after a deploy or stop.
    failure             TEXT NOT NULL DEFAULT '',
    created_at          DATETIME NOT NULL,
    UNIQUE (namespace_id, name_key)
);
CREATE INDEX agents_by_configuration ON agents (configuration_id);
CREATE INDEX agents_by_key_secret ON agents (key_secret_id);
CREATE INDEX agents_by_key_source ON agents (key_source_id);
CREATE INDEX agents_to_run ON agents (id) WHERE desired_state = 'running';

-- +goose StatementBegin
CREATE TRIGGER agent_takes_configuration AFTER INSERT ON agents BEGIN
    UPDATE configurations SET agent_count = agent_count + 1 WHERE id = new.configuration_id;
END;

CREATE TRIGGER agent_swaps_configuration AFTER UPDATE OF configuration_id ON agents BEGIN
    UPDATE configurations SET agent_count = agent_count - 1 WHERE id = old.configuration_id;
    UPDATE configurations SET agent_count = agent_count + 1 WHERE id = new.configuration_id;
END;

CREATE TRIGGER agent_leaves_configuration AFTER DELETE ON agents BEGIN
    UPDATE configurations SET agent_count = agent_count - 1 WHERE id = old.configuration_id;
END;
-- +goose StatementEnd

-- The MCP servers among an Agent's plugins.
CREATE TABLE agent_servers (
    agent_id  TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    server_id TEXT NOT NULL REFERENCES mcp_servers,
    enabled   INTEGER NOT NULL,
    PRIMARY KEY (agent_id, server_id)
);
CREATE INDEX agent_servers_by_server ON agent_servers (server_id);

-- Held until the first deploy has succeeded.
CREATE TABLE initial_files (
    agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    name     TEXT NOT NULL,
    content  TEXT NOT NULL,
    PRIMARY KEY (agent_id, name)
);

-- A version of an Agent, and how its deploy went.
CREATE TABLE revisions (
    id         TEXT PRIMARY KEY,
    agent_id   TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    created_at DATETIME NOT NULL,
    status     TEXT NOT NULL CHECK (status IN ('queued', 'running', 'succeeded', 'failed')),
    -- The number of the version that it rolls back to, or 0.
    restores   INTEGER NOT NULL DEFAULT 0,
    -- Its Credential Source, held only while it is active or being deployed.
    source_id  TEXT REFERENCES credential_sources,
    progress   TEXT NOT NULL,
    snapshot   TEXT NOT NULL,
    UNIQUE (agent_id, number)
);
CREATE INDEX revisions_by_source ON revisions (source_id) WHERE source_id IS NOT NULL;

-- The Secrets of versions that are active or being deployed.
CREATE TABLE revision_secrets (
    revision_id TEXT NOT NULL REFERENCES revisions ON DELETE CASCADE,
    secret_id   TEXT NOT NULL REFERENCES secrets,
    -- The Secret's generation when the version last started.
    generation  INTEGER,
    PRIMARY KEY (revision_id, secret_id)
);
CREATE INDEX revision_secrets_by_secret ON revision_secrets (secret_id);

-- What an Agent's process was started with.
CREATE TABLE launches (
    agent_id    TEXT PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
    revision_id TEXT NOT NULL,
    -- Its token and Secret values, which may since have been replaced.
    sealed      BLOB NOT NULL
);

CREATE TABLE chat_turns (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id     TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    principal_id TEXT NOT NULL,
    session      TEXT NOT NULL,
    state        TEXT NOT NULL,
    created_at   DATETIME NOT NULL,
    message      TEXT NOT NULL,
    reply        TEXT NOT NULL DEFAULT '',
    tools        TEXT NOT NULL DEFAULT '[]',
    failure      TEXT NOT NULL DEFAULT ''
);
CREATE INDEX chat_turns_by_session ON chat_turns (agent_id, principal_id, session);
CREATE INDEX chat_turns_by_person ON chat_turns (agent_id, principal_id);
CREATE INDEX chat_turns_under_way ON chat_turns (agent_id, principal_id, session, state) WHERE state = 'answering';

-- Outlives its Agent and its Namespace, so that the outcome can be read and
-- the trash can be emptied.
CREATE TABLE deletions (
    agent_id     TEXT PRIMARY KEY,
    namespace_id TEXT NOT NULL,
    name         TEXT NOT NULL,
    requested_by TEXT NOT NULL,
    -- Whether a foreign directory in the Agent's place is to be left there.
    record_only  INTEGER NOT NULL DEFAULT 0,
    state        TEXT NOT NULL CHECK (state IN ('queued', 'running', 'failed', 'deleted')),
    step         TEXT NOT NULL,
    failure      TEXT NOT NULL DEFAULT '',
    remaining    TEXT NOT NULL DEFAULT '[]',
    -- When the Agent leaves the trash; NULL if it is not there.
    purge_at     DATETIME
);
CREATE INDEX deletions_to_purge ON deletions (purge_at) WHERE purge_at IS NOT NULL;

-- Outlives its Agent, so that the cause of a failure can be read.
CREATE TABLE provisionings (
    id             TEXT PRIMARY KEY,
    namespace_id   TEXT NOT NULL REFERENCES namespaces ON DELETE CASCADE,
    requested_by   TEXT NOT NULL,
    request_id     TEXT NOT NULL,
    request_digest TEXT NOT NULL,
    created_at     DATETIME NOT NULL,
    status         TEXT NOT NULL CHECK (status IN ('queued', 'running', 'succeeded', 'failed')),
    agent_id       TEXT NOT NULL DEFAULT '',
    revision_id    TEXT NOT NULL DEFAULT '',
    progress       TEXT NOT NULL,
    -- NULL once the job has left the queue.
    request        TEXT,
    UNIQUE (namespace_id, requested_by, request_id)
);

CREATE TABLE drafts (
    id           TEXT PRIMARY KEY,
    namespace_id TEXT NOT NULL REFERENCES namespaces ON DELETE CASCADE,
    author_id    TEXT NOT NULL REFERENCES principals,
    updated_at   DATETIME NOT NULL,
    -- The Agent that it edits, if it does not make one.
    agent_id     TEXT REFERENCES agents ON DELETE SET NULL,
    -- NULL once submitted: the row then only answers a resent request.
    sealed_form  BLOB
);
CREATE INDEX drafts_by_author ON drafts (author_id, namespace_id);
CREATE INDEX drafts_by_agent ON drafts (agent_id) WHERE agent_id IS NOT NULL;

-- The journal: what each finished stage of a draft's submit made.
CREATE TABLE draft_stages (
    draft_id     TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
    stage        TEXT NOT NULL,
    input_digest TEXT NOT NULL,
    resource_id  TEXT NOT NULL,
    PRIMARY KEY (draft_id, stage)
);
CREATE INDEX draft_stages_by_resource ON draft_stages (resource_id);

-- What each Agent, or a version of it in use, is bound to.
CREATE VIEW agent_needs (agent_id, kind, resource_id) AS
SELECT id, 'secret', key_secret_id FROM agents WHERE key_secret_id IS NOT NULL
UNION ALL
SELECT id, 'secret', secret_id FROM agents JOIN configuration_secrets USING (configuration_id)
UNION ALL
SELECT agent_id, 'secret', secret_id FROM revisions JOIN revision_secrets ON revision_id = id
UNION ALL
SELECT agent_id, 'secret', secret_id FROM agent_servers JOIN mcp_servers ON id = server_id WHERE enabled AND secret_id IS NOT NULL
UNION ALL
SELECT id, 'credential_source', key_source_id FROM agents WHERE key_source_id IS NOT NULL
UNION ALL
SELECT agent_id, 'credential_source', source_id FROM revisions WHERE source_id IS NOT NULL;

-- What refers to each resource, so that lower layers can name their users
-- without knowing them.
CREATE VIEW resource_uses (resource_id, user_kind, user_id, user_name) AS
SELECT key_secret_id, 'agent', id, name FROM agents
UNION ALL
SELECT secret_id, 'agent', id, name FROM configuration_secrets JOIN agents USING (configuration_id)
UNION ALL
SELECT secret_id, 'agent', agents.id, name
FROM revision_secrets JOIN revisions ON revisions.id = revision_id JOIN agents ON agents.id = agent_id
UNION ALL
SELECT secret_id, 'configuration', configuration_id, configuration_id FROM configuration_secrets AS bound
WHERE NOT EXISTS (SELECT 1 FROM agents WHERE configuration_id = bound.configuration_id)
UNION ALL
SELECT key_source_id, 'agent', id, name FROM agents
UNION ALL
SELECT source_id, 'agent', agents.id, name FROM revisions JOIN agents ON agents.id = agent_id
UNION ALL
SELECT configuration_id, 'agent', id, name FROM agents
UNION ALL
SELECT namespace_id, 'agent', id, name FROM agents
UNION ALL
SELECT namespace_id, 'secret', id, name FROM secrets
UNION ALL
SELECT server_id, 'agent', id, name FROM agent_servers JOIN agents ON id = agent_id
UNION ALL
SELECT secret_id, 'mcp_server', id, name FROM mcp_servers
UNION ALL
SELECT namespace_id, 'mcp_server', id, name FROM mcp_servers
UNION ALL
SELECT repository_id, 'agent', id, name FROM agent_repositories JOIN agents ON id = agent_id
UNION ALL
SELECT secret_id, 'repository', id, name FROM repositories
UNION ALL
SELECT namespace_id, 'repository', id, name FROM repositories
UNION ALL
SELECT secret_id, 'credential_source', id, name FROM credential_sources
UNION ALL
SELECT namespace_id, 'credential_source', id, name FROM credential_sources
UNION ALL
SELECT namespace_id, 'configuration', id, id FROM configurations WHERE agent_count = 0;

-- A binding on the whole reaches its parts too.
CREATE VIEW resource_parts (whole_id, part_id) AS
SELECT id, configuration_id FROM agents;

-- What each Agent's principal is to hold a grant on.
CREATE VIEW principal_needs (principal_id, resource_id) AS
SELECT principal_id, resource_id FROM agent_needs JOIN agents ON id = agent_id;

CREATE VIEW resource_names (id, kind, namespace_id, name) AS
SELECT 'installation', 'installation', '', name FROM installation
UNION ALL SELECT id, 'namespace', id, name FROM namespaces
UNION ALL SELECT id, 'secret', namespace_id, name FROM secrets
UNION ALL SELECT id, 'credential_source', namespace_id, name FROM credential_sources
UNION ALL SELECT id, 'mcp_server', namespace_id, name FROM mcp_servers
UNION ALL SELECT id, 'repository', namespace_id, name FROM repositories
UNION ALL SELECT id, 'preset', namespace_id, name FROM presets
UNION ALL SELECT id, 'configuration', namespace_id, id FROM configurations
UNION ALL SELECT id, 'agent', namespace_id, name FROM agents;
