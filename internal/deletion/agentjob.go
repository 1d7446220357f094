package deletion

import (
	"context"
	"errors"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/compute"
	"berth/internal/db"
)

// agentRemoval has the steps of deleting one Agent.
type agentRemoval struct {
	*Service
	Deletion
	requester access.Actor
}

// removeAgent is the job.
func (s *Service) removeAgent(ctx context.Context, agentID string) error {
	record, err := s.find(ctx, agentID)
	if err != nil || !record.UnderWay() {
		return err
	}
	r := &agentRemoval{Service: s, Deletion: record}
	return s.carryOut(ctx, removal{
		subjectID: agentID,
		steps:     Steps(),
		work: map[Step]func(context.Context) error{
			StepRevoke: r.revoke,
			StepStop:   func(ctx context.Context) error { return s.Driver.Stop(ctx, agentID) },
			StepTrash:  func(ctx context.Context) error { return r.unlessLeft(s.Driver.Trash(ctx, agentID)) },
		},
		look: r.look, record: "Berth's record of the Agent", forget: r.forget, save: r.save,
	})
}

func (r *agentRemoval) revoke(ctx context.Context) (err error) {
	if r.requester, err = r.Access.Requester(ctx, r.RequestedBy); err != nil {
		return err
	}
	return r.DB.Write(ctx, func(ctx context.Context) error {
		a, err := r.Agents.GetFor(ctx, r.requester, access.Delete, r.NamespaceID, r.AgentID)
		if err != nil {
			return err
		}
		return r.Access.Disarm(ctx, a.ServicePrincipalID)
	})
}

func (r *agentRemoval) look(ctx context.Context) ([]string, error) {
	left, inspectErr := r.Driver.Inspect(ctx, r.AgentID)
	grants, err := db.Get(ctx, r.DB, nil, db.Column[int],
		`SELECT count(*) FROM agents JOIN access_bindings ON subject_id = principal_id WHERE agents.id = ?`, r.AgentID)
	if grants > 0 {
		left.Remains = append(left.Remains, count(grants, "grant"))
	}
	return left.Remains, errors.Join(r.unlessLeft(inspectErr), err)
}

// unlessLeft passes over something foreign that is meant to stay.
func (r *agentRemoval) unlessLeft(err error) error {
	if r.RecordOnly && errors.Is(err, compute.ErrNotManaged) {
		return nil
	}
	return err
}

// forget moves the Agent's rows to the trash, which frees its name. Its Secrets stay.
func (r *agentRemoval) forget(ctx context.Context) error {
	return r.Agents.Change(ctx, r.requester, access.Delete, r.NamespaceID, r.AgentID, func(ctx context.Context, a agent.Agent) error {
		audit.Describe(ctx, "delete", "Checked that nothing remains")
		if err := r.keep(ctx, a); err != nil {
			return err
		}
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
		return r.save(ctx, Progress{State: Deleted, Step: StepVerify})
	})
}

func (r *agentRemoval) save(ctx context.Context, p Progress) error {
	defer r.Agents.Notify(ctx, r.AgentID)
	return r.DB.Exec(ctx, `UPDATE deletions SET state = ?, step = ?, failure = ?, remaining = ? WHERE agent_id = ?`,
		p.State, p.Step, p.Failure, db.JSON(p.Remaining), r.AgentID)
}
