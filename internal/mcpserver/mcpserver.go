// Package mcpserver keeps the MCP servers that a Namespace has registered.
package mcpserver

import (
	"berth/internal/access"
	"berth/internal/connection"
	"berth/internal/db"
	"berth/internal/secret"
)

// Service holds the operations on MCP servers.
type Service struct {
	DB          *db.DB
	Access      *access.Control
	Secrets     *secret.Service
	Connections *connection.Service
}
