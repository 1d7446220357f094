package deployment

import (
	"context"
	"errors"

	"berth/internal/compute"
	"berth/internal/fault"
	"berth/internal/outage"
)

// isFailure tells a rollout that went wrong from one that was cut short. Its
// job tries again after an outage of the database or the cluster.
func isFailure(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !errors.Is(err, errOvertaken) && !outage.Is(err)
}

// fail cleans up before it reports, so that "failed" also means that nothing is
// left. If the clean-up fails too, the job's next pass retries it.
func (r *rollout) fail(ctx context.Context, cause error) error {
	a := r.agent
	r.Log.WarnContext(ctx, "deploy failed", "agent", a.ID, "step", r.version.Step, "error", cause)
	r.version.Status, r.version.Error, r.version.Warnings = Failed, Explain(cause), []fault.Detail{}

	// Read back, because an interrupted attempt may be the one that launched it.
	launched, err := r.launchedRevision(ctx, a.ID)
	if err != nil {
		return err
	}
	if err := r.cleanUp(ctx, launched == r.version.ID); errors.Is(err, compute.ErrUnreachable) {
		return err
	} else if err != nil {
		r.Log.ErrorContext(ctx, "failed deploy not cleaned up", "agent", a.ID, "error", err)
	}

	// An Agent that stays wanted returns to its last good version. That must not
	// let a deploy that was refused start one that was stopped.
	wasRefused := r.version.Step == StepAuthorize || fault.Is(cause, fault.Forbidden)
	staysWanted := a.ActiveRevisionID != "" && (launched != "" || !wasRefused)
	return r.whileWanted(ctx, func(ctx context.Context) error {
		if err := r.conclude(ctx, a, r.version); err != nil || staysWanted {
			return err
		}
		if err := r.recordStopped(ctx, a.ID); err != nil {
			return err
		}
		return r.recordFailure(ctx, a.ID, r.version.Error.Message)
	})
}

// cleanUp removes what the failed version made, and keeps its last output.
func (r *rollout) cleanUp(ctx context.Context, launched bool) error {
	var err error
	if launched {
		// A process's output is all stored only once it has ended.
		err = r.Driver.Stop(ctx, r.agent.ID)
		r.version.LogTail = r.logTail(ctx, r.agent.ID)
	}
	if err != nil || r.agent.ActiveRevisionID != "" {
		return err
	}
	return r.keepStopped(ctx, r.agent)
}

func (s *Service) recordFailure(ctx context.Context, agentID, reason string) error {
	s.Agents.Notify(ctx, agentID)
	return s.DB.Exec(ctx, `UPDATE agents SET failure = ? WHERE id = ?`, reason, agentID)
}

// Explain words a failure for someone who has no request ID in front of them.
func Explain(err error) *fault.Error {
	switch {
	case errors.Is(err, compute.ErrNotManaged):
		return compute.InTheWay(err, "deploy")
	case fault.Is(err, fault.Internal):
		return fault.New(fault.Internal, "Berth could not finish this step. The server's log has the cause")
	}
	return fault.From(err)
}
