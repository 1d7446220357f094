package api

import (
	"berth/internal/configuration"
	"berth/internal/creation"
	"berth/internal/credential"
	"berth/internal/db"
	"berth/internal/mcpserver"
	"berth/internal/provisioning"
	"berth/internal/repository"
)

// The types in this file are embedded in the inputs of many routes. huma reads
// only exported ones.

const (
	namespacePath = "/namespaces/{namespaceId}"
	agentsPath    = namespacePath + "/agents"
	agentPath     = agentsPath + "/{agentId}"
)

// NamespaceParam is the input of a route beneath a Namespace.
type NamespaceParam struct {
	NamespaceID string `path:"namespaceId"`
}

// AgentParam is the input of a route beneath an Agent.
type AgentParam struct {
	NamespaceParam
	AgentID string `path:"agentId"`
}

// PageParams choose a page of a list.
type PageParams struct {
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"500"`
	Cursor string `query:"cursor" doc:"The meta.nextCursor of the page before."`
}

func (p PageParams) page() db.Range { return db.Range{Limit: p.Limit, Cursor: p.Cursor} }

// IdempotencyParam makes a create safe to send again.
type IdempotencyParam struct {
	Key string `header:"Idempotency-Key" doc:"For a day, the same request with this key returns its first result."`
}

func (p IdempotencyParam) idempotencyKey() string { return p.Key }

// namespaceListRequest asks for a page of something in a Namespace.
type namespaceListRequest struct {
	NamespaceParam
	PageParams
}

// searchRequest asks for a page of the named things in a Namespace.
type searchRequest struct {
	NamespaceParam
	PageParams
	Search string `query:"q" doc:"Part of a name, or a whole ID."`
}

// createRequest makes something in a Namespace.
type createRequest[Input any] struct {
	NamespaceParam
	IdempotencyParam
	Body Input
}

// typedAddress is the address that creating the thing checks, if there is one.
func (r createRequest[Input]) typedAddress() string {
	switch body := any(r.Body).(type) {
	case credential.Input:
		return body.Config.BaseURL
	case creation.Parts:
		return body.Address()
	case mcpserver.Input:
		return body.URL
	case repository.Input:
		return body.URL
	case provisioning.Request:
		target, _ := configuration.Model(body.Configuration.Values) // Preflight reports a bad one.
		return target.BaseURL
	default:
		return ""
	}
}

// rootCreateRequest makes something outside any Namespace.
type rootCreateRequest[Input any] struct {
	IdempotencyParam
	Body Input
}

// namespaceRequest sends a body to a Namespace or to one of its collections.
type namespaceRequest[Input any] struct {
	NamespaceParam
	Body Input
}

// agentRequest sends a body to an Agent.
type agentRequest[Input any] struct {
	AgentParam
	Body Input
}
