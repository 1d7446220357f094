// Package mcpserver keeps the MCP servers that a Namespace has registered, and
// asks them for their tools.
//
// A server pairs a URL with the Secret that is sent there, so whoever makes that
// pair or has it sent must be able to operate the Secret. Berth connects as far
// as the person who chose the URL may reach.
package mcpserver

import (
	"time"
	"unicode/utf8"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/plugin"
	"berth/internal/secret"
)

// The fields of an [Input] that decide where a token goes.
const (
	URLPath    = "/url"
	SecretPath = "/secretRef"
)

// maxDescription is in code points, for a server and for each of its tools.
const maxDescription = 1000

// Server is a registered MCP server. Its ID is also its plugin's.
type Server struct {
	ID          string `json:"id"`
	NamespaceID string `json:"namespaceId"`
	Name        string `json:"name"`
	Description string `json:"description"`
	URL         string `json:"url"`
	// SecretID is empty, and SecretRef nil, for a server that needs no token.
	SecretID  string      `json:"-"`
	SecretRef *secret.Ref `json:"secretRef,omitempty"`
	CreatedAt time.Time   `json:"createdAt"`

	registrant access.Actor
}

// Entry is the server as a plugin, without its tools.
func (s Server) Entry() plugin.Entry {
	return plugin.Entry{ID: s.ID, Origin: plugin.Server, Name: s.Name, Description: s.Description}
}

// Input is a new server.
type Input struct {
	Name        string      `json:"name"`
	Description string      `json:"description,omitempty"`
	URL         string      `json:"url" doc:"The server's streamable HTTP endpoint."`
	SecretRef   *secret.Ref `json:"secretRef,omitempty" doc:"Sent to the server as a bearer token."`
}

// Patch changes the fields that are not nil.
type Patch struct {
	Name, Description, URL *string
	// SecretRef points to nil to go without a token.
	SecretRef **secret.Ref
}

func checkText(name, description string) error {
	var tooLong error
	if utf8.RuneCountInString(description) > maxDescription {
		tooLong = fault.Invalid("/description", "Description must be %d characters or fewer", maxDescription)
	}
	return fault.Join(naming.Check("Server name", name), tooLong)
}

func idOf(ref *secret.Ref) string {
	if ref == nil {
		return ""
	}
	return ref.ID
}
