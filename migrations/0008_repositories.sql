-- +goose Up

CREATE TABLE repositories (
    id               TEXT PRIMARY KEY,
    namespace_id     TEXT NOT NULL REFERENCES namespaces,
    -- The ref, which never changes.
    name             TEXT NOT NULL,
    name_key         TEXT NOT NULL,
    description      TEXT NOT NULL,
    url              TEXT NOT NULL,
    allowed_profiles TEXT NOT NULL,
    -- NULL for a public repository.
    secret_id        TEXT REFERENCES secrets,
    username         TEXT NOT NULL,
    setup_script     TEXT NOT NULL,
    run_script       TEXT NOT NULL,
    -- Whoever chose the URL. Berth connects to it as far as they may reach.
    registered_by    TEXT REFERENCES principals ON DELETE SET NULL,
    generation       INTEGER NOT NULL DEFAULT 1,
    created_at       DATETIME NOT NULL,
    UNIQUE (namespace_id, name_key)
);
CREATE INDEX repositories_by_secret ON repositories (secret_id);
CREATE INDEX repositories_by_registrant ON repositories (registered_by);

-- The Secrets that only the Git Proxy may send.
CREATE VIEW protected_secrets (secret_id) AS SELECT secret_id FROM repositories;

-- An Agent's repository access as it is saved.
CREATE TABLE agent_repositories (
    agent_id      TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    repository_id TEXT NOT NULL REFERENCES repositories,
    profile       TEXT NOT NULL,
    PRIMARY KEY (agent_id, repository_id)
);
CREATE INDEX agent_repositories_by_repository ON agent_repositories (repository_id);

-- The bindings that were admitted for versions that are active or being deployed.
CREATE TABLE revision_repositories (
    revision_id   TEXT NOT NULL REFERENCES revisions ON DELETE CASCADE,
    repository_id TEXT NOT NULL REFERENCES repositories ON DELETE CASCADE,
    profile       TEXT NOT NULL,
    PRIMARY KEY (revision_id, repository_id)
);
CREATE INDEX revision_repositories_by_repository ON revision_repositories (repository_id);

-- What an Agent shows to Berth, from its deploy until it is stopped.
CREATE TABLE agent_tokens (
    agent_id     TEXT PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
    token_hash   BLOB NOT NULL UNIQUE,
    sealed_token BLOB NOT NULL
);

-- +goose StatementBegin
CREATE TRIGGER repository_is_named AFTER INSERT ON repositories BEGIN
    INSERT INTO name_changes VALUES ('repositories', new.namespace_id, '', new.name_key);
END;

CREATE TRIGGER repository_frees_its_name AFTER DELETE ON repositories BEGIN
    INSERT INTO name_changes VALUES ('repositories', old.namespace_id, old.name_key, '');
END;
-- +goose StatementEnd
