package deployment

import (
	"context"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/fault"
)

// CheckModel repeats the active version's model call and records the result as
// its warning.
func (s *Service) CheckModel(ctx context.Context, actor access.Actor, namespaceID, agentID string) (Version, error) {
	a, err := s.Agents.GetFor(ctx, actor, access.Operate, namespaceID, agentID)
	if err != nil {
		return Version{}, err
	}
	if err := a.RequireActive(); err != nil {
		return Version{}, err
	}
	if a.ActiveRevisionID == "" {
		return Version{}, fault.New(fault.ResourceConflict, "“%s” has not been deployed, so there is nothing to check", a.Name)
	}
	// The call sends each Secret as it is now, which is more than the Agent was given.
	if err := s.Agents.RequireCredentials(ctx, actor, a); err != nil {
		return Version{}, err
	}
	r, err := s.newRollout(ctx, a, a.ActiveRevisionID)
	if err != nil {
		return Version{}, err
	}
	if err := r.openSecrets(ctx); err != nil {
		return Version{}, err
	}
	r.version.Warnings = []fault.Detail{}
	if err := r.callModel(ctx); fault.Is(err, fault.Internal) {
		return Version{}, err
	} else if err != nil {
		r.version.Warnings = fault.From(err).Problems()
	}
	return r.version, s.Agents.Change(ctx, actor, access.Operate, namespaceID, agentID, func(ctx context.Context, _ agent.Agent) error {
		audit.Describe(ctx, "check-model", "")
		return s.save(ctx, r.version)
	})
}

// tryModel fails on proof that the settings are wrong. A provider that is
// merely away leaves a warning.
func (r *rollout) tryModel(ctx context.Context) error {
	err := r.callModel(ctx)
	if fault.Is(err, fault.DependencyUnavailable) {
		r.version.Warnings = fault.From(err).Problems()
		return nil
	}
	return err
}

// callModel makes one minimal call with the version's credential. A typed address
// is reached as far as whoever deployed the version can now.
func (r *rollout) callModel(ctx context.Context) error {
	switch auth := r.version.HarnessAuth; {
	case auth.Is(agent.MethodSource):
		return r.Agents.Sources.Try(ctx, r.agent.Principal(), r.agent.NamespaceID, auth.SourceID, r.spec.Model)
	case auth.Is(agent.MethodAccessToken):
		return r.Agents.Sources.TryAccessToken(ctx, r.spec.AccessToken, r.spec.Model.Model)
	}
	return r.Connections.Try(ctx, access.Actor{ID: r.version.CreatedBy}, r.spec.Model, r.spec.ModelKey)
}
