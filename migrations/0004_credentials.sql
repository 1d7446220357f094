-- +goose Up

CREATE TABLE credential_sources (
    id            TEXT PRIMARY KEY,
    namespace_id  TEXT NOT NULL REFERENCES namespaces,
    name          TEXT NOT NULL,
    name_key      TEXT NOT NULL,
    type          TEXT NOT NULL,
    base_url      TEXT NOT NULL DEFAULT '',
    secret_id     TEXT REFERENCES secrets,
    state         TEXT NOT NULL DEFAULT 'ready' CHECK (state IN ('ready', 'signed_out')),
    -- Who last chose its Secret or its address.
    registered_by TEXT REFERENCES principals ON DELETE SET NULL,
    -- The Secret's generation at that time.
    generation    INTEGER,
    created_at    DATETIME NOT NULL,
    -- What a ChatGPT sign-in has in place of a Secret.
    sealed_tokens BLOB,
    CHECK ((secret_id IS NULL) <> (sealed_tokens IS NULL)),
    UNIQUE (namespace_id, name_key)
);
CREATE INDEX credential_sources_by_secret ON credential_sources (secret_id);
CREATE INDEX credential_sources_by_registrant ON credential_sources (registered_by);

CREATE TABLE chatgpt_sign_ins (
    id             TEXT PRIMARY KEY,
    namespace_id   TEXT NOT NULL REFERENCES namespaces ON DELETE CASCADE,
    author_id      TEXT NOT NULL REFERENCES principals ON DELETE CASCADE,
    expires_at     DATETIME NOT NULL,
    sealed_attempt BLOB NOT NULL
);

-- What each Agent's runtime holds in place of its key.
CREATE TABLE placeholders (
    agent_id   TEXT PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
    source_id  TEXT NOT NULL REFERENCES credential_sources ON DELETE CASCADE,
    token_hash BLOB NOT NULL UNIQUE
);
CREATE INDEX placeholders_by_source ON placeholders (source_id);

-- Each call counts twice: for its Agent, and for its Namespace, whose total
-- must not fall when an Agent is deleted.
CREATE TABLE token_usage (
    scope_id      TEXT NOT NULL,
    day           TEXT NOT NULL,
    model         TEXT NOT NULL,
    input_tokens  INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    PRIMARY KEY (scope_id, day, model)
) WITHOUT ROWID;

CREATE TABLE budgets (
    scope_id       TEXT PRIMARY KEY,
    monthly_tokens INTEGER NOT NULL CHECK (monthly_tokens > 0)
) WITHOUT ROWID;

-- +goose StatementBegin
CREATE TRIGGER agent_takes_its_usage AFTER DELETE ON agents BEGIN
    DELETE FROM token_usage WHERE scope_id = old.id;
    DELETE FROM budgets WHERE scope_id = old.id;
END;

CREATE TRIGGER namespace_takes_its_usage AFTER DELETE ON namespaces BEGIN
    DELETE FROM token_usage WHERE scope_id = old.id;
    DELETE FROM budgets WHERE scope_id = old.id;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER source_is_named AFTER INSERT ON credential_sources BEGIN
    INSERT INTO name_changes VALUES ('credential_sources', new.namespace_id, '', new.name_key);
END;

CREATE TRIGGER source_is_renamed AFTER UPDATE OF name_key ON credential_sources WHEN old.name_key <> new.name_key BEGIN
    INSERT INTO name_changes VALUES ('credential_sources', new.namespace_id, old.name_key, new.name_key);
END;

CREATE TRIGGER source_frees_its_name AFTER DELETE ON credential_sources BEGIN
    INSERT INTO name_changes VALUES ('credential_sources', old.namespace_id, old.name_key, '');
END;
-- +goose StatementEnd

-- Counts the changes that could turn a call which the gateway let through into
-- one that it must refuse, or send with another key or to another place.
CREATE TABLE gateway_epoch (epoch INTEGER NOT NULL);
INSERT INTO gateway_epoch VALUES (0);

-- +goose StatementBegin
CREATE TRIGGER lost_binding_ends_epoch AFTER DELETE ON access_bindings BEGIN UPDATE gateway_epoch SET epoch = epoch + 1; END;
CREATE TRIGGER lost_permission_ends_epoch AFTER DELETE ON role_permissions BEGIN UPDATE gateway_epoch SET epoch = epoch + 1; END;
CREATE TRIGGER lost_membership_ends_epoch AFTER DELETE ON memberships BEGIN UPDATE gateway_epoch SET epoch = epoch + 1; END;
CREATE TRIGGER changed_principal_ends_epoch AFTER UPDATE ON principals BEGIN UPDATE gateway_epoch SET epoch = epoch + 1; END;
CREATE TRIGGER changed_secret_ends_epoch AFTER UPDATE ON secrets BEGIN UPDATE gateway_epoch SET epoch = epoch + 1; END;
CREATE TRIGGER changed_source_ends_epoch AFTER UPDATE ON credential_sources BEGIN UPDATE gateway_epoch SET epoch = epoch + 1; END;
-- +goose StatementEnd
