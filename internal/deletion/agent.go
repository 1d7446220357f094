package deletion

import (
	"context"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// Deletion is the record of removing one Agent.
type Deletion struct {
	AgentID     string `json:"agentId"`
	NamespaceID string `json:"namespaceId"`
	Name        string `json:"name"`
	RequestedBy string `json:"requestedBy"`
	RecordOnly  bool   `json:"recordOnly,omitempty"`
	Progress
	// Restorable means that the Agent is in the trash, and whole.
	Restorable bool `json:"restorable"`
}

// Consent is what the person who deletes an Agent has agreed to, beyond the usual.
type Consent struct {
	// Force accepts losing uncommitted and unpushed work.
	Force bool
	// Name does the same, once it has been typed and is the Agent's.
	Name string
	// RecordOnly leaves whatever is foreign in the Agent's place, and removes the rest.
	RecordOnly bool
}

// NotManaged says what Berth does about something foreign, and what a person can.
func NotManaged(foreign string) string {
	return "The " + foreign + " is in this Agent's place, and lacks Berth's ownership record for it, so Berth leaves it untouched. " +
		"Remove only Berth's record of the Agent, or move it away and delete again"
}

func errNotManaged(foreign string) error {
	return &fault.Error{Code: fault.AgentNotManaged, Message: NotManaged(foreign), Details: []fault.Detail{
		{Path: "/recordOnly", Code: fault.AgentNotManaged, Message: "Set recordOnly to remove only Berth's record of the Agent"},
	}}
}

var errManaged = fault.At(fault.ResourceConflict, "/recordOnly", "Nothing foreign is in this Agent's place. Delete it in the usual way")

// Request marks an Agent as being deleted and queues the work, unless that would
// lose any. Asking again joins a deletion under way, or retries one that failed.
func (s *Service) Request(ctx context.Context, actor access.Actor, namespaceID, agentID string) (agent.Agent, error) {
	return s.Confirm(ctx, actor, namespaceID, agentID, Consent{})
}

// Confirm is [Service.Request] with consent to more.
func (s *Service) Confirm(ctx context.Context, actor access.Actor, namespaceID, agentID string, consent Consent) (marked agent.Agent, err error) {
	defer worded(&err)
	seen, err := s.target(ctx, actor, namespaceID, agentID)
	if err != nil || seen.Runtime.Status == agent.Deleting {
		return seen, err
	}
	objection := s.objection(ctx, seen, consent)
	err = s.Agents.Change(ctx, actor, access.Delete, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		// Another request may have begun meanwhile, and then this one joins it.
		if a.Runtime.Status != agent.Deleting {
			if objection != nil {
				return objection
			}
			if err := s.begin(ctx, actor, a, consent); err != nil {
				return err
			}
		}
		marked, err = s.Agents.Load(ctx, agentID)
		return err
	})
	return marked, err
}

// Status returns the record of a deletion to whoever asked for it, or may read
// the Agent.
func (s *Service) Status(ctx context.Context, actor access.Actor, namespaceID, agentID string) (d Deletion, err error) {
	defer worded(&err)
	if d, err = s.find(ctx, agentID); err != nil {
		return Deletion{}, err
	}
	found := d.AgentID != "" && d.NamespaceID == namespaceID
	// The Owner's binding goes with the Agent.
	if !found || d.RequestedBy != actor.ID {
		if err := s.Access.Require(ctx, actor, access.Read, access.Agent(namespaceID, agentID)); err != nil {
			return Deletion{}, err
		}
	}
	if !found {
		return Deletion{}, fault.New(fault.NotFound, "There is no deletion of such an Agent")
	}
	return d, nil
}

// target returns the Agent that actor asks to delete. What is asked for may
// instead be the name of one that is run by hand.
func (s *Service) target(ctx context.Context, actor access.Actor, namespaceID, agentID string) (agent.Agent, error) {
	a, missing := s.Agents.GetFor(ctx, actor, access.Delete, namespaceID, agentID)
	if !fault.Is(missing, fault.NotFound) {
		return a, missing
	}
	isOnlyName, err := db.Get(ctx, s.DB, nil, db.Column[bool], `
		SELECT NOT EXISTS (SELECT 1 FROM agents WHERE namespace_id = ?1 AND name_key = ?2) FROM namespaces WHERE id = ?1`,
		namespaceID, naming.Key(agentID))
	if isOnlyName {
		err = s.Legacy.Refuse(ctx, actor, agentID)
	}
	if err != nil {
		return a, err
	}
	return a, missing
}

// objection looks at the machine for a reason not to begin.
func (s *Service) objection(ctx context.Context, a agent.Agent, consent Consent) error {
	switch foreign := s.foreign(ctx, a.ID); {
	case foreign != "" && consent.RecordOnly:
		return nil
	case foreign != "":
		return errNotManaged(foreign)
	case consent.RecordOnly:
		return errManaged
	case consent.Force, a.Lifecycle == agent.BeingDeleted:
		return nil
	case consent.Name == "":
		return s.agentRisk(ctx, a).refusal()
	case naming.Key(consent.Name) != naming.Key(a.Name):
		return fault.Invalid("/name", "That is not this Agent's name. Type “%s” to delete it", a.Name)
	}
	return nil
}

// foreign names what is in the Agent's place and not Berth's. It leaves any other
// trouble for the job to meet, which can report what remains.
func (s *Service) foreign(ctx context.Context, agentID string) string {
	_, err := s.Driver.Inspect(ctx, agentID)
	return compute.Foreign(err)
}

func (s *Service) begin(ctx context.Context, actor access.Actor, a agent.Agent, consent Consent) error {
	if consent.RecordOnly {
		audit.Describe(ctx, "delete", "Only Berth's record")
	} else if consent.Force || consent.Name != "" {
		audit.Describe(ctx, "delete", "Whatever work it has")
	}
	if err := s.DB.Exec(ctx, `UPDATE agents SET status = 'deleting' WHERE id = ?`, a.ID); err != nil {
		return err
	}
	if err := s.Deployments.Withdraw(ctx, a); err != nil {
		return err
	}
	if err := s.overtakeWorktrees(ctx, a.ID); err != nil {
		return err
	}
	err := s.DB.Exec(ctx, `
		INSERT OR REPLACE INTO deletions (agent_id, namespace_id, name, requested_by, record_only, state, step) VALUES (?, ?, ?, ?, ?, ?, '')`,
		a.ID, a.NamespaceID, a.Name, actor.ID, consent.RecordOnly, Queued)
	if err != nil {
		return err
	}
	s.Jobs.Interrupt(ctx, a.ID)
	return s.Jobs.Enqueue(ctx, deleteJob, a.ID)
}

// find returns the zero Deletion if there is none.
func (s *Service) find(ctx context.Context, agentID string) (Deletion, error) {
	return db.Get(ctx, s.DB, nil, func(row db.Row) (d Deletion, err error) {
		err = row.Scan(&d.AgentID, &d.NamespaceID, &d.Name, &d.RequestedBy, &d.RecordOnly, &d.State, &d.Step, &d.Failure, db.JSON(&d.Remaining), &d.Restorable)
		return d, err
	}, `SELECT agent_id, namespace_id, name, requested_by, record_only, state, step, failure, remaining,
	           EXISTS (SELECT 1 FROM trash WHERE agent_id = ?1 AND state = 'kept')
	    FROM deletions WHERE agent_id = ?1`, agentID)
}
