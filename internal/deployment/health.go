package deployment

import (
	"context"
	"time"

	"berth/internal/compute"
	"berth/internal/fault"
)

// awaitHealth shows what holds the runtime up meanwhile, such as a cluster with no room.
func (r *rollout) awaitHealth(ctx context.Context) error {
	defer r.release() // A slow provider must not hold up other Agents.
	changed, stop := r.Agents.Changes.Watch(r.agent.ID)
	defer stop()
	deadline := time.After(r.ReadyTimeout)
	for shown := ""; ; {
		seen := r.Driver.Observe(r.agent.ID)
		switch {
		case seen.LastExit != "":
			return fault.New(fault.DependencyUnavailable, "The runtime %s before it was ready", seen.LastExit)
		case seen.Phase == compute.Stuck:
			return fault.New(fault.DependencyUnavailable, "%s", seen.Obstacle)
		case seen.Phase == compute.Ready:
			return nil
		case seen.Obstacle != shown:
			shown = seen.Obstacle
			r.progress(ctx)(shown)
		}
		select {
		case <-changed:
		case <-deadline:
			return r.overdue(seen)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *rollout) overdue(seen compute.Observation) error {
	switch {
	case seen.Phase == compute.Unknown:
		return fault.New(fault.DependencyUnavailable, "%s", seen.Obstacle).Because(compute.ErrUnreachable)
	case seen.Obstacle != "":
		return fault.New(fault.DependencyUnavailable, "The runtime did not start within %.0f seconds. %s", r.ReadyTimeout.Seconds(), seen.Obstacle)
	}
	return fault.New(fault.DependencyUnavailable, "The runtime did not pass its health check within %.0f seconds", r.ReadyTimeout.Seconds())
}
