package creation

import (
	"context"
	"slices"

	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/provisioning"
)

var errProvisioning = fault.New(fault.ResourceConflict, "This draft is being deployed. Wait for that to end")

// Failure is why the last provisioning of a draft was undone.
type Failure struct {
	// Problems are at the form's fields.
	Problems []fault.Detail `json:"problems"`
	LogTail  []string       `json:"logTail,omitempty"`
	// AgentID is set if the Agent could not be removed.
	AgentID string `json:"agentId,omitempty"`
}

// OffersDeploy reports whether submitting can also deploy.
func (f Form) OffersDeploy() bool {
	if f.Edits != nil {
		return f.Standing.MayDeploy
	}
	known := f.Standing.Capabilities
	return known != nil && known.AgentProvisioning != nil && f.Draft.Method != draft.ChatGPT &&
		slices.Contains(known.AgentProvisioning.ExecutionModes, f.Draft.Harness.Mode())
}

// Deploys reports whether submitting will also deploy.
func (f Form) Deploys() bool { return f.OffersDeploy() && f.Draft.DeployNow }

// JobID is the provisioning that is under way, if any.
func (f Form) JobID() string { return f.Journal[StageProvisioning].ResourceID }

// provision hands the remaining stages to a job. That makes its own Configuration.
func (w *work) provision(ctx context.Context, plan draft.Plan, options agent.Options) error {
	return w.commit(ctx, StageProvisioning, func(ctx context.Context) (Entry, error) {
		if err := w.undo(ctx, w.form, StageConfiguration); err != nil {
			return Entry{}, err
		}
		job, err := w.Provisionings.Queue(ctx, w.actor, w.form.NamespaceID, provisioning.Request{
			RequestID: naming.NewID("req"), Name: plan.Name, Configuration: w.configurationOf(plan), Options: options,
		})
		return Entry{ResourceID: job.ID}, err
	})
}

// Provisioned finishes the draft that a job came from, or gives it back with the
// cause of the failure. It runs in the transaction that ends the job.
func (s *Service) Provisioned(ctx context.Context, job provisioning.Job) error {
	form, err := db.Get(ctx, s.DB, nil, s.scan, selectForms+` WHERE id = (SELECT draft_id FROM draft_stages WHERE resource_id = ?)`, job.ID)
	if err != nil || form.ID == "" {
		return err
	}
	if err := s.DB.Exec(ctx, `DELETE FROM draft_stages WHERE resource_id = ?`, job.ID); err != nil {
		return err
	}
	if job.Status == deployment.Succeeded {
		return s.finish(ctx, form, job.AgentID, job.RevisionID)
	}
	refusal := form.place(job.Error)
	form.Flagged = flagsOf(refusal)
	form.Failure = &Failure{Problems: fault.From(refusal).Problems(), LogTail: job.LogTail, AgentID: job.AgentID}
	return s.save(ctx, form)
}
