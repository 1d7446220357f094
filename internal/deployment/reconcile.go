package deployment

import (
	"context"
	"errors"

	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/fault"
)

const logTailLines = 30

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
	switch err := r.deploy(ctx); {
	case err == nil:
		r.version.Status = Succeeded
		return r.whileWanted(ctx, func(ctx context.Context) error { return s.conclude(ctx, a, r.version) })
	case ctx.Err() != nil || errors.Is(err, errOvertaken):
		return err
	default:
		return s.failDeploy(ctx, r, err)
	}
}

// failDeploy cleans up before it reports, so that "failed" also means that
// nothing is left. If the clean-up fails too, the job's next pass retries it.
func (s *Service) failDeploy(ctx context.Context, r *rollout, cause error) error {
	a, isFirst := r.agent, r.agent.ActiveRevisionID == ""
	s.Log.WarnContext(ctx, "deploy failed", "agent", a.ID, "step", r.version.Step, "error", cause)
	r.version.Status, r.version.Error = Failed, explain(cause)
	if r.started {
		r.version.LogTail = s.logTail(ctx, a.ID)
	}

	var cleanup error
	if isFirst {
		cleanup = s.keepStopped(ctx, a)
	} else if r.started {
		cleanup = s.Driver.Stop(ctx, a.ID)
	}
	if cleanup != nil {
		s.Log.ErrorContext(ctx, "failed deploy not cleaned up", "agent", a.ID, "error", cleanup)
	}

	return r.whileWanted(ctx, func(ctx context.Context) error {
		if err := s.conclude(ctx, a, r.version); err != nil || !isFirst {
			// A later deploy leaves the Agent wanted, so its last good version returns.
			return err
		}
		a.PendingRevisionID = ""
		if err := s.Withdraw(ctx, a); err != nil {
			return err
		}
		return s.recordFailure(ctx, a.ID, r.version.Error.Message)
	})
}

// keepRunning starts the active version unless that is what the driver has.
// From then on the driver supervises it.
func (s *Service) keepRunning(ctx context.Context, a agent.Agent) error {
	launched, err := s.launchedRevision(ctx, a.ID)
	if err != nil || launched == a.ActiveRevisionID && s.Driver.Observe(a.ID).Phase != compute.Absent {
		return err
	}
	r, err := s.newRollout(ctx, a, a.ActiveRevisionID)
	if err != nil {
		return err
	}
	err = r.restart(ctx)
	if err == nil || ctx.Err() != nil || errors.Is(err, errOvertaken) {
		return err
	}
	s.Log.WarnContext(ctx, "restart failed", "agent", a.ID, "error", err)
	return r.whileWanted(ctx, func(ctx context.Context) error { return s.recordFailure(ctx, a.ID, explain(err).Message) })
}

// keepStopped ends the Agent's processes. If it never deployed, its half-made
// workspace goes too, so that the next deploy starts from the initial files.
func (s *Service) keepStopped(ctx context.Context, a agent.Agent) error {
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

func (s *Service) recordFailure(ctx context.Context, agentID, reason string) error {
	s.Agents.Notify(ctx, agentID)
	return s.DB.Exec(ctx, `UPDATE agents SET failure = ? WHERE id = ?`, reason, agentID)
}

func (s *Service) logTail(ctx context.Context, agentID string) []string {
	page, err := s.Driver.Logs(ctx, agentID, "")
	if err != nil {
		s.Log.WarnContext(ctx, "logs not read", "agent", agentID, "error", err)
	}
	return page.Lines[max(0, len(page.Lines)-logTailLines):]
}

// explain words a failure for someone who has no request ID in front of them.
func explain(err error) *fault.Error {
	switch {
	case errors.Is(err, compute.ErrNotManaged):
		return fault.New(fault.AgentNotManaged, "A directory that Berth did not make is in this Agent's place. Move it away and deploy again")
	case fault.Is(err, fault.Internal):
		return fault.New(fault.Internal, "Berth could not finish this step. The server's log has the cause")
	}
	return fault.From(err)
}
