package fleet

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// MaxAgents is how many one batch can have.
const MaxAgents = 500

// The fields of a [Request].
const (
	AgentsPath = "/agentIds"
	OwnerPath  = "/owner"
)

// ErrTooMany refuses more than [MaxAgents].
var ErrTooMany error = fault.Invalid(AgentsPath, "A batch can have %d Agents at most. Choose fewer, or narrow the filter", MaxAgents)

// Request asks for a batch.
type Request struct {
	Action   Action   `json:"action" enum:"stop,redeploy,transfer"`
	AgentIDs []string `json:"agentIds" doc:"At most 500. A redeploy takes them in this order."`
	Owner    string   `json:"owner,omitempty" doc:"For a transfer: the ID, email or name of the new Owner."`
}

// MayAct reports whether actor could do some [Action] to some Agent of a Namespace.
// It only decides what to show.
func (s *Service) MayAct(ctx context.Context, actor access.Actor, namespaceID string) (bool, error) {
	const acts = `resource_kind = 'agent' AND action IN ('operate', 'deploy', 'administer')`
	return db.Get(ctx, s.DB.Reusing(), nil, db.Column[bool], `
		SELECT EXISTS (SELECT 1 FROM permissions WHERE actor_id = :actor AND scope_id IN ('installation', :namespace) AND `+acts+`)
		    OR EXISTS (SELECT 1 FROM permissions WHERE actor_id = :actor AND scope_kind = 'agent' AND namespace_id = :namespace AND `+acts+`)`,
		actor.Param(), sql.Named("namespace", namespaceID))
}

// Preview returns the items that a batch would begin with, and changes nothing.
// It needs no Owner yet.
func (s *Service) Preview(ctx context.Context, actor access.Actor, namespaceID string, r Request) (Items, error) {
	return s.plan(ctx, actor, namespaceID, r, s.Access.Foresee)
}

// Start queues a batch. An Agent that actor may not act on does not refuse the
// request: it is an item with that outcome.
func (s *Service) Start(ctx context.Context, actor access.Actor, namespaceID string, r Request) (b Batch, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		b = Batch{ID: naming.NewID("bat"), NamespaceID: namespaceID, Action: r.Action, RequestedBy: actor.ID, RequesterName: actor.Name, CreatedAt: time.Now()}
		if b.Items, err = s.plan(ctx, actor, namespaceID, r, s.Access.Require); err != nil {
			return err
		}
		if err := s.findOwner(ctx, &b, r.Owner); err != nil {
			return err
		}
		if err := s.insert(ctx, b); err != nil {
			return err
		}
		if b, err = s.load(ctx, b.ID); err != nil {
			return err
		}
		return s.Jobs.Enqueue(ctx, batchJob, b.ID)
	})
	return b, err
}

// authorizer refuses an action that an actor may not do.
type authorizer func(context.Context, access.Actor, access.Action, access.Resource) error

func (s *Service) plan(ctx context.Context, actor access.Actor, namespaceID string, r Request, authorize authorizer) (Items, error) {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return nil, err
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	var items Items
	for i, id := range r.AgentIDs {
		if slices.Contains(r.AgentIDs[:i], id) {
			continue
		}
		item, err := s.planItem(ctx, actor, r.Action, access.Agent(namespaceID, id), authorize)
		if fault.Is(err, fault.Internal) {
			return nil, err
		} else if err != nil {
			item = item.with(Refused, fault.From(err).Message)
		}
		items = append(items, item)
	}
	return items, nil
}

func (s *Service) planItem(ctx context.Context, actor access.Actor, action Action, target access.Resource, authorize authorizer) (Item, error) {
	item := Item{AgentID: target.ID, Outcome: Waiting}
	mayRead, err := s.Access.Allows(ctx, actor, access.Read, target)
	if mayRead {
		item.Name, err = s.Access.NameOf(ctx, target)
	}
	if err != nil {
		return item, err
	}
	if err := authorize(ctx, actor, actions[action].needs, target); err != nil {
		return item, err
	}
	a, err := s.Agents.GetFor(ctx, actor, actions[action].needs, target.NamespaceID, target.ID)
	if err != nil {
		return item, err
	}
	if item, err = suit(item, action, a); err != nil || item.Outcome != Waiting || action != Redeploy {
		return item, err
	}
	edited, err := s.Deployments.Undeployed(ctx, a)
	if edited {
		item.Reason = "Its saved changes are deployed too"
	}
	return item, err
}

// suit skips or refuses an Agent that is in no state for an action.
func suit(item Item, action Action, a agent.Agent) (Item, error) {
	switch {
	case a.Lifecycle == agent.BeingDeleted:
		return item, fault.New(fault.AgentDeleting, "It is being deleted")
	case a.DesiredState == agent.ShouldRun, action == Transfer, action == Stop && a.Stopping():
		return item, nil
	}
	return item.with(Skipped, "It is not running"), nil
}

func (r Request) check() error {
	var problems []error
	if !slices.Contains(Actions(), r.Action) {
		problems = append(problems, fault.Invalid("/action", "Action must be stop, redeploy or transfer"))
	}
	switch {
	case len(r.AgentIDs) == 0:
		problems = append(problems, fault.Invalid(AgentsPath, "Choose at least one Agent"))
	case len(r.AgentIDs) > MaxAgents:
		problems = append(problems, ErrTooMany)
	case slices.ContainsFunc(r.AgentIDs, func(id string) bool { return !naming.IsID("agt", id) }):
		problems = append(problems, fault.Invalid(AgentsPath, "Give each Agent by its ID, which begins with agt_"))
	}
	if r.Action != Transfer && r.Owner != "" {
		problems = append(problems, fault.Invalid(OwnerPath, "Only a transfer has a new Owner. Leave it out"))
	}
	return fault.Join(problems...)
}

// findOwner looks only for someone who administers one of the Agents, since the
// answer says whether an account exists.
func (s *Service) findOwner(ctx context.Context, b *Batch, who string) error {
	first := slices.IndexFunc(b.Items, func(item Item) bool { return item.Outcome == Waiting })
	if b.Action != Transfer || first < 0 {
		return nil
	}
	if strings.EqualFold(strings.TrimSpace(who), agent.Me) {
		who = b.RequestedBy
	}
	owner, err := s.IAM.NewOwner(ctx, access.Agent(b.NamespaceID, b.Items[first].AgentID), who)
	b.OwnerID, b.OwnerName = owner.ID, owner.Name
	return fault.Move(err, func(string) string { return OwnerPath })
}
