// Package deletion removes Agents, and says "deleted" only after looking.
//
// A request marks the Agent and queues a job. The job's steps can each run
// twice, so a crash or a retry simply runs them again. The record of a deletion
// outlives its Agent.
package deletion

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/jobs"
)

const deleteJob jobs.Kind = "delete"

// TrashRetention is how long a deleted Agent's files stay in the trash.
const TrashRetention = 7 * 24 * time.Hour

// Deletion is the record of removing one Agent.
type Deletion struct {
	AgentID     string `json:"agentId"`
	NamespaceID string `json:"namespaceId"`
	Name        string `json:"name"`
	RequestedBy string `json:"requestedBy"`
	State       State  `json:"state"`
	// Step is the one under way, or the one that the deletion ended at.
	Step Step `json:"step,omitempty"`
	// Failure and Remaining say why it failed, and what is still there.
	Failure   string   `json:"failure,omitempty"`
	Remaining []string `json:"remaining,omitempty"`
}

// State is how far a deletion has come.
type State string

// The states of a deletion.
const (
	Queued  State = "queued"
	Running State = "running"
	Failed  State = "failed"
	Deleted State = "deleted"
)

// Service holds the operations that remove Agents.
type Service struct {
	DB             *db.DB
	Access         *access.Control
	Jobs           *jobs.Queue
	Log            *slog.Logger
	Agents         *agent.Service
	Configurations *configuration.Service
	Deployments    *deployment.Service
	Driver         compute.Driver
}

// Register readies the service for its jobs.
func (s *Service) Register() { s.Jobs.Handle(deleteJob, s.run) }

var errNotManaged = fault.New(fault.AgentNotManaged,
	"The directory in this Agent's place was not made by Berth, so it was left untouched. Move it away and delete again")

// Request marks an Agent as being deleted and queues the work. Asking again
// joins a deletion under way, or retries one that failed.
func (s *Service) Request(ctx context.Context, actor access.Actor, namespaceID, agentID string) (marked agent.Agent, err error) {
	if _, err := s.Agents.GetFor(ctx, actor, access.Delete, namespaceID, agentID); err != nil {
		return marked, err
	}
	// Any other trouble is for the job to meet, which can report what remains.
	if _, err := s.Driver.Inspect(ctx, agentID); errors.Is(err, compute.ErrNotManaged) {
		return marked, errNotManaged
	}
	err = s.Agents.Change(ctx, actor, access.Delete, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		if a.Runtime.Status != agent.Deleting {
			if err := s.begin(ctx, actor, a); err != nil {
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
func (s *Service) Status(ctx context.Context, actor access.Actor, namespaceID, agentID string) (Deletion, error) {
	d, err := s.find(ctx, agentID)
	if err != nil {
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

// EmptyTrash removes the files of Agents whose time in the trash is over.
func (s *Service) EmptyTrash(ctx context.Context) error {
	due, err := db.All(ctx, s.DB, db.Column[string], `SELECT agent_id FROM deletions WHERE purge_at < ?`, time.Now())
	if err != nil {
		return err
	}
	var failures []error
	for _, id := range due {
		failures = append(failures, s.purge(ctx, id))
	}
	return errors.Join(failures...)
}

func (s *Service) purge(ctx context.Context, agentID string) error {
	if err := s.Driver.Purge(ctx, agentID); err != nil {
		return err
	}
	return s.DB.Exec(ctx, `UPDATE deletions SET purge_at = NULL WHERE agent_id = ?`, agentID)
}

func (s *Service) begin(ctx context.Context, actor access.Actor, a agent.Agent) error {
	if err := s.DB.Exec(ctx, `UPDATE agents SET status = 'deleting' WHERE id = ?`, a.ID); err != nil {
		return err
	}
	if err := s.Deployments.Withdraw(ctx, a); err != nil {
		return err
	}
	if err := s.save(ctx, Deletion{AgentID: a.ID, NamespaceID: a.NamespaceID, Name: a.Name, RequestedBy: actor.ID, State: Queued}); err != nil {
		return err
	}
	s.Jobs.Interrupt(ctx, a.ID)
	return s.Jobs.Enqueue(ctx, deleteJob, a.ID)
}

func (s *Service) save(ctx context.Context, d Deletion) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		s.Agents.Notify(ctx, d.AgentID)
		return s.DB.Exec(ctx, `
			INSERT OR REPLACE INTO deletions (agent_id, namespace_id, name, requested_by, state, step, failure, remaining)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
			d.AgentID, d.NamespaceID, d.Name, d.RequestedBy, d.State, d.Step, d.Failure, db.JSON(d.Remaining))
	})
}

// find returns the zero Deletion if there is none.
func (s *Service) find(ctx context.Context, agentID string) (Deletion, error) {
	return db.Get(ctx, s.DB, nil, func(row db.Row) (d Deletion, err error) {
		err = row.Scan(&d.AgentID, &d.NamespaceID, &d.Name, &d.RequestedBy, &d.State, &d.Step, &d.Failure, db.JSON(&d.Remaining))
		return d, err
	}, `SELECT agent_id, namespace_id, name, requested_by, state, step, failure, remaining FROM deletions WHERE agent_id = ?`, agentID)
}
