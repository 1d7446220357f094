// Package catalog lists the plugins that an Agent can have.
package catalog

import (
	"berth/internal/access"
	"berth/internal/chatgpt"
	"berth/internal/harness"
	"berth/internal/mcpserver"
	"berth/internal/secret"
)

// Service holds the operations, all of which only read.
type Service struct {
	Access   *access.Control
	Secrets  *secret.Service
	Servers  *mcpserver.Service
	OpenClaw harness.Harness
	ChatGPT  chatgpt.Client
}
