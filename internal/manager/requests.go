package manager

import (
	"context"
	"slices"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/manager/policy"
)

// A request's ID begins with its Agent's, so that whoever may decide it can be
// told that it has ended, though nothing of it is kept.
const idSeparator = "."

// Request is a call that waits for a person who may operate its Agent.
type Request struct {
	ID          string      `json:"id"`
	NamespaceID string      `json:"namespaceId"`
	AgentID     string      `json:"agentId"`
	AgentName   string      `json:"agentName"`
	Action      policy.Name `json:"action"`
	Title       string      `json:"title"`
	WorktreeID  string      `json:"worktreeId,omitempty"`
	Plan
	ExpiresAt time.Time `json:"expiresAt" doc:"When it is refused if nobody has answered."`
}

// Order sorts requests from the oldest.
func (r Request) Order() string { return db.KeyOf(r.ExpiresAt, r.ID) }

// Plan is what approving a call will do.
type Plan struct {
	Effect string `json:"effect"`
	Facts  []Fact `json:"facts"`
	// Text is whole, however long.
	Text      string `json:"text,omitempty" doc:"The task or the message, as the Agent wrote it."`
	LosesWork bool   `json:"losesWork"`
}

// Fact is one thing that an approver should know.
type Fact struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Requests lists the waiting calls that actor may decide, oldest first.
func (s *Service) Requests(ctx context.Context, actor access.Actor, namespaceID string) ([]Request, error) {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return nil, err
	}
	return s.Decidable(ctx, actor, namespaceID)
}

// Decidable is [Service.Requests] for any page: it refuses nobody, and asks the
// database nothing unless something waits.
func (s *Service) Decidable(ctx context.Context, actor access.Actor, namespaceID string) ([]Request, error) {
	decidable := []Request{}
	for _, r := range s.waiting.in(namespaceID) {
		allowed, err := s.Access.Allows(ctx, actor, access.Operate, access.Agent(namespaceID, r.AgentID))
		if err != nil {
			return nil, err
		}
		if allowed {
			decidable = append(decidable, r)
		}
	}
	slices.SortFunc(decidable, func(a, b Request) int { return strings.Compare(a.Order(), b.Order()) })
	return decidable, nil
}

// Waiting lists the waiting calls of every Namespace. Its caller decides who may know of each.
func (s *Service) Waiting() []Request { return s.waiting.all() }

var errNotWaiting = fault.New(fault.ResourceConflict, "This request is no longer waiting. It has been decided or withdrawn, or its time has run out")

// Decide approves or refuses one waiting call, and returns it. The call goes on
// only once the decision is in the audit trail.
func (s *Service) Decide(ctx context.Context, actor access.Actor, namespaceID, id string, approve bool) (decided Request, err error) {
	action := "refuse-request"
	if approve {
		action = "approve-request"
	}
	agentID, _, _ := strings.Cut(id, idSeparator)
	err = s.waiting.decide(id, decision{approve, actor.Name}, func(w *waiter) error {
		return s.Agents.Change(ctx, actor, access.Operate, namespaceID, agentID, func(ctx context.Context, _ agent.Agent) error {
			if audit.Describe(ctx, action, ""); w == nil {
				return errNotWaiting
			}
			decided = w.Request
			audit.Describe(ctx, action, strings.TrimSpace(string(w.Action)+" "+w.WorktreeID))
			return nil
		})
	})
	if err == nil {
		s.Agents.Changes.Notify(agentID)
	}
	return decided, err
}
