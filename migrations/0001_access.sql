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
    created_at DATETIME NOT NULL,
    -- Whether handing a model key straight to a runtime is forbidden.
    requires_gateway INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE principals (
    id           TEXT PRIMARY KEY,
    kind         TEXT NOT NULL CHECK (kind IN ('person', 'group', 'service', 'agent', 'system')),
    name         TEXT NOT NULL,
    name_key     TEXT NOT NULL,
    -- The only Namespace in which it can hold Roles, if there is one.
    namespace_id TEXT REFERENCES namespaces ON DELETE CASCADE,
    disabled     INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX principals_by_name ON principals (kind, name_key);
CREATE UNIQUE INDEX groups_by_name ON principals (name) WHERE kind = 'group';

-- Whose bindings each principal holds: its own, and those of its groups.
CREATE TABLE memberships (
    member_id  TEXT NOT NULL REFERENCES principals ON DELETE CASCADE,
    subject_id TEXT NOT NULL REFERENCES principals ON DELETE CASCADE,
    PRIMARY KEY (member_id, subject_id)
) WITHOUT ROWID;
CREATE INDEX memberships_by_subject ON memberships (subject_id);

-- +goose StatementBegin
CREATE TRIGGER principal_holds_its_own_bindings AFTER INSERT ON principals BEGIN
    INSERT INTO memberships (member_id, subject_id) VALUES (new.id, new.id);
END;
-- +goose StatementEnd

CREATE TABLE people (
    id            TEXT PRIMARY KEY REFERENCES principals ON DELETE CASCADE,
    email_key     TEXT NOT NULL UNIQUE,
    -- Empty until they choose a password.
    password_hash TEXT NOT NULL DEFAULT '',
    created_at    DATETIME NOT NULL,
    signed_in_at  DATETIME
);

-- Who each person is to an OpenID provider.
CREATE TABLE identities (
    issuer    TEXT NOT NULL,
    subject   TEXT NOT NULL,
    person_id TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    PRIMARY KEY (issuer, subject),
    UNIQUE (person_id, issuer)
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
    issuer_id  TEXT NOT NULL,
    expires_at DATETIME NOT NULL
);

CREATE TABLE api_keys (
    id           TEXT PRIMARY KEY,
    principal_id TEXT NOT NULL REFERENCES principals ON DELETE CASCADE,
    issuer_id    TEXT NOT NULL,
    name         TEXT NOT NULL,
    token_hash   BLOB NOT NULL UNIQUE,
    expires_at   DATETIME,
    created_at   DATETIME NOT NULL
);
CREATE INDEX api_keys_by_principal ON api_keys (principal_id);

CREATE TABLE roles (
    id           TEXT PRIMARY KEY,
    -- NULL: the Role can be given in every Namespace.
    namespace_id TEXT REFERENCES namespaces ON DELETE CASCADE,
    name         TEXT NOT NULL,
    name_key     TEXT NOT NULL,
    -- A built-in Role's place in lists; NULL for a custom one.
    position     INTEGER
);
CREATE UNIQUE INDEX roles_by_name ON roles (coalesce(namespace_id, ''), name_key);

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
    scope_kind   TEXT NOT NULL,
    -- 'installation', a Namespace's ID or one resource's ID.
    scope_id     TEXT NOT NULL,
    -- The Namespace that is or holds the scope; NULL for the Installation.
    namespace_id TEXT REFERENCES namespaces ON DELETE CASCADE,
    UNIQUE (subject_id, scope_id, role_id)
);
CREATE INDEX access_bindings_by_scope ON access_bindings (scope_id);
CREATE INDEX access_bindings_by_namespace ON access_bindings (namespace_id, subject_id);
-- Has all that a list of shared things needs, so that it reads no scattered rows. If the
-- subject came first, SQLite would also use it to check one permission, and read them all.
CREATE INDEX access_bindings_by_kind ON access_bindings (scope_kind, subject_id, namespace_id, scope_id, role_id);
CREATE INDEX access_bindings_by_role ON access_bindings (role_id);

-- CROSS JOIN fixes the order: every question starts from one actor.
CREATE VIEW held_bindings AS
SELECT actor.id AS actor_id, role_id, scope_kind, scope_id, binding.namespace_id
FROM principals AS actor
CROSS JOIN memberships ON member_id = actor.id
CROSS JOIN access_bindings AS binding USING (subject_id)
WHERE NOT actor.disabled;

CREATE VIEW permissions AS
SELECT actor_id, scope_kind, scope_id, namespace_id, action, resource_kind
FROM held_bindings CROSS JOIN role_permissions USING (role_id);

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
    outcome      TEXT NOT NULL,
    detail       TEXT NOT NULL
);
-- Each ends in the time, so that a page is read in order and a period is a range.
CREATE INDEX audit_events_by_time ON audit_events (at);
CREATE INDEX audit_events_by_action ON audit_events (action, at);
CREATE INDEX audit_events_by_kind ON audit_events (target_kind, at);
CREATE INDEX audit_events_by_namespace ON audit_events (namespace_id, at);
CREATE INDEX audit_events_by_namespace_action ON audit_events (namespace_id, action, at);
CREATE INDEX audit_events_by_namespace_kind ON audit_events (namespace_id, target_kind, at);

CREATE TABLE idempotency_keys (
    principal_id   TEXT NOT NULL REFERENCES principals ON DELETE CASCADE,
    key            TEXT NOT NULL,
    request_digest TEXT NOT NULL,
    result         TEXT NOT NULL,
    created_at     DATETIME NOT NULL,
    PRIMARY KEY (principal_id, key)
);

INSERT INTO roles (position, id, name, name_key)
SELECT column1, column2, column3, lower(column3) FROM (VALUES
    (1, 'role_viewer', 'Viewer'),
    (2, 'role_member', 'Member'),
    (3, 'role_builder', 'Builder'),
    (4, 'role_namespace_admin', 'Namespace admin'),
    (5, 'role_installation_admin', 'Installation admin'),
    (6, 'role_operator', 'Operator'),
    (7, 'role_secret_user', 'Secret user'),
    (8, 'role_owner', 'Owner'),
    (9, 'role_agent_grant', 'Agent grant'),
    (10, 'role_cleanup', 'Clean-up'));

WITH
    actions (action) AS (VALUES
        ('create'), ('read'), ('update'), ('delete'), ('operate'), ('deploy'), ('administer')),
    kinds (kind) AS (VALUES
        ('installation'), ('namespace'), ('secret'), ('credential_source'), ('configuration'), ('agent'),
        ('mcp_server'), ('preset'), ('repository'))
INSERT INTO role_permissions (role_id, action, resource_kind)
SELECT roles.id, action, kind FROM roles, actions, kinds
WHERE roles.id = 'role_installation_admin'
   OR roles.id = 'role_namespace_admin' AND kind <> 'installation' AND (action, kind) <> ('create', 'namespace')
   OR roles.id IN ('role_viewer', 'role_member', 'role_builder') AND action = 'read' AND kind <> 'installation'
   OR roles.id IN ('role_member', 'role_builder') AND action = 'create' AND kind IN ('agent', 'configuration', 'preset')
   OR roles.id = 'role_builder' AND action = 'create' AND kind = 'mcp_server'
   OR roles.id = 'role_builder' AND action IN ('create', 'operate') AND kind = 'secret'
   OR roles.id = 'role_builder' AND action = 'operate' AND kind = 'credential_source'
   OR roles.id = 'role_owner' AND action <> 'create' AND kind NOT IN ('installation', 'namespace')
   OR roles.id = 'role_operator' AND action IN ('read', 'operate', 'deploy') AND kind = 'agent'
   OR roles.id = 'role_secret_user' AND action IN ('read', 'operate') AND kind IN ('secret', 'credential_source')
   OR roles.id = 'role_agent_grant' AND action = 'operate' AND kind IN ('secret', 'credential_source')
   OR roles.id = 'role_cleanup' AND action = 'delete' AND kind IN ('secret', 'credential_source', 'configuration', 'agent');

INSERT INTO principals (id, kind, name, name_key) VALUES ('sys_cleanup', 'system', 'Berth clean-up', '');
INSERT INTO access_bindings (id, subject_id, role_id, scope_kind, scope_id)
VALUES ('bnd_cleanup', 'sys_cleanup', 'role_cleanup', 'installation', 'installation');
