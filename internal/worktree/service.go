// Package worktree gives an Agent separate checkouts to work in, each on a branch of its own.
package worktree

import (
	"context"
	"log/slog"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/chat"
	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/jobs"
	"berth/internal/repository"
)

// Service holds the operations on worktrees.
type Service struct {
	DB           *db.DB
	Access       *access.Control
	Jobs         *jobs.Queue
	Log          *slog.Logger
	Driver       compute.Driver
	Agents       *agent.Service
	Repositories *repository.Service
	Deployments  *deployment.Service
	Chats        *chat.Service
}

// Recover readies the service for its jobs, and picks up where the last server stopped.
func (s *Service) Recover(context.Context) error { return nil }

// Close ends the scripts that are running.
func (s *Service) Close() {}
