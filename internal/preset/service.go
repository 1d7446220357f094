package preset

import (
	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/db"
)

// Service holds the operations on Presets.
type Service struct {
	DB             *db.DB
	Access         *access.Control
	Agents         *agent.Service
	Configurations *configuration.Service
}
