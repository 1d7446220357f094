package provisioning

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/naming"
)

// Load is for callers that know the job to be their actor's own. It returns the
// zero Job if there is none.
func (s *Service) Load(ctx context.Context, id string) (Job, error) {
	return db.Get(ctx, s.DB, nil, func(row db.Row) (j Job, err error) {
		err = row.Scan(&j.ID, &j.namespaceID, &j.requestedBy, &j.Status, &j.AgentID, &j.RevisionID, db.JSON(&j.Progress))
		return j, err
	}, `SELECT id, namespace_id, requested_by, status, agent_id, revision_id, progress FROM provisionings WHERE id = ?`, id)
}

// earlier returns the job that the request's ID already has, if any.
func (s *Service) earlier(ctx context.Context, actor access.Actor, namespaceID string, r Request) (Job, error) {
	digest, err := s.digestOf(r)
	if err != nil {
		return Job{}, err
	}
	var isSame bool
	id, err := db.Get(ctx, s.DB, nil, func(row db.Row) (id string, err error) {
		err = row.Scan(&id, &isSame)
		return id, err
	}, `SELECT id, request_digest = ? FROM provisionings WHERE namespace_id = ? AND requested_by = ? AND request_id = ?`,
		digest, namespaceID, actor.ID, r.RequestID)
	switch {
	case err != nil || id == "":
		return Job{}, err
	case !isSame:
		return Job{}, fault.At(fault.ResourceConflict, "/requestId", "This requestId was used for a different request. Use a new one")
	}
	return s.Load(ctx, id)
}

func (s *Service) insert(ctx context.Context, actor access.Actor, namespaceID string, r Request) (Job, error) {
	digest, err := s.digestOf(r)
	if err != nil {
		return Job{}, err
	}
	job := Job{ID: naming.NewID("work"), Status: deployment.Queued, Progress: deployment.Progress{Warnings: []fault.Detail{}}}
	return job, s.DB.Exec(ctx, `
		INSERT INTO provisionings (id, namespace_id, requested_by, request_id, request_digest, created_at, status, progress, request, name, name_key)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		job.ID, namespaceID, actor.ID, r.RequestID, digest, time.Now(), job.Status, db.JSON(job.Progress), db.JSON(r), r.Name, naming.Key(r.Name))
}

func (s *Service) requestOf(ctx context.Context, job Job) (Request, error) {
	return db.Get(ctx, s.DB, nil, func(row db.Row) (r Request, err error) {
		err = row.Scan(db.JSON(&r))
		return r, err
	}, `SELECT request FROM provisionings WHERE id = ?`, job.ID)
}

// save records a job that has left the queue, and so needs its request no more.
// Watchers of the job's ID are told.
func (s *Service) save(ctx context.Context, job Job) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		s.Agents.Notify(ctx, job.ID)
		err := s.DB.Exec(ctx, `UPDATE provisionings SET status = ?, agent_id = ?, revision_id = ?, progress = ?, request = NULL WHERE id = ?`,
			job.Status, job.AgentID, job.RevisionID, db.JSON(job.Progress), job.ID)
		if err != nil || !job.Finished() {
			return err
		}
		return s.onEnd(ctx, job)
	})
}
