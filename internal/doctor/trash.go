package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"berth/internal/access"
	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/deletion"
)

func (d *Doctor) trash(ctx context.Context) (seen string, found []Finding, err error) {
	s, err := d.bothSides(ctx)
	if err != nil {
		return "", nil, err
	}
	for _, entry := range s.Trash {
		switch a, known := s.agents[entry.AgentID]; {
		case s.trashed[entry.AgentID], s.busy[entry.AgentID], a.deleting:
		case canTakeBack(entry) && s.lacksStorage(a): // The check of storage has it.
		case entry.Fault != nil:
			found = append(found, Finding{Problem: explain(entry.Fault)})
		case known:
			found = append(found, Finding{
				Problem: fmt.Sprintf("%s is left over from %s, which has not been deleted", entry.Name, a),
				Fix:     "If it holds nothing that you want, run: " + entry.Removal,
			})
		case entry.Foreign:
			found = append(found, notBerths(entry))
		case entry.Unattributed:
			found = append(found, unattributed(entry.Name))
		default:
			found = append(found, Finding{
				Problem: entry.Name + " is in the trash with no record, so it would stay for ever",
				Fix:     "Record it, so that it stays until " + d.expiry(),
				repair:  func(ctx context.Context) error { return d.discard(ctx, entry.AgentID) },
			})
		}
	}
	ofRecords, err := d.trashRecords(ctx, s.Trash)
	return count(len(s.Trash), "entry", "entries"), append(found, ofRecords...), err
}

func (d *Doctor) trashRecords(ctx context.Context, entries []compute.Entry) (found []Finding, err error) {
	records, err := db.All(ctx, d.db, func(row db.Row) (r recorded, err error) {
		err = row.Scan(&r.id, &r.name, &r.blocked, &r.deployed)
		return r, err
	}, `SELECT agent_id, name, trash.failure, trash.state = ? AND NOT record_only AND EXISTS (
	        SELECT 1 FROM trashed_rows WHERE agent_id = trash.agent_id AND table_name = 'agents' AND content ->> 'active_revision_id' NOT NULL)
	    FROM trash JOIN deletions USING (agent_id) ORDER BY trash.id`, deletion.Kept)
	for _, r := range records {
		switch {
		case r.blocked != "":
			found = append(found, Finding{
				Problem: fmt.Sprintf("The purge of %s is blocked: %s", r, r.blocked), Fix: "Remove the cause. A server tries again each hour",
			})
		case r.deployed && !slices.ContainsFunc(entries, func(e compute.Entry) bool { return e.AgentID == r.id }):
			found = append(found, Finding{
				Problem: fmt.Sprintf("%s is listed in the trash, but its files are not there", r),
				Fix:     "Put them back from a backup or a snapshot, or choose Delete permanently",
			})
		}
	}
	return found, err
}

// discard puts the files of an Agent that has no record in the trash, to expire
// like any other's. They are in no Namespace, so the console does not list them.
func (d *Doctor) discard(ctx context.Context, agentID string) error {
	if err := d.Driver.Stop(ctx, agentID); err != nil {
		return err
	}
	if err := d.Driver.Trash(ctx, agentID); err != nil {
		return err
	}
	now := time.Now()
	return d.db.Write(ctx, func(ctx context.Context) error {
		err := d.db.Exec(ctx, `
			INSERT INTO deletions (agent_id, namespace_id, name, requested_by, state, step, purge_at) VALUES (?1, '', ?1, ?2, ?3, ?4, ?5)
			ON CONFLICT (agent_id) DO UPDATE SET purge_at = excluded.purge_at`,
			agentID, access.Host.ID, deletion.Deleted, deletion.StepVerify, now.Add(d.Retention))
		if err != nil {
			return err
		}
		return d.db.Exec(ctx, `INSERT INTO trash (agent_id, namespace_id, state, deleted_at, uses) VALUES (?, '', ?, ?, '[]') ON CONFLICT DO NOTHING`,
			agentID, deletion.Kept, now)
	})
}

// expiry is when what [Doctor.discard] takes now would be purged.
func (d *Doctor) expiry() string { return time.Now().Add(d.Retention).Format("2 Jan 2006 15:04 MST") }
