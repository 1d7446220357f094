package chat

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// Decision is a person's answer to an [Approval], and its action in the audit trail.
type Decision string

// The decisions.
const (
	Approve Decision = "approve"
	Refuse  Decision = "refuse"
)

var outcomes = map[Decision]ApprovalState{Approve: Approved, Refuse: Refused}

// Approvable lists the Agent's waiting calls that actor may approve, the most
// urgent first. An approver sees other people's calls, but no more of their
// conversations.
func (s *Service) Approvable(ctx context.Context, actor access.Actor, namespaceID, agentID string) ([]Approval, error) {
	if _, err := s.Agents.GetFor(ctx, actor, access.Operate, namespaceID, agentID); err != nil {
		return nil, err
	}
	who, err := s.identify(ctx, actor)
	if err != nil {
		return nil, err
	}
	waiting := []Approval{}
	for e, approval := range s.approvals(agentID) {
		if approval.State == Waiting && who.mayApprove(e, approval) {
			waiting = append(waiting, approval)
		}
	}
	slices.SortFunc(waiting, func(a, b Approval) int { return cmp.Compare(a.Order(), b.Order()) })
	return waiting, nil
}

// Order sorts approvals from the oldest.
func (a Approval) Order() string { return db.KeyOf(a.ExpiresAt, a.ID) }

// WaitingCall is an [Approval] with the Agent that asks for it.
type WaitingCall struct {
	Approval
	NamespaceID, AgentID, AgentName string
}

// Waiting lists the waiting calls of every Agent. Its caller decides who may know of each.
func (s *Service) Waiting() (calls []WaitingCall) {
	for _, found := range s.answering.Range {
		e := found.(*exchange)
		e.mu.Lock()
		for _, approval := range e.turn.Approvals {
			if approval.State == Waiting {
				calls = append(calls, WaitingCall{approval, e.namespaceID, e.agentID, e.agentName})
			}
		}
		e.mu.Unlock()
	}
	return calls
}

// Decide approves or refuses a waiting call. Whoever asked may always refuse.
// The runtime hears of the decision only once that is in the audit trail.
func (s *Service) Decide(ctx context.Context, actor access.Actor, namespaceID, agentID, approvalID string, decision Decision) error {
	e := s.holderOf(agentID, approvalID)
	if e != nil {
		e.deciding.Lock()
		defer e.deciding.Unlock()
	}
	return s.Agents.Change(ctx, actor, access.Operate, namespaceID, agentID, func(ctx context.Context, _ agent.Agent) error {
		outcome, isKnown := outcomes[decision]
		if !isKnown {
			return fault.Invalid("/decision", "Decision must be %s or %s", Approve, Refuse)
		}
		action := string(decision) + "-call"
		audit.Describe(ctx, action, "")
		approval, err := stillWaiting(e, approvalID)
		if err != nil {
			return err
		}
		who, err := s.identify(ctx, actor)
		if err != nil {
			return err
		}
		if !who.mayApprove(e, approval) && (decision != Refuse || !e.belongsTo(actor.ID)) {
			db.Afterwards(ctx, func(ctx context.Context) { s.recordRefusal(ctx, e, actor, action, approval.Call()+": not an approver") })
			return fault.New(fault.Forbidden, "Only %s can approve this call", approval.Deciders())
		}
		audit.Describe(ctx, action, approval.Call())
		db.AfterCommit(ctx, func() {
			e.settle(approvalID, outcome, actor.Name)
			s.Agents.Changes.Notify(agentID)
		})
		return nil
	})
}

// Deciders names those who may approve, in a sentence.
func (a Approval) Deciders() string { return cmp.Or(strings.Join(a.Approvers, " or "), a.AskedBy) }

func stillWaiting(e *exchange, approvalID string) (Approval, error) {
	if e != nil {
		if approval := e.approval(approvalID); approval.State == Waiting {
			return approval, nil
		}
	}
	return Approval{}, fault.New(fault.ResourceConflict, "This call is no longer waiting. It has been decided, or its time or its turn has ended")
}

// approvals yields those of an Agent's turns that are under way.
func (s *Service) approvals(agentID string) iter.Seq2[*exchange, Approval] {
	return func(yield func(*exchange, Approval) bool) {
		for _, found := range s.answering.Range {
			if e := found.(*exchange); e.agentID == agentID {
				for _, approval := range e.soFar().Approvals {
					if !yield(e, approval) {
						return
					}
				}
			}
		}
	}
}

// holderOf returns the exchange that has an approval, or nil.
func (s *Service) holderOf(agentID, approvalID string) *exchange {
	for e, approval := range s.approvals(agentID) {
		if approval.ID == approvalID {
			return e
		}
	}
	return nil
}

// decider has no email if it is a service principal.
type decider struct{ id, emailKey string }

func (s *Service) identify(ctx context.Context, actor access.Actor) (decider, error) {
	key, err := db.Get(ctx, s.DB, nil, db.Column[string], `SELECT email_key FROM people WHERE id = ?`, actor.ID)
	return decider{actor.ID, key}, err
}

func (d decider) mayApprove(e *exchange, approval Approval) bool {
	if len(approval.Approvers) == 0 {
		return e.belongsTo(d.id)
	}
	return d.emailKey != "" && slices.ContainsFunc(approval.Approvers, func(email string) bool { return naming.Key(email) == d.emailKey })
}
