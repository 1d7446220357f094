package attention

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
)

func (s *Service) blockedAgents(ctx context.Context) ([]Entry, error) {
	return db.All(ctx, s.DB, func(row db.Row) (Entry, error) {
		e := Entry{Kind: DeletionBlocked, Remedy: RetryDeletion}
		err := row.Scan(&e.NamespaceID, &e.AgentID, &e.AgentName, &e.Detail)
		e.ID, e.Title, e.isFor = idOf("deletion", e.AgentID), quote(e.AgentName)+" could not be deleted", whoMay(access.Read, e.AgentID)
		return e, err
	}, `SELECT a.namespace_id, a.id, a.name, d.failure FROM deletions AS d CROSS JOIN agents AS a ON a.id = d.agent_id WHERE d.state = 'failed'`)
}

// blockedWorktrees leaves the cause to the worktree's own page, since it can quote
// git and name the Agent's files.
func (s *Service) blockedWorktrees(ctx context.Context) ([]Entry, error) {
	return db.All(ctx, s.DB, func(row db.Row) (Entry, error) {
		var name string
		e := Entry{Kind: DeletionBlocked, Remedy: RetryDeletion, Detail: "Its page gives the cause and lists what remains"}
		err := row.Scan(&e.NamespaceID, &e.AgentID, &e.AgentName, &e.WorktreeID, &name)
		e.ID, e.isFor = idOf("deletion", e.WorktreeID), whoMay(access.Operate, e.AgentID)
		e.Title = "The worktree " + quote(name) + " of " + quote(e.AgentName) + " could not be deleted"
		return e, err
	}, `SELECT a.namespace_id, a.id, a.name, d.worktree_id, d.name
		FROM worktree_deletions AS d CROSS JOIN agents AS a ON a.id = d.agent_id WHERE d.state = 'failed' AND a.status = 'active'`)
}

// blockedPurges are for those who see them in the trash.
func (s *Service) blockedPurges(ctx context.Context) ([]Entry, error) {
	return db.All(ctx, s.DB, func(row db.Row) (Entry, error) {
		e := Entry{Kind: DeletionBlocked, Remedy: RetryPurge}
		err := row.Scan(&e.NamespaceID, &e.AgentID, &e.AgentName, &e.Detail)
		e.ID, e.Title = idOf("purge", e.AgentID), quote(e.AgentName)+" could not be removed from the trash"
		e.isFor = func(ctx context.Context, v *viewer) (bool, error) {
			return v.Deletions.InTrashFor(ctx, v.actor, e.NamespaceID, e.AgentID)
		}
		return e, err
	}, `SELECT t.namespace_id, agent_id, name, t.failure FROM trash AS t CROSS JOIN deletions USING (agent_id) WHERE t.state = 'blocked'`)
}
