package doctor

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/deletion"
)

func (d *Doctor) retention() string { return "7 days" }

// discard puts the files of an Agent that has no record in the trash, to expire
// like any other's. They are in no Namespace, so the console does not list them.
func (d *Doctor) discard(ctx context.Context, agentID string) error {
	if err := d.Driver.Stop(ctx, agentID); err != nil {
		return err
	}
	if err := d.Driver.Trash(ctx, agentID); err != nil {
		return err
	}
	return d.db.Exec(ctx, `
		INSERT INTO deletions (agent_id, namespace_id, name, requested_by, state, step, purge_at) VALUES (?1, '', ?1, ?2, ?3, ?4, ?5)
		ON CONFLICT (agent_id) DO UPDATE SET purge_at = excluded.purge_at`,
		agentID, access.Host.ID, deletion.Deleted, deletion.StepVerify, time.Now().Add(deletion.TrashRetention))
}
