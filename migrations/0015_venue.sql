-- +goose Up

-- Where the Agents are: the Compute Driver, and its Kubernetes namespace if it has one.
ALTER TABLE installation ADD COLUMN compute_driver TEXT NOT NULL DEFAULT 'local';
ALTER TABLE installation ADD COLUMN compute_namespace TEXT NOT NULL DEFAULT '';
