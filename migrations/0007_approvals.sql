-- +goose Up

-- The calls of an ended turn that waited for a person, and what came of each.
ALTER TABLE chat_turns ADD COLUMN approvals TEXT NOT NULL DEFAULT '[]';
