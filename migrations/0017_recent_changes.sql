-- +goose Up

-- An Agent's page shows its recent changes, however busy the rest of its Namespace is.
CREATE INDEX audit_events_by_target ON audit_events (target_id, action, at);
