-- +goose Up

-- Every run of one to three characters in each name, so that a search reads
-- only names that may match, and reads them in the order of the list. FTS5 gives
-- its matches in another order, so a common word would cost a sort of them all.
CREATE TABLE name_parts (
    -- The table that has the named row.
    list         TEXT NOT NULL,
    namespace_id TEXT NOT NULL,
    part         TEXT NOT NULL,
    name_key     TEXT NOT NULL,
    PRIMARY KEY (list, namespace_id, part, name_key)
) WITHOUT ROWID;

-- Inserting into this view is the one routine that the triggers below share.
CREATE VIEW name_changes (list, namespace_id, old_key, new_key) AS SELECT '', '', '', '' WHERE false;

-- +goose StatementBegin
CREATE TRIGGER name_changes_its_parts INSTEAD OF INSERT ON name_changes BEGIN
    DELETE FROM name_parts WHERE list = new.list AND namespace_id = new.namespace_id AND name_key = new.old_key AND part IN (
        WITH RECURSIVE tails (tail) AS (SELECT new.old_key UNION ALL SELECT substr(tail, 2) FROM tails WHERE length(tail) > 1)
        SELECT substr(tail, 1, column1) FROM tails, (VALUES (1), (2), (3)));
    INSERT INTO name_parts SELECT new.list, new.namespace_id, part, new.new_key FROM (
        WITH RECURSIVE tails (tail) AS (SELECT new.new_key UNION ALL SELECT substr(tail, 2) FROM tails WHERE length(tail) > 1)
        SELECT DISTINCT substr(tail, 1, column1) AS part FROM tails, (VALUES (1), (2), (3)) WHERE tail <> '');
END;

CREATE TRIGGER agent_is_named AFTER INSERT ON agents BEGIN
    INSERT INTO name_changes VALUES ('agents', new.namespace_id, '', new.name_key);
END;

CREATE TRIGGER agent_is_renamed AFTER UPDATE OF name_key ON agents WHEN old.name_key <> new.name_key BEGIN
    INSERT INTO name_changes VALUES ('agents', new.namespace_id, old.name_key, new.name_key);
END;

CREATE TRIGGER agent_frees_its_name AFTER DELETE ON agents BEGIN
    INSERT INTO name_changes VALUES ('agents', old.namespace_id, old.name_key, '');
END;

CREATE TRIGGER secret_is_named AFTER INSERT ON secrets BEGIN
    INSERT INTO name_changes VALUES ('secrets', new.namespace_id, '', new.name_key);
END;

CREATE TRIGGER secret_is_renamed AFTER UPDATE OF name_key ON secrets WHEN old.name_key <> new.name_key BEGIN
    INSERT INTO name_changes VALUES ('secrets', new.namespace_id, old.name_key, new.name_key);
END;

CREATE TRIGGER secret_frees_its_name AFTER DELETE ON secrets BEGIN
    INSERT INTO name_changes VALUES ('secrets', old.namespace_id, old.name_key, '');
END;
-- +goose StatementEnd
