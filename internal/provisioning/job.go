package provisioning

import (
	"context"

	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/internal/deployment"
	"berth/internal/fault"
)

// run goes on from whatever the job's record says, so a crash loses nothing.
func (s *Service) run(ctx context.Context, id string) error {
	for {
		job, err := s.Load(ctx, id)
		switch {
		case err != nil || job.ID == "" || job.Finished():
			return err
		case job.Status == deployment.Queued:
			err = s.create(ctx, job)
		case job.Error == nil:
			err = s.follow(ctx, job)
		default:
			err = s.undo(ctx, job)
		}
		if err != nil {
			return err
		}
	}
}

// create ends the job if the Agent is refused, which leaves nothing to undo.
func (s *Service) create(ctx context.Context, job Job) error {
	err := s.write(ctx, job)
	if err == nil || ctx.Err() != nil || db.IsOutage(err) {
		return err
	}
	s.Log.WarnContext(ctx, "provisioning refused", "job", job.ID, "error", err)
	job.Status, job.Error = deployment.Failed, deployment.Explain(err)
	return s.save(ctx, job)
}

// write saves the Configuration, the Agent and its grants, and queues the deploy,
// all in one transaction.
func (s *Service) write(ctx context.Context, job Job) error {
	requester, err := s.Access.Requester(ctx, job.requestedBy)
	if err != nil {
		return err
	}
	r, err := s.requestOf(ctx, job)
	if err != nil {
		return err
	}
	if err := s.Agents.Preflight(ctx, requester, job.namespaceID, r.proposal()); err != nil {
		return err
	}
	return s.DB.Write(ctx, func(ctx context.Context) error {
		config, err := s.Configurations.Create(ctx, requester, job.namespaceID, r.Configuration)
		if err != nil {
			return fault.Under("/configuration", err)
		}
		created, err := s.Agents.Create(ctx, requester, job.namespaceID, agent.Input{Name: r.Name, ConfigurationID: config.ID, Options: r.Options})
		if err != nil {
			return err
		}
		if err := s.Agents.Grant(ctx, requester, created); err != nil {
			return err
		}
		version, err := s.Deployments.Deploy(ctx, requester, job.namespaceID, created.ID)
		if err != nil {
			return err
		}
		job.Status, job.AgentID, job.RevisionID = deployment.Running, created.ID, version.ID
		return s.save(ctx, job)
	})
}

// follow copies the deploy's progress until it ends, since a failed deploy's own
// record will go with the Agent.
func (s *Service) follow(ctx context.Context, job Job) error {
	return s.Agents.Changes.Until(ctx, job.AgentID, func() (bool, error) {
		version, err := s.Deployments.Find(ctx, job.AgentID, job.RevisionID)
		switch {
		case fault.Is(err, fault.NotFound):
			job.Error = fault.New(fault.ResourceConflict, "The Agent was deleted before its deploy finished")
			return true, s.save(ctx, job)
		case err != nil:
			return false, err
		case version.Status == deployment.Succeeded:
			job.Status = deployment.Succeeded
		}
		job.Progress = version.Progress
		return version.Finished(), s.save(ctx, job)
	})
}

// undo reports the failure only once the Agent is verified to be gone, or else
// says that it is not.
func (s *Service) undo(ctx context.Context, job Job) error {
	outcome, err := s.Deletions.Erase(ctx, job.namespaceID, job.AgentID)
	if err != nil {
		return err
	}
	job.Status = deployment.Failed
	if outcome.State == deletion.Deleted {
		job.AgentID, job.RevisionID = "", ""
	} else {
		job.Error.Details = append(job.Error.Problems(), fault.Detail{Code: fault.ResourceConflict, Message: "The Agent could not be removed. " + outcome.Failure})
	}
	return s.save(ctx, job)
}
