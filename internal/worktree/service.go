// Package worktree gives an Agent separate checkouts to work in, each on a branch of its own.
//
// The database holds each worktree's card, and git in the Agent's sandbox says
// what is in it. Whatever git says there is the Agent's word: it is bounded,
// parsed with suspicion and masked.
//
// A worktree is whole or absent. Its record comes first, a job makes the rest,
// and after any failure the same job removes what the record names.
package worktree

import (
	"context"
	"errors"
	"log/slog"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/chat"
	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/jobs"
	"berth/internal/keyed"
	"berth/internal/outage"
	"berth/internal/repository"
	"berth/internal/workspace/editor"
)

// Service holds the operations on worktrees.
type Service struct {
	DB           *db.DB
	Access       *access.Control
	Jobs         *jobs.Queue
	Log          *slog.Logger
	Driver       compute.Driver
	Agents       *agent.Service
	Repositories *repository.Service
	Deployments  *deployment.Service
	Files        *editor.Service
	Chats        *chat.Service
	// MaxSessions is per Agent too.
	MaxPerAgent, MaxSessions int

	// clones is held while one clone's shared files are written.
	clones  keyed.Mutex
	tasks   tasks
	surveys surveys
}

// Recover readies the service for its jobs, and has them undo each creation that
// the last server left unfinished.
func (s *Service) Recover(ctx context.Context) error {
	s.Jobs.HandleWaiting(createJob, outage.Outlasting(s.Driver, s.Log, s.work))
	stopped := db.JSON(Script{State: ScriptStopped})
	return errors.Join(
		s.DB.Exec(ctx, `UPDATE worktrees SET state = ?, failure = ? WHERE state = ?`, Undoing, db.JSON(errRestarted), Creating),
		s.DB.Exec(ctx, `UPDATE worktrees SET setup = ? WHERE setup ->> 'state' = ?`, stopped, ScriptRunning),
		s.DB.Exec(ctx, `UPDATE worktrees SET run = ? WHERE run ->> 'state' = ?`, stopped, ScriptRunning),
	)
}

// Close ends the scripts that are running.
func (s *Service) Close() { s.tasks.close() }

// Authorize returns an Agent to an actor who may work with its worktrees: whoever
// may operate it, and the Agent's own principal.
func (s *Service) Authorize(ctx context.Context, actor access.Actor, namespaceID, agentID string) (agent.Agent, error) {
	if a, isSelf, err := s.self(ctx, actor, namespaceID, agentID); isSelf || err != nil {
		return a, err
	}
	return s.Agents.GetFor(ctx, actor, access.Operate, namespaceID, agentID)
}

// Change is [agent.Service.Change] for those whom [Service.Authorize] admits. The
// Agent's own changes are audited under its own identity.
func (s *Service) Change(ctx context.Context, actor access.Actor, namespaceID, agentID string, write func(context.Context, agent.Agent) error) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		a, isSelf, err := s.self(ctx, actor, namespaceID, agentID)
		if err != nil {
			return err
		}
		if !isSelf {
			return s.Agents.Change(ctx, actor, access.Operate, namespaceID, agentID, write)
		}
		s.Agents.Notify(ctx, agentID)
		return s.Access.ChangeOwn(ctx, a.Principal(), access.Operate, access.Agent(namespaceID, agentID), func(ctx context.Context) error {
			return write(ctx, a)
		})
	})
}

// self reports whether actor is the Agent itself. One that is being deleted has no say.
func (s *Service) self(ctx context.Context, actor access.Actor, namespaceID, agentID string) (a agent.Agent, isSelf bool, err error) {
	if a, err = s.Agents.Load(ctx, agentID); err != nil {
		return a, false, fault.Ignore(err, fault.NotFound)
	}
	return a, a.ServicePrincipalID == actor.ID && a.NamespaceID == namespaceID && a.Lifecycle == agent.Active, nil
}
