package deletion

import (
	"context"
	"database/sql"

	"berth/internal/db"
	"berth/internal/naming"
	"berth/internal/worktree"
)

// amendments change a trashed Agent's rows before they go back.
var amendments = []string{
	`UPDATE trashed_rows SET content = json_set(content, '$.name', :name, '$.name_key', :key, '$.status', 'active')
	 WHERE agent_id = :agent AND table_name = 'agents'`,
	// A trigger counts the Agent in.
	`UPDATE trashed_rows SET content = json_set(content, '$.agent_count', 0) WHERE agent_id = :agent AND table_name = 'configurations'`,
	// Owning the Agent must not be a way into a Configuration that others still use, so it gets a copy.
	`UPDATE trashed_rows SET content = replace(content, shared.id, :copy) FROM (
	     SELECT id FROM configurations WHERE id = (SELECT content ->> 'id' FROM trashed_rows WHERE agent_id = :agent AND table_name = 'configurations')
	 ) AS shared WHERE agent_id = :agent AND table_name IN ('agents', 'configurations', 'configuration_secrets')`,
	// Whatever was under way ended with the Agent's processes, perhaps too late to say so.
	`UPDATE trashed_rows SET content = json_set(content, '$.state', 'failed', '$.failure', 'The Agent was deleted before the answer came')
	 WHERE agent_id = :agent AND table_name = 'chat_turns' AND content ->> 'state' = 'answering'`,
	`UPDATE trashed_rows SET content = json_set(content, '$.setup', :stopped)
	 WHERE agent_id = :agent AND table_name = 'worktrees' AND content ->> 'setup' ->> 'state' = :running`,
	`UPDATE trashed_rows SET content = json_set(content, '$.run', :stopped)
	 WHERE agent_id = :agent AND table_name = 'worktrees' AND content ->> 'run' ->> 'state' = :running`,
}

func (s *Service) amendRows(ctx context.Context, t Trashed, name string) error {
	isTaken, err := db.Get(ctx, s.DB, nil, db.Column[bool], `SELECT 1 FROM agents WHERE namespace_id = ? AND name_key = ?`, t.NamespaceID, naming.Key(name))
	if err != nil {
		return err
	}
	if isTaken {
		return naming.Taken("Agent", name)
	}
	return s.execAll(ctx, amendments,
		sql.Named("agent", t.AgentID), sql.Named("name", name), sql.Named("key", naming.Key(name)), sql.Named("copy", naming.NewID("cfg")),
		sql.Named("running", worktree.ScriptRunning), sql.Named("stopped", db.JSON(worktree.Script{State: worktree.ScriptStopped})))
}

// droppings take something that has gone out of a restored Agent, where no foreign key has.
var droppings = []string{
	`UPDATE agents SET key_secret_id = NULL WHERE id = :agent AND key_secret_id = :gone`,
	`UPDATE agents SET auth_method = '', key_secret_kind = ''
	 WHERE id = :agent AND auth_method <> 'runtime' AND key_secret_id IS NULL AND key_source_id IS NULL`,
	// The active version is shown as what is in effect, and so must name no credential that is missing.
	`UPDATE revisions SET snapshot = json_set(snapshot, '$.harnessAuth', NULL)
	 WHERE id = (SELECT active_revision_id FROM agents WHERE id = :agent)
	 AND :gone IN (snapshot ->> '$.harnessAuth.source.id', snapshot ->> '$.harnessAuth.sourceId')`,
	`DELETE FROM configuration_secrets WHERE secret_id = :gone`,
	`DELETE FROM revision_secrets WHERE secret_id = :gone`,
	`UPDATE agents SET plugins = json_remove(plugins, '$.' || json_quote(:gone)) WHERE id = :agent`,
	`UPDATE agents SET repository_access = json_set(repository_access, '$.repositories', json((
	     SELECT json_group_array(json(value)) FROM json_each(repository_access, '$.repositories')
	     WHERE value ->> 'repositoryRef' IN (SELECT name FROM agent_repositories JOIN repositories ON repositories.id = repository_id WHERE agent_id = :agent))))
	 WHERE id = :agent AND repository_access <> ''`,
}

func (s *Service) dropGone(ctx context.Context, t Trashed) error {
	gone, err := s.goneOf(ctx, t)
	for i := 0; i < len(gone) && err == nil; i++ {
		err = s.execAll(ctx, droppings, sql.Named("agent", t.AgentID), sql.Named("gone", gone[i].ID))
	}
	return err
}

func (s *Service) execAll(ctx context.Context, statements []string, args ...any) error {
	for _, statement := range statements {
		if err := s.DB.Exec(ctx, statement, args...); err != nil {
			return err
		}
	}
	return nil
}
