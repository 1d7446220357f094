-- +goose Up

CREATE TABLE mcp_servers (
    id            TEXT PRIMARY KEY,
    namespace_id  TEXT NOT NULL REFERENCES namespaces,
    name          TEXT NOT NULL,
    name_key      TEXT NOT NULL,
    description   TEXT NOT NULL,
    url           TEXT NOT NULL,
    -- NULL for a server that needs no token.
    secret_id     TEXT REFERENCES secrets,
    -- Whoever chose the URL. Berth connects to it as far as they may reach.
    registered_by TEXT REFERENCES principals ON DELETE SET NULL,
    created_at    DATETIME NOT NULL,
    UNIQUE (namespace_id, name_key)
);
CREATE INDEX mcp_servers_by_secret ON mcp_servers (secret_id);
CREATE INDEX mcp_servers_by_registrant ON mcp_servers (registered_by);

-- +goose StatementBegin
CREATE TRIGGER server_is_named AFTER INSERT ON mcp_servers BEGIN
    INSERT INTO name_changes VALUES ('mcp_servers', new.namespace_id, '', new.name_key);
END;

CREATE TRIGGER server_is_renamed AFTER UPDATE OF name_key ON mcp_servers WHEN old.name_key <> new.name_key BEGIN
    INSERT INTO name_changes VALUES ('mcp_servers', new.namespace_id, old.name_key, new.name_key);
END;

CREATE TRIGGER server_frees_its_name AFTER DELETE ON mcp_servers BEGIN
    INSERT INTO name_changes VALUES ('mcp_servers', old.namespace_id, old.name_key, '');
END;
-- +goose StatementEnd
