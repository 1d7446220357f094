package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"berth/internal/compute"
	"berth/internal/db"
)

// recorded is what the database says of one Agent.
type recorded struct {
	id, name                      string
	deployed, shouldRun, deleting bool
	// blocked says why its deletion failed.
	blocked string
}

func (r recorded) String() string { return fmt.Sprintf("“%s” (%s)", r.name, r.id) }

// sides are the two things that are compared.
type sides struct {
	compute.Survey
	agents map[string]recorded
	// placed holds the Agents that have something among the Places.
	placed map[string]bool
	// trashed holds the Agents whose files the trash is known to have, and busy
	// those with a job or a restore under way.
	trashed, busy map[string]bool
}

// lacksStorage reports whether an Agent should have storage in its place, and has none.
func (s sides) lacksStorage(a recorded) bool {
	return a.deployed && !a.deleting && !s.busy[a.id] && !s.placed[a.id]
}

func (d *Doctor) bothSides(ctx context.Context) (s sides, err error) {
	if s.Survey, err = d.Driver.Survey(ctx); err != nil {
		return s, err
	}
	s.placed = map[string]bool{}
	for _, place := range s.Places {
		s.placed[place.AgentID] = true
	}
	agents, err := db.All(ctx, d.db, func(row db.Row) (r recorded, err error) {
		err = row.Scan(&r.id, &r.name, &r.deployed, &r.shouldRun, &r.deleting, &r.blocked)
		return r, err
	}, `SELECT id, name, active_revision_id NOT NULL, desired_state = 'running', status = 'deleting',
	           coalesce((SELECT failure FROM deletions WHERE agent_id = id AND state = 'failed'), '') FROM agents`)
	if err != nil {
		return s, err
	}
	s.agents = map[string]recorded{}
	for _, r := range agents {
		s.agents[r.id] = r
	}
	if s.trashed, err = d.set(ctx, `SELECT agent_id FROM trash`); err != nil {
		return s, err
	}
	s.busy, err = d.busy(ctx)
	return s, err
}

// busy leaves out a job that has failed, since what holds that up is worth reporting.
func (d *Doctor) busy(ctx context.Context) (map[string]bool, error) {
	// The first server makes the table.
	if queue, err := d.set(ctx, `SELECT name FROM sqlite_schema WHERE name = 'river_job'`); len(queue) == 0 {
		return queue, err
	}
	return d.set(ctx, `
		SELECT args ->> 'subject' FROM river_job WHERE finalized_at IS NULL AND coalesce(json_array_length(errors), 0) = 0
		UNION SELECT agent_id FROM trash WHERE state = 'restoring'`)
}

func (d *Doctor) set(ctx context.Context, query string) (map[string]bool, error) {
	members, err := db.All(ctx, d.db, db.Column[string], query)
	set := map[string]bool{}
	for _, member := range members {
		set[member] = true
	}
	return set, err
}

func (d *Doctor) processes(ctx context.Context) (seen string, found []Finding, err error) {
	s, err := d.bothSides(ctx)
	for _, p := range s.Processes {
		var problem string
		switch a, known := s.agents[p.AgentID]; {
		case !known && p.Unattributed:
			found = append(found, unattributed("The "+p.Name))
			continue
		case !known:
			problem = fmt.Sprintf("The %s belongs to %s, and there is no such Agent", p.Name, p.AgentID)
		case !d.served && !s.OutlivesServer:
			problem = fmt.Sprintf("The %s of %s has outlived its server", p.Name, a)
		case a.shouldRun, s.busy[a.id], !p.IsRuntime:
			continue
		default:
			problem = fmt.Sprintf("The %s belongs to %s, which is stopped", p.Name, a)
		}
		found = append(found, Finding{
			Problem: problem, Fix: "End it, and all that it began",
			repair: func(ctx context.Context) error { return d.Driver.Stop(ctx, p.AgentID) },
		})
	}
	return count(len(s.Processes), "group of processes", "groups of processes"), found, err
}

func (d *Doctor) storage(ctx context.Context) (seen string, found []Finding, err error) {
	s, err := d.bothSides(ctx)
	for _, place := range s.Places {
		switch a, known := s.agents[place.AgentID]; {
		case place.Fault != nil:
			found = append(found, Finding{Problem: explain(place.Fault)})
		case place.Foreign && known:
			found = append(found, Finding{
				Problem: fmt.Sprintf("%s is in the place of %s, and Berth did not make it for that Agent", place.Name, a),
				Fix:     "Move it away. Until then the Agent cannot be deployed",
			})
		case place.Foreign:
			found = append(found, notBerths(place))
		case known, s.busy[place.AgentID]:
		case place.Unattributed:
			found = append(found, unattributed(place.Name))
		default:
			found = append(found, Finding{
				Problem: place.Name + " is the storage of an Agent that the database does not have",
				Fix:     "Move it to the trash, where it stays until " + d.expiry(),
				repair:  func(ctx context.Context) error { return d.discard(ctx, place.AgentID) },
			})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.agents)) {
		switch a := s.agents[id]; {
		case a.blocked != "":
			found = append(found, Finding{Problem: fmt.Sprintf("The deletion of %s is blocked: %s", a, a.blocked), Fix: "Remove the cause, then choose Retry deletion"})
		case s.lacksStorage(a):
			found = append(found, d.missingStorage(a, s.Trash))
		}
	}
	return count(len(s.agents), "Agent", "Agents") + ", " + count(len(s.Places), "place for files", "places for files"), found, err
}

// missingStorage looks in the trash, where a database that is older than a deletion finds it.
func (d *Doctor) missingStorage(a recorded, trash []compute.Entry) Finding {
	if slices.ContainsFunc(trash, func(e compute.Entry) bool { return e.AgentID == a.id && canTakeBack(e) }) {
		return Finding{
			Problem: fmt.Sprintf("%s has not been deleted, but its storage is in the trash", a), Fix: "Take it back",
			repair: func(ctx context.Context) error { return d.Driver.Restore(ctx, a.id) },
		}
	}
	return Finding{
		Problem: fmt.Sprintf("%s has been deployed, but its storage is gone", a),
		Fix:     "Put it back from a backup or a snapshot, deploy the Agent to give it an empty workspace, or delete the Agent",
	}
}

func canTakeBack(e compute.Entry) bool { return e.Restorable && !e.Foreign && e.Fault == nil }

func notBerths(entry compute.Entry) Finding {
	return Finding{Problem: entry.Name + " has no ownership record of Berth's", Fix: "Move it away, or remove it. Berth never will"}
}

func unattributed(name string) Finding {
	return Finding{
		Problem: name + " is of an Agent that the database does not have, and nothing says which Installation made it",
		Fix:     "Remove it, unless another Installation has that Agent. Berth never will",
	}
}
