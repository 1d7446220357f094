// Package fleet is about many Agents at once: the limits that they share, and
// batches, which do one thing to each of a list of them.
//
// A batch has no powers of its own. Its job calls the operation for one Agent, as
// the requester, and records the outcome in the same transaction. So each Agent is
// authorized and audited by itself, and a restart neither repeats nor skips one.
package fleet

import (
	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/iam"
	"berth/internal/jobs"
	"berth/internal/worktree"
)

const batchJob jobs.Kind = "batch"

// Service holds the operations on a Namespace's fleet.
type Service struct {
	DB          *db.DB
	Access      *access.Control
	Jobs        *jobs.Queue
	IAM         *iam.Service
	Agents      *agent.Service
	Deployments *deployment.Service
	Worktrees   *worktree.Service
}

// Register readies the service for its jobs.
func (s *Service) Register() { s.Jobs.HandleWaiting(batchJob, s.run) }
