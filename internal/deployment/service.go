package deployment

import (
	"context"
	"log/slog"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/gateway"
	"berth/internal/jobs"
	"berth/internal/plugin"
	"berth/internal/provider"
	"berth/internal/repository"
	"berth/internal/seal"
	"berth/internal/secret"
)

const reconcileJob jobs.Kind = "reconcile"

// Service holds the operations that run Agents.
type Service struct {
	DB             *db.DB
	Access         *access.Control
	Sealer         *seal.Sealer
	Jobs           *jobs.Queue
	Log            *slog.Logger
	Agents         *agent.Service
	Configurations *configuration.Service
	Secrets        *secret.Service
	Connections    *connection.Service
	Providers      *provider.Client
	Gateway        *gateway.Gateway
	Driver         compute.Driver
	Runtimes
	// ReadyTimeout is how long a runtime has to pass its first health check.
	ReadyTimeout time.Duration
	// RunningLimit is for each Namespace that has no limit of its own.
	RunningLimit int

	starting chan struct{}
}

// Register readies the service for its jobs, of which maxStarting may be
// starting a runtime at once.
func (s *Service) Register(maxStarting int) {
	s.starting = make(chan struct{}, maxStarting)
	s.Jobs.Handle(reconcileJob, s.reconcile)
	s.Jobs.Every(time.Minute, "revive", s.Revive)
}

// Resume queues a look at each Agent that should be running, which starts those that are not.
func (s *Service) Resume(ctx context.Context) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		ids, err := db.All(ctx, s.DB, db.Column[string], `UPDATE agents SET failure = '' WHERE desired_state = 'running' RETURNING id`)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if err := s.Jobs.Enqueue(ctx, reconcileJob, id); err != nil {
				return err
			}
		}
		return nil
	})
}

// Revive queues a start for each Agent that something other than Berth has taken
// from the driver, such as whoever deletes its StatefulSet.
func (s *Service) Revive(ctx context.Context) error {
	ids, err := db.All(ctx, s.DB, db.Column[string], `SELECT id FROM agents WHERE desired_state = 'running' AND failure = ''`)
	if err != nil {
		return err
	}
	busy, err := s.Jobs.Subjects(ctx)
	for _, id := range ids {
		if err == nil && !busy[id] && s.Driver.Observe(id).Phase == compute.Absent {
			err = s.Jobs.Enqueue(ctx, reconcileJob, id)
		}
	}
	return err
}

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

// Stop queues the end of the Agent's processes, and gives up a deploy under way.
func (s *Service) Stop(ctx context.Context, actor access.Actor, namespaceID, agentID string) (stopped agent.Agent, err error) {
	err = s.Agents.Change(ctx, actor, access.Operate, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		audit.Describe(ctx, "stop", "")
		if err := a.RequireActive(); err != nil {
			return err
		}
		if err := s.Withdraw(ctx, a); err != nil {
			return err
		}
		if err := s.nudge(ctx, a.ID); err != nil {
			return err
		}
		stopped, err = s.Agents.Load(ctx, a.ID)
		return err
	})
	return stopped, err
}

// Withdraw records that an Agent should not run, and revokes its token. It is
// part of stopping and of deleting, which have authorized it.
func (s *Service) Withdraw(ctx context.Context, a agent.Agent) error {
	if a.PendingRevisionID != "" {
		v, err := s.Find(ctx, a.ID, a.PendingRevisionID)
		if err != nil {
			return err
		}
		v.Status, v.Canceled = Failed, true
		v.Error = fault.New(fault.ResourceConflict, "The Agent was stopped before this deploy finished")
		if err := s.conclude(ctx, a, v); err != nil {
			return err
		}
	}
	return s.recordStopped(ctx, a.ID)
}

// ClearUp queues the removal of whatever a first deploy had made when the Agent was
// deleted. It is part of restoring, which has authorized it.
func (s *Service) ClearUp(ctx context.Context, a agent.Agent) error {
	if a.ActiveRevisionID != "" {
		return nil
	}
	return s.Jobs.Enqueue(ctx, reconcileJob, a.ID)
}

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

// Logs returns the Agent's output after cursor, with its Secrets masked.
func (s *Service) Logs(ctx context.Context, actor access.Actor, namespaceID, agentID, cursor string) (compute.LogPage, error) {
	if _, err := s.Agents.GetFor(ctx, actor, access.Operate, namespaceID, agentID); err != nil {
		return compute.LogPage{}, err
	}
	return s.Driver.Logs(ctx, agentID, cursor)
}

// Undeployed reports whether an Agent was edited since its active version.
func (s *Service) Undeployed(ctx context.Context, a agent.Agent) (bool, error) {
	if a.ActiveRevisionID == "" || a.PendingRevisionID != "" {
		return false, nil
	}
	active, err := s.Find(ctx, a.ID, a.ActiveRevisionID)
	if err != nil {
		return false, err
	}
	current, err := s.SnapshotOf(ctx, a)
	return !active.same(current), err
}

// SnapshotOf returns what a deploy would freeze, for an operation that has read the Agent.
func (s *Service) SnapshotOf(ctx context.Context, a agent.Agent) (Snapshot, error) {
	config, err := s.Configurations.Find(ctx, a.NamespaceID, a.ConfigurationID)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := Snapshot{config.Values, config.SecretBindings, a.HarnessAuth, a.ExecutionMode, a.NativeAdmin, a.Plugins, map[string]Server{}, nil, a.WantsManager()}
	for _, id := range a.Plugins.IDs(plugin.Server) {
		server, err := s.Agents.Servers.Find(ctx, a.NamespaceID, id)
		if err != nil {
			return snapshot, err
		}
		if snapshot.Servers[id] = (Server{Name: server.Name}); a.Plugins[id].Enabled {
			snapshot.Servers[id] = Server{server.Name, server.URL, server.SecretID}
		}
	}
	snapshot.Repositories, err = s.Agents.Repositories.Saved(ctx, a.ID)
	return snapshot, err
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

// nudge makes sure that a job will see what ctx's transaction has changed.
func (s *Service) nudge(ctx context.Context, agentID string) error {
	s.Jobs.Interrupt(ctx, agentID)
	return s.Jobs.Enqueue(ctx, reconcileJob, agentID)
}
