package attention

import (
	"context"
	"fmt"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/fault"
)

// undoneFor is how long a provisioning that undid itself is shown, if nobody tries again.
const undoneFor = 24 * time.Hour

// lastDeploy is that of an Agent which should run, or which stopped by failing.
type lastDeploy struct {
	agentID, versionID string
	number             int
	// progress is that of a deploy that failed, and zero otherwise.
	progress   deployment.Progress
	hasFailure bool
}

// An Agent whose provisioning is under way is left for that to report.
const selectLastDeploys = `
	SELECT a.id, r.id, r.number, iif(r.status = 'failed', r.progress, '{}'), a.failure <> ''
	FROM (SELECT id FROM agents WHERE desired_state = 'running' UNION SELECT id FROM agents WHERE failure <> '')
	CROSS JOIN agents AS a USING (id)
	CROSS JOIN revisions AS r ON r.agent_id = a.id AND r.number = (SELECT max(number) FROM revisions WHERE agent_id = a.id)
	WHERE a.status = 'active' AND a.pending_revision_id IS NULL AND NOT EXISTS (
		SELECT 1 FROM provisionings AS p
		WHERE p.namespace_id = a.namespace_id AND p.name_key = a.name_key AND p.agent_id = a.id AND p.status = 'running')`

func (s *Service) failedAgents(ctx context.Context) (entries []Entry, err error) {
	deploys, err := db.All(ctx, s.DB, func(row db.Row) (d lastDeploy, err error) {
		err = row.Scan(&d.agentID, &d.versionID, &d.number, db.JSON(&d.progress), &d.hasFailure)
		return d, err
	}, selectLastDeploys)
	for _, d := range deploys {
		phase := s.Agents.Driver.Observe(d.agentID).Phase
		if phase != compute.CrashLoop && phase != compute.Stuck && !d.hasFailure && d.progress.Error == nil {
			continue
		}
		switch a, err := s.Agents.Load(ctx, d.agentID); {
		case fault.Is(err, fault.NotFound):
		case err != nil:
			return nil, err
		default:
			entries = append(entries, d.entries(a, phase)...)
		}
	}
	return entries, err
}

// entries can be two, since the version that a failed deploy returned to may fail as well.
func (d lastDeploy) entries(a agent.Agent, phase compute.Phase) (entries []Entry) {
	add := func(kind Kind, what, title, detail string) {
		entries = append(entries, Entry{
			ID: idOf(what, d.versionID), Kind: kind, NamespaceID: a.NamespaceID, AgentID: a.ID, AgentName: a.Name,
			Title: title, Detail: detail, Remedy: Redeploy, isFor: whoMay(access.Read, a.ID),
		})
	}
	if d.progress.Error != nil {
		add(DeployFailed, "deploy", fmt.Sprintf("Version %d of %s failed to deploy", d.number, quote(a.Name)), causeOf(d.progress))
	}
	switch {
	case a.Runtime.Status != agent.Failed || a.DesiredState != agent.ShouldRun:
	case phase == compute.CrashLoop:
		add(CrashLoop, "crash", quote(a.Name)+" keeps crashing", a.Runtime.Reason)
	case d.hasFailure || phase == compute.Stuck:
		add(DeployFailed, "restart", quote(a.Name)+" could not be started again", a.Runtime.Reason)
	}
	return entries
}

// A failure is over once its name has been asked for again, or another Agent has it.
const selectFailedProvisionings = `
	SELECT id, namespace_id, name, requested_by, progress FROM provisionings AS p
	WHERE status = 'failed' AND created_at > ? AND name <> '' AND NOT coalesce(progress ->> 'canceled', false)
	  AND NOT EXISTS (SELECT 1 FROM agents WHERE namespace_id = p.namespace_id AND name_key = p.name_key)
	  AND NOT EXISTS (SELECT 1 FROM provisionings WHERE namespace_id = p.namespace_id AND name_key = p.name_key AND created_at > p.created_at)`

func (s *Service) failedProvisionings(ctx context.Context) ([]Entry, error) {
	return db.All(ctx, s.DB, func(row db.Row) (Entry, error) {
		var (
			e                  = Entry{Kind: DeployFailed, Remedy: CreateAgain}
			jobID, requestedBy string
			progress           deployment.Progress
		)
		if err := row.Scan(&jobID, &e.NamespaceID, &e.AgentName, &requestedBy, db.JSON(&progress)); err != nil {
			return e, err
		}
		e.ID, e.Title, e.Detail = idOf("deploy", jobID), quote(e.AgentName)+" failed to deploy, so it was not created", causeOf(progress)
		e.isFor = func(_ context.Context, v *viewer) (bool, error) {
			return v.actor.ID == requestedBy || v.onAll.Has(access.Administer, access.KindNamespace), nil
		}
		return e, nil
	}, selectFailedProvisionings, time.Now().Add(-undoneFor))
}

func causeOf(failed deployment.Progress) string {
	if failed.Step == "" {
		return failed.Error.Message
	}
	return "The step " + quote(failed.Step.Label()) + " failed. " + failed.Error.Message
}
