-- +goose Up

CREATE TABLE presets (
    id            TEXT PRIMARY KEY,
    namespace_id  TEXT NOT NULL REFERENCES namespaces ON DELETE CASCADE,
    name          TEXT NOT NULL,
    name_key      TEXT NOT NULL,
    description   TEXT NOT NULL,
    template_json TEXT NOT NULL,
    generation    INTEGER NOT NULL DEFAULT 1,
    created_at    DATETIME NOT NULL,
    UNIQUE (namespace_id, name_key)
);

-- What each new Namespace gets a copy of.
CREATE TABLE standard_presets (
    name          TEXT PRIMARY KEY,
    description   TEXT NOT NULL,
    template_json TEXT NOT NULL
);

-- +goose StatementBegin
CREATE TRIGGER namespaces_get_presets AFTER INSERT ON namespaces BEGIN
    INSERT INTO presets (id, namespace_id, name, name_key, description, template_json, created_at)
    SELECT lower(printf('pre_%s-%s-4%.3s-8%.3s-%s', -- A random UUID.
                        hex(randomblob(4)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(6)))),
           NEW.id, name, lower(name), description, json(template_json), NEW.created_at
    FROM standard_presets;
END;
-- +goose StatementEnd

-- Each Configuration is what the form writes for that model and Harness. Anything
-- more would put OpenClaw's gateway in front of Codex.
INSERT INTO standard_presets VALUES
('Standard OpenClaw', 'OpenClaw with an OpenAI model. The key is kept from the Agent.', '{
    "variables": {
        "name": {"type": "string", "description": "What to call the Agent."},
        "model": {"type": "string", "description": "The ID of an OpenAI model.", "default": "gpt-6-astra"},
        "key": {"type": "password", "description": "An OpenAI API key."}},
    "agent": {
        "name": "{{ vars.name }}",
        "harnessAuth": {"method": "credential_source", "source": "{{ vars.key }}"},
        "executionMode": "embedded"},
    "configuration": {"values": {
        "gateway": {"controlUi": {"enabled": true, "allowedOrigins": ["http://127.0.0.1:18789", "http://localhost:18789"]}},
        "agents": {"defaults": {
            "model": {"primary": "openai/{{ vars.model }}"},
            "models": {"openai/{{ vars.model }}": {"agentRuntime": {"id": "openclaw"}}}}}}}}'),
('Standard Codex', 'Codex with an OpenAI model. The key is kept from the Agent.', '{
    "variables": {
        "name": {"type": "string", "description": "What to call the Agent."},
        "model": {"type": "string", "description": "The ID of an OpenAI model.", "default": "gpt-6-astra"},
        "key": {"type": "password", "description": "An OpenAI API key."}},
    "agent": {
        "name": "{{ vars.name }}",
        "harnessAuth": {"method": "credential_source", "source": "{{ vars.key }}"},
        "executionMode": "dedicated"},
    "configuration": {"values": {
        "gateway": {"controlUi": {"enabled": true, "allowedOrigins": ["http://127.0.0.1:18789", "http://localhost:18789"]}},
        "agents": {"defaults": {
            "model": {"primary": "openai/{{ vars.model }}"},
            "models": {"openai/{{ vars.model }}": {"agentRuntime": {"id": "codex"}}}}},
        "plugins": {"allow": ["codex"], "entries": {"codex": {"enabled": true}}}}}}'),
('Coding Agent', 'Codex, with instructions to make small changes, test them and report what it checked.', '{
    "variables": {
        "name": {"type": "string", "description": "What to call the Agent."},
        "model": {"type": "string", "description": "The ID of an OpenAI model.", "default": "gpt-6-astra"},
        "key": {"type": "password", "description": "An OpenAI API key."}},
    "agent": {
        "name": "{{ vars.name }}",
        "harnessAuth": {"method": "credential_source", "source": "{{ vars.key }}"},
        "executionMode": "dedicated",
        "initialWorkspaceFiles": {"AGENTS.md": "# How to work\n\nYou write and maintain code in this workspace.\n\n'
            || '- Read the code around a change first, and write in its manner.\n'
            || '- Make the smallest change that does the whole job.\n'
            || '- Add a test for what you change, and run the tests before you say that it works.\n'
            || '- Say what you changed, what you checked and what you could not check.\n'
            || '- Ask before you delete work or rewrite history.\n"}},
    "configuration": {"values": {
        "gateway": {"controlUi": {"enabled": true, "allowedOrigins": ["http://127.0.0.1:18789", "http://localhost:18789"]}},
        "agents": {"defaults": {
            "model": {"primary": "openai/{{ vars.model }}"},
            "models": {"openai/{{ vars.model }}": {"agentRuntime": {"id": "codex"}}}}},
        "plugins": {"allow": ["codex"], "entries": {"codex": {"enabled": true}}}}}}'),
('No-key trial', 'OpenClaw with Offline echo, which repeats what you send. It needs no key.', '{
    "variables": {
        "name": {"type": "string", "description": "What to call the Agent.", "default": "Trial"}},
    "agent": {
        "name": "{{ vars.name }}",
        "executionMode": "embedded"},
    "configuration": {"values": {
        "gateway": {"controlUi": {"enabled": true, "allowedOrigins": ["http://127.0.0.1:18789", "http://localhost:18789"]}},
        "agents": {"defaults": {
            "model": {"primary": "offline-echo/echo"},
            "models": {"offline-echo/echo": {"agentRuntime": {"id": "openclaw"}}}}}}}}');
