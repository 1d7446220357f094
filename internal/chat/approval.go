package chat

import (
	"context"
	"slices"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/harness"
	"berth/internal/naming"
)

const (
	// approvalLimit is less than the silence for which a runtime is given up.
	approvalLimit = 10 * time.Minute
	// maxApprovals bounds how often one turn of an untrusted Agent can ask.
	maxApprovals = 100
)

// Approval is a tool call that needs a person's consent.
type Approval struct {
	ID       string `json:"id"`
	PluginID string `json:"pluginId,omitempty"`
	// Plugin is its name for people.
	Plugin  string        `json:"plugin,omitempty"`
	Tool    string        `json:"tool"`
	Summary string        `json:"summary,omitempty"`
	State   ApprovalState `json:"state"`
	// AskedBy is whose message led to the call.
	AskedBy string `json:"askedBy"`
	// Approvers are the only ones who may approve. With none, whoever asked
	// does, or in a [Room] anyone who sees it.
	Approvers []string  `json:"approvers,omitempty"`
	DecidedBy string    `json:"decidedBy,omitempty"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// ApprovalState says what has come of an [Approval].
type ApprovalState string

// The states of an approval. Only an Approved call is made.
const (
	Waiting  ApprovalState = "waiting"
	Approved ApprovalState = "approved"
	Refused  ApprovalState = "refused"
	// Lapsed is a call that was still waiting when its time or its turn ended.
	Lapsed ApprovalState = "lapsed"
)

// Call names the tool and its plugin.
func (a Approval) Call() string {
	if a.Plugin == "" {
		return a.Tool
	}
	return a.Tool + " of " + a.Plugin
}

// ask shows a call on its turn, and waits for what comes of it.
func (s *Service) ask(ctx context.Context, e *exchange, call harness.Request) bool {
	ctx, giveUp := context.WithTimeout(ctx, approvalLimit)
	defer giveUp()
	approval := e.describe(call)
	approval.ExpiresAt, _ = ctx.Deadline()
	if !e.open(approval, giveUp) {
		return false
	}
	s.Agents.Changes.Notify(e.agentID)
	<-ctx.Done()
	return s.lapse(context.WithoutCancel(ctx), e, approval.ID) == Approved
}

// lapse refuses a call unless it has been decided, and returns its state.
func (s *Service) lapse(ctx context.Context, e *exchange, id string) ApprovalState {
	e.deciding.Lock()
	defer e.deciding.Unlock()
	approval := e.approval(id)
	if approval.State != Waiting {
		return approval.State
	}
	s.recordRefusal(ctx, e, e.sender, "call-tool", approval.Call()+": nobody approved it")
	e.settle(id, Lapsed, "")
	s.Agents.Changes.Notify(e.agentID)
	return Lapsed
}

// lapseAll refuses what is still waiting as a turn ends, and whatever asks later.
func (s *Service) lapseAll(ctx context.Context, e *exchange) {
	e.mu.Lock()
	e.hasEnded = true
	e.mu.Unlock()
	for _, approval := range e.soFar().Approvals {
		s.lapse(ctx, e, approval.ID)
	}
}

func (s *Service) recordRefusal(ctx context.Context, e *exchange, actor access.Actor, action, detail string) {
	err := audit.Record(ctx, s.DB, audit.Event{
		ActorID: actor.ID, ActorName: actor.Name, Action: action, Outcome: audit.Refused, Detail: detail,
		NamespaceID: e.namespaceID, TargetKind: string(access.KindAgent), TargetID: e.agentID, TargetName: e.agentName,
	})
	if err != nil {
		s.Log.ErrorContext(ctx, "refusal not audited", "agent", e.agentID, "error", err)
	}
}

func (e *exchange) describe(call harness.Request) Approval {
	name := call.PluginID
	if server, ok := e.to.Servers[call.PluginID]; ok {
		name = server.Name
	}
	return Approval{
		ID:        naming.NewID("apr"),
		PluginID:  e.redactor.String(call.PluginID),
		Plugin:    e.redactor.String(name),
		Tool:      e.redactor.String(call.Tool),
		Summary:   e.maskCutShort(call.Summary),
		State:     Waiting,
		AskedBy:   e.sender.Name,
		Approvers: e.to.Plugins[call.PluginID].Approvers,
	}
}

// open adds an approval to the turn, if there is room. Settling it calls wake.
func (e *exchange) open(approval Approval, wake func()) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.hasEnded || len(e.turn.Approvals) == maxApprovals {
		return false
	}
	e.turn.Approvals, e.wake = append(e.turn.Approvals, approval), append(e.wake, wake)
	return true
}

func (e *exchange) approval(id string) Approval {
	e.mu.Lock()
	defer e.mu.Unlock()
	if i := e.indexOf(id); i >= 0 {
		return e.turn.Approvals[i]
	}
	return Approval{}
}

func (e *exchange) settle(id string, state ApprovalState, decidedBy string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	i := e.indexOf(id)
	e.turn.Approvals[i].State, e.turn.Approvals[i].DecidedBy = state, decidedBy
	e.wake[i]()
}

func (e *exchange) indexOf(approvalID string) int {
	return slices.IndexFunc(e.turn.Approvals, func(a Approval) bool { return a.ID == approvalID })
}
