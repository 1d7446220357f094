package deployment

import (
	"cmp"
	"context"
	"errors"

	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/fault"
)

// errOvertaken means that the record changed under a job, which must look again.
var errOvertaken = errors.New("the Agent changed while its job ran")

// reconcile works until the Agent's processes match its record.
func (s *Service) reconcile(ctx context.Context, agentID string) error {
	for {
		a, err := s.Agents.Load(ctx, agentID)
		switch {
		case err != nil:
			return fault.Ignore(err, fault.NotFound)
		case a.Lifecycle == agent.BeingDeleted:
			return nil
		case a.PendingRevisionID != "":
			// What follows a deploy depends on how it ended.
			if err = s.deploy(ctx, a); err == nil {
				continue
			}
		case a.DesiredState == agent.ShouldRun:
			err = s.keepRunning(ctx, a)
		default:
			err = s.keepStopped(ctx, a)
		}
		if !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

// deploy runs the pending version's steps and records how they ended.
func (s *Service) deploy(ctx context.Context, a agent.Agent) error {
	r, err := s.newRollout(ctx, a, a.PendingRevisionID)
	if err != nil {
		return err
	}
	err = r.deploy(ctx)
	if errors.Is(err, compute.ErrUnreachable) {
		r.progress(ctx)(fault.From(err).Message)
	}
	if !isFailure(ctx, err) {
		return err
	}
	return r.fail(ctx, err)
}

// keepRunning starts the active version unless that is what the driver has.
// From then on the driver supervises it.
func (s *Service) keepRunning(ctx context.Context, a agent.Agent) error {
	launched, err := s.launchedRevision(ctx, a.ID)
	if err != nil {
		return err
	}
	switch s.Driver.Observe(a.ID).Phase {
	case compute.Unknown:
		return cmp.Or(s.Driver.Prepare(ctx, nil), errOvertaken)
	case compute.Absent, compute.Stopping:
	default:
		if launched == a.ActiveRevisionID {
			return nil
		}
	}
	r, err := s.newRollout(ctx, a, a.ActiveRevisionID)
	if err != nil {
		return err
	}
	if err = r.restart(ctx); !isFailure(ctx, err) {
		return err
	}
	s.Log.WarnContext(ctx, "restart failed", "agent", a.ID, "error", err)
	return r.whileWanted(ctx, func(ctx context.Context) error { return s.recordFailure(ctx, a.ID, Explain(err).Message) })
}

// keepStopped ends the Agent's processes. If it never deployed, its half-made
// workspace goes too, so that the next deploy starts from the initial files.
func (s *Service) keepStopped(ctx context.Context, a agent.Agent) error {
	defer s.Agents.Notify(ctx, a.ID)
	err := s.Driver.Stop(ctx, a.ID)
	if err == nil && a.ActiveRevisionID == "" {
		if err = s.Driver.Trash(ctx, a.ID); err == nil {
			err = s.Driver.Purge(ctx, a.ID)
		}
	}
	if errors.Is(err, compute.ErrNotManaged) {
		return nil // Not Berth's to remove.
	}
	return err
}
