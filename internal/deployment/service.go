// Package deployment runs Agents.
//
// Deploy and Stop only record what should be, and enqueue a job in the same
// transaction. That one job, reconcile, compares the record with what the
// Compute Driver sees and closes the difference. It starts from the top each
// time, and each of its steps can run twice, so recovering from a crash is the
// same code as the first attempt.
package deployment

import (
	"context"
	"log/slog"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/db"
	"berth/internal/gateway"
	"berth/internal/jobs"
	"berth/internal/outage"
	"berth/internal/provider"
	"berth/internal/seal"
	"berth/internal/secret"
)

const reconcileJob jobs.Kind = "reconcile"

// Service holds the operations that run Agents.
type Service struct {
	DB             *db.DB
	Access         *access.Control
	Sealer         *seal.Sealer
	Jobs           *jobs.Queue
	Log            *slog.Logger
	Agents         *agent.Service
	Configurations *configuration.Service
	Secrets        *secret.Service
	Connections    *connection.Service
	Providers      *provider.Client
	Gateway        *gateway.Gateway
	Driver         compute.Driver
	Runtimes
	// ReadyTimeout is how long a runtime has to pass its first health check.
	ReadyTimeout time.Duration
	// RunningLimit is for each Namespace that has no limit of its own.
	RunningLimit int

	starting chan struct{}
}

// Register readies the service for its jobs, of which maxStarting may be
// starting a runtime at once.
func (s *Service) Register(maxStarting int) {
	s.starting = make(chan struct{}, maxStarting)
	s.Jobs.Handle(reconcileJob, outage.Outlasting(s.Driver, s.Log, s.reconcile))
	s.Jobs.Every(time.Minute, "revive", s.Revive)
}

// nudge makes sure that a job will see what ctx's transaction has changed.
func (s *Service) nudge(ctx context.Context, agentID string) error {
	s.Jobs.Interrupt(ctx, agentID)
	return s.Jobs.Enqueue(ctx, reconcileJob, agentID)
}
