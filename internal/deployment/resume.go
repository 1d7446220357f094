package deployment

import (
	"context"

	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/db"
)

// Resume queues a look at each Agent that should be running, which starts those that are not.
func (s *Service) Resume(ctx context.Context) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		ids, err := db.All(ctx, s.DB, db.Column[string], `UPDATE agents SET failure = '' WHERE desired_state = 'running' RETURNING id`)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if err := s.Jobs.Enqueue(ctx, reconcileJob, id); err != nil {
				return err
			}
		}
		return nil
	})
}

// Revive queues a start for each Agent that something other than Berth has taken
// from the driver, such as whoever deletes its StatefulSet.
func (s *Service) Revive(ctx context.Context) error {
	ids, err := db.All(ctx, s.DB, db.Column[string], `SELECT id FROM agents WHERE desired_state = 'running' AND failure = ''`)
	if err != nil {
		return err
	}
	busy, err := s.Jobs.Subjects(ctx)
	for _, id := range ids {
		if err == nil && !busy[id] && s.Driver.Observe(id).Phase == compute.Absent {
			err = s.Jobs.Enqueue(ctx, reconcileJob, id)
		}
	}
	return err
}

// ClearUp queues the removal of whatever a first deploy had made when the Agent was
// deleted. It is part of restoring, which has authorized it.
func (s *Service) ClearUp(ctx context.Context, a agent.Agent) error {
	if a.ActiveRevisionID != "" {
		return nil
	}
	return s.Jobs.Enqueue(ctx, reconcileJob, a.ID)
}
