package deployment

import (
	"context"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/fault"
	"berth/internal/repository"
	"berth/internal/secret"
)

// Deploy freezes the Agent as a new version and queues its start. Asking again
// for a version that is already being deployed returns that one.
func (s *Service) Deploy(ctx context.Context, actor access.Actor, namespaceID, agentID string) (v Version, err error) {
	err = s.Agents.Change(ctx, actor, access.Deploy, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		snapshot, err := s.SnapshotOf(ctx, a)
		if err == nil {
			v, err = s.queue(ctx, actor, a, snapshot, 0)
		}
		return err
	})
	return v, err
}

// RollBack deploys what an earlier version had, as a new version. The saved Agent
// stays as it is, so that no edit is lost.
func (s *Service) RollBack(ctx context.Context, actor access.Actor, namespaceID, agentID, versionID string) (v Version, err error) {
	err = s.Agents.Change(ctx, actor, access.Deploy, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		earlier, err := s.Find(ctx, a.ID, versionID)
		if err != nil {
			return err
		}
		if earlier.Status != Succeeded {
			return fault.New(fault.ResourceConflict, "Version %d never ran. Choose one that did", earlier.Number)
		}
		// Repository access that was taken away does not come back this way.
		saved, err := s.Agents.Repositories.Saved(ctx, a.ID)
		if err != nil {
			return err
		}
		earlier.Repositories = repository.Within(earlier.Repositories, saved)
		v, err = s.queue(ctx, actor, a, earlier.Snapshot, earlier.Number)
		return err
	})
	return v, err
}

func (s *Service) queue(ctx context.Context, actor access.Actor, a agent.Agent, snapshot Snapshot, restores int) (Version, error) {
	if err := a.RequireActive(); err != nil {
		return Version{}, err
	}
	if err := s.admit(ctx, actor, a, snapshot); err != nil {
		return Version{}, err
	}
	// If this version fails the active one is started, so its credentials count too.
	if err := s.Agents.RequireCredentials(ctx, actor, a); err != nil {
		return Version{}, err
	}
	if a.PendingRevisionID != "" {
		pending, err := s.Find(ctx, a.ID, a.PendingRevisionID)
		if err != nil || pending.same(snapshot) {
			return pending, err
		}
		return Version{}, fault.New(fault.ResourceConflict, "Version %d is still being deployed. Wait for it to end, or stop the Agent", pending.Number)
	}
	if a.DesiredState != agent.ShouldRun {
		if err := s.RequireRoom(ctx, a.NamespaceID); err != nil {
			return Version{}, err
		}
	}
	v, err := s.freeze(ctx, actor, a, snapshot, restores)
	if err != nil {
		return v, err
	}
	audit.Describe(ctx, "deploy", v.Title())
	return v, s.nudge(ctx, a.ID)
}

// admit is what both the request and its job require of a deploy.
func (s *Service) admit(ctx context.Context, actor access.Actor, a agent.Agent, snapshot Snapshot) error {
	if err := s.Agents.RequireUsable(ctx, actor, a.NamespaceID, snapshot.Values, snapshot.SecretBindings, snapshot.HarnessAuth); err != nil {
		return err
	}
	for id, server := range snapshot.Servers {
		if server.SecretID == "" {
			continue
		}
		if err := s.Secrets.RequireUsable(ctx, actor, a.NamespaceID, fault.Pointer("plugins", id), secret.RefTo(a.NamespaceID, server.SecretID)); err != nil {
			return err
		}
	}
	target, err := configuration.Model(snapshot.Values)
	if err != nil {
		return fault.Under("/configuration", err)
	}
	return fault.Join(
		connection.RequireKey(target, snapshot.HarnessAuth != nil),
		s.Agents.Repositories.Confirm(ctx, a.NamespaceID, snapshot.Repositories),
		s.Agents.CheckTopology(ctx, a.NamespaceID, snapshot.Values, agent.Options{
			HarnessAuth: snapshot.HarnessAuth, Plugins: snapshot.Plugins, NativeAdmin: s.hasBrowserChat(snapshot),
		}),
		snapshot.checkManager(),
	)
}
