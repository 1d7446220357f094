// Package deletion removes Agents and worktrees, and says "deleted" only after looking.
//
// A request marks its subject and queues a job. The job's steps can each run
// twice, so a crash or a retry simply runs them again. The record of a deletion
// outlives its subject. A deleted Agent waits in the trash, files and rows, until
// it is restored or purged.
package deletion

import (
	"log/slog"
	"sync"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/jobs"
	"berth/internal/keyed"
	"berth/internal/legacy"
	"berth/internal/worktree"
)

// TrashRetention is how long a deleted Agent stays in the trash, unless Berth is told otherwise.
const TrashRetention = 7 * 24 * time.Hour

const (
	deleteJob         jobs.Kind = "delete"
	deleteWorktreeJob jobs.Kind = "delete-worktree"
	settleJob         jobs.Kind = "settle-restore"
	purgeJob          jobs.Kind = "purge"
)

// Service holds the operations that remove Agents and worktrees, and those on the trash.
type Service struct {
	DB             *db.DB
	Access         *access.Control
	Jobs           *jobs.Queue
	Log            *slog.Logger
	Agents         *agent.Service
	Configurations *configuration.Service
	Deployments    *deployment.Service
	Worktrees      *worktree.Service
	Legacy         *legacy.Service
	Driver         compute.Driver
	// Retention is how long a deleted Agent stays in the trash.
	Retention time.Duration
	// LookTimeout bounds the look for work that a deletion would lose.
	LookTimeout time.Duration

	// moving is held, by Agent ID, while files leave the trash either way.
	moving keyed.Mutex
	// stalled holds the error of each deletion that waits for an outage to end, by its subject's ID.
	stalled sync.Map
}

// Register readies the service for its jobs.
func (s *Service) Register() {
	s.Jobs.Handle(deleteJob, s.outlastingOutages(s.removeAgent))
	s.Jobs.Handle(deleteWorktreeJob, s.outlastingOutages(s.removeWorktree))
	s.Jobs.Handle(settleJob, s.outlastingOutages(s.settleRestore))
	s.Jobs.Handle(purgeJob, s.outlastingOutages(s.purgeAll))
}
