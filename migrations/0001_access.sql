-- +goose Up

CREATE TABLE installation (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    -- Sealed with the master key, so that a wrong key is noticed at start.
    key_check  BLOB NOT NULL,
    public_url TEXT NOT NULL DEFAULT '',
    created_at DATETIME NOT NULL
);

CREATE TABLE namespaces (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    name_key   TEXT NOT NULL UNIQUE,
    created_at DATETIME NOT NULL
);

CREATE TABLE principals (
    id   TEXT PRIMARY KEY,
    name TEXT NOT NULL
);

CREATE TABLE people (
    id            TEXT PRIMARY KEY REFERENCES principals ON DELETE CASCADE,
    email_key     TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    created_at    DATETIME NOT NULL
);

CREATE TABLE sessions (
    token_hash BLOB PRIMARY KEY,
    person_id  TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    expires_at DATETIME NOT NULL
);

CREATE TABLE sign_in_links (
    token_hash BLOB PRIMARY KEY,
    -- NULL: whoever opens the link becomes the first administrator.
    person_id  TEXT REFERENCES people ON DELETE CASCADE,
    expires_at DATETIME NOT NULL
);

CREATE TABLE api_keys (
    id           TEXT PRIMARY KEY,
    principal_id TEXT NOT NULL REFERENCES principals ON DELETE CASCADE,
    name         TEXT NOT NULL,
    token_hash   BLOB NOT NULL UNIQUE,
    expires_at   DATETIME,
    created_at   DATETIME NOT NULL
);
CREATE INDEX api_keys_by_principal ON api_keys (principal_id);

CREATE TABLE roles (
    id   TEXT PRIMARY KEY,
    name TEXT NOT NULL
);

CREATE TABLE role_permissions (
    role_id       TEXT NOT NULL REFERENCES roles ON DELETE CASCADE,
    action        TEXT NOT NULL,
    resource_kind TEXT NOT NULL,
    PRIMARY KEY (role_id, action, resource_kind)
) WITHOUT ROWID;

CREATE TABLE access_bindings (
    id           TEXT PRIMARY KEY,
    subject_id   TEXT NOT NULL REFERENCES principals ON DELETE CASCADE,
    role_id      TEXT NOT NULL REFERENCES roles,
    -- 'installation', a Namespace's ID or one resource's ID.
    scope_id     TEXT NOT NULL,
    -- The Namespace that is or holds the scope; NULL for the Installation.
    namespace_id TEXT REFERENCES namespaces ON DELETE CASCADE,
    UNIQUE (subject_id, scope_id, role_id)
);
CREATE INDEX access_bindings_by_scope ON access_bindings (scope_id);
CREATE INDEX access_bindings_by_namespace ON access_bindings (namespace_id, subject_id);

CREATE VIEW permissions AS
SELECT subject_id, scope_id, namespace_id, action, resource_kind
FROM access_bindings CROSS JOIN role_permissions USING (role_id);

-- No foreign keys: a record outlives the things that it names.
CREATE TABLE audit_events (
    id           INTEGER PRIMARY KEY,
    at           DATETIME NOT NULL,
    request_id   TEXT NOT NULL,
    actor_id     TEXT NOT NULL,
    actor_name   TEXT NOT NULL,
    action       TEXT NOT NULL,
    namespace_id TEXT NOT NULL,
    target_kind  TEXT NOT NULL,
    target_id    TEXT NOT NULL,
    target_name  TEXT NOT NULL,
    outcome      TEXT NOT NULL
);

CREATE TABLE idempotency_keys (
    principal_id   TEXT NOT NULL REFERENCES principals ON DELETE CASCADE,
    key            TEXT NOT NULL,
    request_digest TEXT NOT NULL,
    result         TEXT NOT NULL,
    created_at     DATETIME NOT NULL,
    PRIMARY KEY (principal_id, key)
);

INSERT INTO roles (id, name) VALUES
    ('role_viewer', 'Viewer'),
    ('role_member', 'Member'),
    ('role_builder', 'Builder'),
    ('role_namespace_admin', 'Namespace admin'),
    ('role_installation_admin', 'Installation admin'),
    ('role_owner', 'Owner'),
    ('role_operator', 'Operator'),
    ('role_secret_user', 'Secret user'),
    ('role_cleanup', 'Clean-up');

WITH
    actions (action) AS (VALUES
        ('create'), ('read'), ('update'), ('delete'), ('operate'), ('deploy'), ('administer')),
    kinds (kind) AS (VALUES
        ('installation'), ('namespace'), ('secret'), ('configuration'), ('agent'))
INSERT INTO role_permissions (role_id, action, resource_kind)
SELECT roles.id, action, kind FROM roles, actions, kinds
WHERE roles.id = 'role_installation_admin'
   OR roles.id = 'role_namespace_admin' AND kind <> 'installation'
   OR roles.id IN ('role_viewer', 'role_member', 'role_builder') AND action = 'read' AND kind <> 'installation'
   OR roles.id IN ('role_member', 'role_builder') AND action = 'create' AND kind IN ('agent', 'configuration')
   OR roles.id = 'role_builder' AND action IN ('create', 'operate') AND kind = 'secret'
   OR roles.id = 'role_owner' AND action <> 'create' AND kind IN ('agent', 'configuration')
   OR roles.id = 'role_operator' AND action IN ('read', 'operate', 'deploy') AND kind = 'agent'
   OR roles.id = 'role_secret_user' AND action = 'operate' AND kind = 'secret'
   OR roles.id = 'role_cleanup' AND action = 'delete' AND kind IN ('secret', 'configuration');

INSERT INTO principals (id, name) VALUES ('sys_cleanup', 'Berth clean-up');
INSERT INTO access_bindings (id, subject_id, role_id, scope_id)
VALUES ('bnd_cleanup', 'sys_cleanup', 'role_cleanup', 'installation');
