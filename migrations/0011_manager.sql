-- +goose Up

-- What an Agent may do with the agent_manager tool. Empty for the default rules.
ALTER TABLE agents ADD COLUMN manager_permissions TEXT NOT NULL DEFAULT '';
