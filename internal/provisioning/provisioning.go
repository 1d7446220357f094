// Package provisioning creates an Agent and deploys it as one durable job, which
// ends with the Agent running or with nothing.
package provisioning

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/jobs"
	"berth/internal/naming"
	"berth/internal/seal"
)

const (
	provisionJob jobs.Kind = "provision"
	// retention is that of a draft, which shows its job's failure.
	retention = 30 * 24 * time.Hour
)

// Request is an Agent to create and deploy.
type Request struct {
	// RequestID makes sending it twice harmless.
	RequestID     string              `json:"requestId"`
	Name          string              `json:"name"`
	Configuration configuration.Input `json:"configuration"`
	agent.Options
}

// Job is how far a Request has come.
type Job struct {
	ID     string            `json:"workId"`
	Status deployment.Status `json:"status" enum:"queued,running,succeeded,failed"`
	// AgentID is set for as long as the Agent exists. After a failure, that means
	// that the undoing was blocked.
	AgentID    string `json:"agentId,omitempty"`
	RevisionID string `json:"revisionId,omitempty"`
	// Progress is the deploy's. A running job with an Error is undoing itself.
	deployment.Progress

	namespaceID, requestedBy string
}

// Finished reports whether the job has ended, either way.
func (j Job) Finished() bool {
	return j.Status == deployment.Succeeded || j.Status == deployment.Failed
}

// Service holds the operations that provision Agents.
type Service struct {
	DB             *db.DB
	Access         *access.Control
	Sealer         *seal.Sealer
	Jobs           *jobs.Queue
	Log            *slog.Logger
	Configurations *configuration.Service
	Agents         *agent.Service
	Deployments    *deployment.Service
	Deletions      *deletion.Service

	onEnd func(context.Context, Job) error
}

// Register readies the service for its jobs. onEnd runs in the transaction that ends one.
func (s *Service) Register(onEnd func(context.Context, Job) error) {
	s.onEnd = onEnd
	s.Jobs.HandleWaiting(provisionJob, s.run)
}

// Start runs preflight and queues the job. Sending the same request again
// returns the first job as it is now.
func (s *Service) Start(ctx context.Context, actor access.Actor, namespaceID string, r Request) (Job, error) {
	if err := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
		return Job{}, err
	}
	refusal := fault.Join(
		fault.Move(naming.Check("requestId", r.RequestID), func(string) string { return "/requestId" }),
		s.Agents.Preflight(ctx, actor, namespaceID, r.proposal()),
	)
	// Asked after preflight, because the first job may have taken the name meanwhile.
	if job, err := s.earlier(ctx, actor, namespaceID, r); err != nil || job.ID != "" {
		return job, err
	}
	if refusal != nil {
		return Job{}, refusal
	}
	return s.Queue(ctx, actor, namespaceID, r)
}

// Queue is [Service.Start] for a caller that has run preflight. The job runs it again.
func (s *Service) Queue(ctx context.Context, actor access.Actor, namespaceID string, r Request) (job Job, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		if err := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
			return err
		}
		if mode := configuration.Harness(r.Configuration.Values).Mode(); !slices.Contains(s.Agents.Driver.Capabilities().Provisions, mode) {
			return fault.Invalid(agent.ModePath, "This Installation does not provision Agents in the mode “%s”. Save the Agent, then deploy it", mode)
		}
		if job, err = s.earlier(ctx, actor, namespaceID, r); err != nil || job.ID != "" {
			return err
		}
		if err := s.Deployments.RequireRoom(ctx, namespaceID); err != nil {
			return err
		}
		if job, err = s.insert(ctx, actor, namespaceID, r); err != nil {
			return err
		}
		return s.Jobs.Enqueue(ctx, provisionJob, job.ID)
	})
	return job, err
}

// Get returns a job to whoever asked for it, or administers the Namespace.
func (s *Service) Get(ctx context.Context, actor access.Actor, namespaceID, id string) (Job, error) {
	job, err := s.Load(ctx, id)
	if err != nil {
		return Job{}, err
	}
	found := job.ID != "" && job.namespaceID == namespaceID
	if found && job.requestedBy == actor.ID {
		return job, s.Access.Enter(ctx, actor, namespaceID)
	}
	if err := s.Access.Require(ctx, actor, access.Administer, access.Namespace(namespaceID)); err != nil {
		return Job{}, err
	}
	if !found {
		return Job{}, fault.New(fault.NotFound, "There is no such provisioning job")
	}
	return job, nil
}

// Expire forgets the jobs that ended long ago.
func (s *Service) Expire(ctx context.Context) error {
	return s.DB.Exec(ctx, `DELETE FROM provisionings WHERE status IN ('succeeded', 'failed') AND created_at < ?`, time.Now().Add(-retention))
}

func (r Request) proposal() agent.Proposal {
	return agent.Proposal{Name: &r.Name, Configuration: r.Configuration, Options: r.Options}
}

func (s *Service) digestOf(r Request) (string, error) {
	encoded, err := json.Marshal(r)
	return s.Sealer.Digest(string(encoded)), err
}
