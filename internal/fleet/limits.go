package fleet

import (
	"context"
	"fmt"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/fault"
)

// RunningPath is the field that holds a Namespace's own limit.
const RunningPath = "/runningAgents"

const maxRunningLimit = 100_000

// Limits are those that hold in a Namespace.
type Limits struct {
	Running deployment.Room `json:"runningAgents"`
	PerAgent
}

// PerAgent are the limits on each Agent, which are the same for the whole server.
type PerAgent struct {
	Memory    compute.MemoryLimit `json:"memoryPerAgent"`
	Worktrees int                 `json:"worktreesPerAgent"`
	Sessions  int                 `json:"sessionsPerAgent"`
}

// AgentLimits are one Agent's limits, and how much of them it uses.
type AgentLimits struct {
	PerAgent
	MemoryUsed    int64 `json:"memoryUsed" doc:"In bytes. Zero if it has no process, or that has not been measured."`
	WorktreesUsed int   `json:"worktreesUsed"`
}

// Limits returns those of a Namespace in which actor holds any Role.
func (s *Service) Limits(ctx context.Context, actor access.Actor, namespaceID string) (Limits, error) {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return Limits{}, err
	}
	return s.limitsOf(ctx, namespaceID)
}

// SetRunningLimit gives a Namespace a limit of its own, or the server's again if
// limit is nil. It guards the whole machine, so it is not for a Namespace admin to
// change. Agents that run beyond a lowered limit go on.
func (s *Service) SetRunningLimit(ctx context.Context, actor access.Actor, namespaceID string, limit *int) (limits Limits, err error) {
	if err := s.Access.Require(ctx, actor, access.Administer, access.Installation()); err != nil {
		return limits, err
	}
	err = s.Access.Change(ctx, actor, access.Update, access.Namespace(namespaceID), func(ctx context.Context) error {
		if limit != nil && (*limit < 1 || *limit > maxRunningLimit) {
			return fault.Invalid(RunningPath, "Running Agents must be a whole number from 1 to 100,000")
		}
		if err := s.DB.Exec(ctx, `UPDATE namespaces SET running_limit = ? WHERE id = ?`, limit, namespaceID); err != nil {
			return err
		}
		limits, err = s.limitsOf(ctx, namespaceID)
		audit.Describe(ctx, "update", fmt.Sprint("Limit on running Agents: ", limits.Running.Limit))
		return err
	})
	return limits, err
}

// AgentLimits returns those of an Agent that actor may read.
func (s *Service) AgentLimits(ctx context.Context, actor access.Actor, namespaceID, agentID string) (limits AgentLimits, err error) {
	if _, err := s.Agents.Get(ctx, actor, namespaceID, agentID); err != nil {
		return limits, err
	}
	limits.PerAgent, limits.MemoryUsed = s.perAgent(), s.Agents.Driver.Memory(agentID)
	limits.WorktreesUsed, err = db.Get(ctx, s.DB, nil, db.Column[int], `SELECT count(*) FROM worktrees WHERE agent_id = ?`, agentID)
	return limits, err
}

func (s *Service) limitsOf(ctx context.Context, namespaceID string) (Limits, error) {
	room, err := s.Deployments.RoomIn(ctx, namespaceID)
	return Limits{room, s.perAgent()}, err
}

func (s *Service) perAgent() PerAgent {
	return PerAgent{s.Agents.Driver.Capabilities().Memory, s.Worktrees.MaxPerAgent, s.Worktrees.MaxSessions}
}
