// Package catalog lists the plugins that an Agent can have: those that ship with
// OpenClaw, a Namespace's MCP servers, and Codex's hosted catalogue.
//
// Every operation is for someone who may create Agents in the Namespace, or
// update the one that the query names.
package catalog

import (
	"context"
	"slices"

	"berth/internal/access"
	"berth/internal/chatgpt"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/mcpserver"
	"berth/internal/plugin"
	"berth/internal/secret"
)

const (
	harnessPath = "/harnessId"
	pluginPath  = "/pluginId"
)

// Service holds the operations, all of which only read.
type Service struct {
	Access   *access.Control
	Secrets  *secret.Service
	Servers  *mcpserver.Service
	OpenClaw harness.Harness
	ChatGPT  chatgpt.Client
}

// Query says whose plugins are wanted.
type Query struct {
	Harness harness.ID
	// AgentID is the Agent being edited, and empty for a new one.
	AgentID string
	// SecretID or else Token opens the hosted catalogue. Token is never stored.
	SecretID, Token string
	// Cursor is an earlier page's NextCursor.
	Cursor string
}

// Page is some plugins, without their tools. NextCursor is empty on the last.
type Page struct {
	Plugins    []plugin.Entry `json:"plugins"`
	NextCursor string         `json:"nextCursor,omitempty"`
}

// Local lists the plugins that are known without the network: the MCP servers
// that actor may read, then those that ship with OpenClaw, once it is installed.
func (s *Service) Local(ctx context.Context, actor access.Actor, namespaceID string, q Query) ([]plugin.Entry, error) {
	if err := s.admit(ctx, actor, namespaceID, q); err != nil {
		return nil, err
	}
	entries, err := s.servers(ctx, actor, namespaceID)
	if err != nil || q.Harness != harness.OpenClaw || !s.OpenClaw.Installed() {
		return entries, err
	}
	bundled, err := s.OpenClaw.Plugins()
	if err != nil {
		return nil, err
	}
	for _, entry := range bundled {
		entry.Tools = nil
		entries = append(entries, entry)
	}
	return entries, nil
}

// List is [Service.Local] followed, for Codex with a credential, by the pages of [Service.Discover].
func (s *Service) List(ctx context.Context, actor access.Actor, namespaceID string, q Query) (Page, error) {
	if q.Cursor != "" {
		return s.Discover(ctx, actor, namespaceID, q)
	}
	local, err := s.Local(ctx, actor, namespaceID, q)
	if err != nil || q.Harness != harness.Codex || q.SecretID+q.Token == "" {
		return Page{Plugins: local}, err
	}
	hosted, err := s.Discover(ctx, actor, namespaceID, q)
	return Page{Plugins: append(local, hosted.Plugins...), NextCursor: hosted.NextCursor}, err
}

// Details describes one plugin from any catalogue, with its tools.
func (s *Service) Details(ctx context.Context, actor access.Actor, namespaceID string, q Query, pluginID string) (plugin.Entry, error) {
	if err := s.admit(ctx, actor, namespaceID, q); err != nil {
		return plugin.Entry{}, err
	}
	switch origin := plugin.OriginOf(pluginID); {
	case !plugin.IsID(pluginID):
		return plugin.Entry{}, fault.Invalid(pluginPath, "Choose a plugin from the list")
	case origin == plugin.Server:
		return s.server(ctx, actor, namespaceID, pluginID)
	case origin == plugin.Bundled && q.Harness == harness.OpenClaw:
		return s.bundled(pluginID)
	case origin == plugin.Hosted && q.Harness == harness.Codex:
		return s.hosted(ctx, actor, namespaceID, q, pluginID)
	}
	return plugin.Entry{}, missing(q.Harness)
}

func missing(id harness.ID) error {
	return fault.At(fault.NotFound, pluginPath, "%s has no such plugin. Choose one from the list", id.Label())
}

// admit authorizes an operation, and checks the Harness that it is about.
func (s *Service) admit(ctx context.Context, actor access.Actor, namespaceID string, q Query) error {
	action := access.Create
	if q.AgentID != "" {
		action = access.Update
	}
	if err := s.Access.Require(ctx, actor, action, access.Agent(namespaceID, q.AgentID)); err != nil {
		return err
	}
	if q.Harness != harness.OpenClaw && q.Harness != harness.Codex {
		return fault.Invalid(harnessPath, "Harness must be “%s” or “%s”", harness.OpenClaw, harness.Codex)
	}
	return nil
}

func (s *Service) servers(ctx context.Context, actor access.Actor, namespaceID string) ([]plugin.Entry, error) {
	entries := []plugin.Entry{}
	for place := (db.Range{Limit: db.MaxLimit}); ; {
		page, err := s.Servers.List(ctx, actor, namespaceID, "", place)
		if err != nil {
			return nil, err
		}
		for _, server := range page.Items {
			entries = append(entries, server.Entry())
		}
		if place.Cursor = page.Next; page.Next == "" {
			return entries, nil
		}
	}
}

func (s *Service) server(ctx context.Context, actor access.Actor, namespaceID, id string) (plugin.Entry, error) {
	server, err := s.Servers.Get(ctx, actor, namespaceID, id)
	if err != nil {
		return plugin.Entry{}, err
	}
	entry := server.Entry()
	entry.Tools, err = s.Servers.Tools(ctx, actor, namespaceID, id)
	// The server's own URL and Secret are no fields of a query.
	return entry, fault.Move(err, func(string) string { return pluginPath })
}

func (s *Service) bundled(id string) (plugin.Entry, error) {
	all, err := s.OpenClaw.Plugins()
	if err != nil {
		return plugin.Entry{}, err
	}
	if i := slices.IndexFunc(all, func(entry plugin.Entry) bool { return entry.ID == id }); i >= 0 {
		return all[i], nil
	}
	return plugin.Entry{}, missing(harness.OpenClaw)
}
