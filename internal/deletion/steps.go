package deletion

import (
	"context"
	"errors"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/compute"
	"berth/internal/fault"
)

// Step is one part of a deletion.
type Step string

// The steps of a deletion.
const (
	StepRevoke Step = "revoke"
	StepStop   Step = "stop"
	StepTrash  Step = "trash"
	StepVerify Step = "verify"
)

// Steps lists the steps in the order in which they run. No file moves until
// every process is gone, and the record goes last.
func Steps() []Step { return []Step{StepRevoke, StepStop, StepTrash, StepVerify} }

var stepLabels = map[Step]string{
	StepRevoke: "Revoke its access",
	StepStop:   "Stop every process",
	StepTrash:  "Move its files to the trash",
	StepVerify: "Check that nothing remains",
}

// Label is the step for people.
func (s Step) Label() string { return stepLabels[s] }

// removal is one attempt at a deletion.
type removal struct {
	*Service
	record    Deletion
	agent     agent.Agent
	requester access.Actor
}

// run is the job. A step that fails ends the deletion as failed, for a person
// to retry; only a failure to record that makes the job itself try again.
func (s *Service) run(ctx context.Context, agentID string) (err error) {
	r := removal{Service: s}
	if r.record, err = s.find(ctx, agentID); err != nil || r.record.State == Deleted || r.record.State == Failed {
		return err
	}
	if r.agent, err = s.Agents.Load(ctx, agentID); err != nil {
		return err
	}
	work := map[Step]func(context.Context) error{
		StepRevoke: r.revoke,
		StepStop:   func(ctx context.Context) error { return s.Driver.Stop(ctx, agentID) },
		StepTrash:  func(ctx context.Context) error { return s.Driver.Trash(ctx, agentID) },
		StepVerify: r.verifyAndFinish,
	}
	for _, step := range Steps() {
		r.record.State, r.record.Step = Running, step
		if err := s.save(ctx, r.record); err != nil {
			return err
		}
		if err := work[step](ctx); err != nil {
			return r.fail(ctx, err)
		}
	}
	return nil
}

func (r *removal) revoke(ctx context.Context) (err error) {
	if r.requester, err = r.Access.Requester(ctx, r.record.RequestedBy); err != nil {
		return err
	}
	return r.DB.Write(ctx, func(ctx context.Context) error {
		if err := r.Access.Require(ctx, r.requester, access.Delete, access.Agent(r.agent.NamespaceID, r.agent.ID)); err != nil {
			return err
		}
		return r.Access.Disarm(ctx, r.agent.ServicePrincipalID)
	})
}

func (r *removal) verifyAndFinish(ctx context.Context) error {
	left, err := r.Driver.Inspect(ctx, r.agent.ID)
	if err != nil {
		return err
	}
	if len(left.Remains) > 0 {
		return fault.New(fault.ResourceConflict, "Parts of the Agent are still there. Retry the deletion")
	}
	return r.Agents.Change(ctx, r.requester, access.Delete, r.agent.NamespaceID, r.agent.ID, r.finish)
}

// finish removes the Agent's records, which frees its name. Its Secrets stay.
func (r *removal) finish(ctx context.Context, a agent.Agent) error {
	audit.Describe(ctx, "delete", "Checked that nothing remains")
	if err := r.DB.Exec(ctx, `DELETE FROM agents WHERE id = ?`, a.ID); err != nil {
		return err
	}
	if err := r.Access.Release(ctx, r.requester, access.Agent(a.NamespaceID, a.ID)); err != nil {
		return err
	}
	if err := r.Access.RemovePrincipal(ctx, a.ServicePrincipalID); err != nil {
		return err
	}
	if err := r.Configurations.DeleteIfUnused(ctx, a.NamespaceID, a.ConfigurationID); err != nil {
		return err
	}
	return r.DB.Exec(ctx, `UPDATE deletions SET state = ?, purge_at = ? WHERE agent_id = ?`, Deleted, time.Now().Add(TrashRetention), a.ID)
}

func (r *removal) fail(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return cause
	}
	r.Log.ErrorContext(ctx, "deletion blocked", "agent", r.agent.ID, "step", r.record.Step, "error", cause)
	r.record.State = Failed
	switch {
	case errors.Is(cause, compute.ErrNotManaged):
		r.record.Failure = errNotManaged.Message
	case fault.Is(cause, fault.Internal):
		r.record.Failure = "Berth could not finish this step. The server's log has the cause"
	default:
		r.record.Failure = fault.From(cause).Message
	}
	left, err := r.Driver.Inspect(ctx, r.agent.ID)
	r.record.Remaining = left.Remains
	if err != nil {
		r.record.Remaining = append(r.record.Remaining, "Its directory and processes, which Berth could not inspect")
	}
	r.record.Remaining = append(r.record.Remaining, "Berth's record of the Agent")
	return r.save(ctx, r.record)
}
