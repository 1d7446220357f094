package deployment

import (
	"context"

	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/harness"
)

// rollout is one attempt to bring a version up.
type rollout struct {
	*Service
	agent   agent.Agent
	version Version
	layout  layout

	spec        harness.Spec
	generations map[string]int
	placement   compute.Placement
	// release gives back the rollout's place among those starting a runtime.
	release func()
}

func (s *Service) newRollout(ctx context.Context, a agent.Agent, versionID string) (*rollout, error) {
	v, err := s.Find(ctx, a.ID, versionID)
	return &rollout{Service: s, agent: a, version: v, layout: s.layoutOf(v.Snapshot), release: func() {}}, err
}

// deploy runs every step of a pending version, recording each as it begins.
func (r *rollout) deploy(ctx context.Context) error {
	defer func() { r.release() }()
	work := map[Step]func(context.Context) error{
		StepAuthorize: r.authorize,
		StepGrant:     r.grant,
		StepInstall:   r.installAndAdmit,
		StepWorkspace: r.setUpWorkspace,
		StepStart:     r.start,
		StepHealth:    r.awaitHealth,
		StepModel:     r.tryModel,
	}
	for _, step := range Steps() {
		r.version.Status, r.version.Step = Running, step
		if err := r.report(ctx, ""); err != nil {
			return err
		}
		if err := work[step](ctx); err != nil {
			return err
		}
	}
	r.version.Status = Succeeded
	return r.whileWanted(ctx, func(ctx context.Context) error { return r.conclude(ctx, r.agent, r.version) })
}

// restart starts the active version again. It needs nobody's permission but the
// Agent's own. A runtime that does not come up stays with the driver, which may
// yet see it recover.
func (r *rollout) restart(ctx context.Context) error {
	defer func() { r.release() }()
	for _, work := range []func(context.Context) error{r.install, r.setUpWorkspace, r.start, r.awaitHealth} {
		if err := work(ctx); err != nil {
			return err
		}
	}
	return nil
}

// report shows what a pending deploy is doing. It may be called from an
// installer's goroutine, so it leaves the rollout unchanged.
func (r *rollout) report(ctx context.Context, activity string) error {
	if r.agent.PendingRevisionID != r.version.ID {
		return nil
	}
	shown := r.version
	shown.Activity = activity
	return r.whileWanted(ctx, func(ctx context.Context) error { return r.save(ctx, shown) })
}

// progress is [rollout.report] for work that goes on whether or not it is shown.
func (r *rollout) progress(ctx context.Context) func(activity string) {
	return func(activity string) {
		if err := r.report(ctx, activity); err != nil {
			r.Log.DebugContext(ctx, "progress not recorded", "agent", r.agent.ID, "error", err)
		}
	}
}

// whileWanted runs write unless the Agent was stopped, deleted or deployed
// again since the rollout began.
func (r *rollout) whileWanted(ctx context.Context, write func(context.Context) error) error {
	return r.DB.Write(ctx, func(ctx context.Context) error {
		now, err := r.Agents.Load(ctx, r.agent.ID)
		if err != nil {
			return err
		}
		if now.DesiredState != agent.ShouldRun || now.PendingRevisionID != r.agent.PendingRevisionID {
			return errOvertaken
		}
		return write(ctx)
	})
}
