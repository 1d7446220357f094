package deployment

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/plugin"
	"berth/internal/repository"
)

// Snapshot is everything that decides how an Agent runs, apart from the values
// of its Secrets.
type Snapshot struct {
	Values         json.RawMessage              `json:"values"`
	SecretBindings configuration.SecretBindings `json:"secretBindings"`
	HarnessAuth    *agent.HarnessAuth           `json:"harnessAuth"`
	ExecutionMode  compute.Mode                 `json:"executionMode"`
	NativeAdmin    bool                         `json:"nativeAdmin"`
	Plugins        plugin.Selections            `json:"plugins,omitempty"`
	// Servers holds each MCP server among the Plugins, by ID, as it was registered then.
	Servers      map[string]Server    `json:"mcpServers,omitempty"`
	Repositories []repository.Binding `json:"repositories,omitempty"`
	// AgentManager is whether the runtime is offered that tool. What a call may do is not frozen.
	AgentManager bool `json:"agentManager,omitempty"`
}

// Server is a frozen MCP server. One that is not enabled has only its name.
type Server struct {
	Name     string `json:"name"`
	URL      string `json:"url,omitempty"`
	SecretID string `json:"secretId,omitempty"`
}

// SnapshotOf returns what a deploy would freeze, for an operation that has read the Agent.
func (s *Service) SnapshotOf(ctx context.Context, a agent.Agent) (Snapshot, error) {
	config, err := s.Configurations.Find(ctx, a.NamespaceID, a.ConfigurationID)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := Snapshot{config.Values, config.SecretBindings, a.HarnessAuth, a.ExecutionMode, a.NativeAdmin, a.Plugins, map[string]Server{}, nil, a.WantsManager()}
	for _, id := range a.Plugins.IDs(plugin.Server) {
		server, err := s.Agents.Servers.Find(ctx, a.NamespaceID, id)
		if err != nil {
			return snapshot, err
		}
		if snapshot.Servers[id] = (Server{Name: server.Name}); a.Plugins[id].Enabled {
			snapshot.Servers[id] = Server{server.Name, server.URL, server.SecretID}
		}
	}
	snapshot.Repositories, err = s.Agents.Repositories.Saved(ctx, a.ID)
	return snapshot, err
}

// Undeployed reports whether an Agent was edited since its active version.
func (s *Service) Undeployed(ctx context.Context, a agent.Agent) (bool, error) {
	if a.ActiveRevisionID == "" || a.PendingRevisionID != "" {
		return false, nil
	}
	active, err := s.Find(ctx, a.ID, a.ActiveRevisionID)
	if err != nil {
		return false, err
	}
	current, err := s.SnapshotOf(ctx, a)
	return !active.same(current), err
}

// SecretIDs lists the Secrets whose values the runtime is given.
func (s Snapshot) SecretIDs() []string {
	ids := slices.Collect(maps.Values(s.SecretBindings.SecretIDs()))
	ids = append(ids, s.HarnessAuth.SecretID())
	for _, server := range s.Servers {
		ids = append(ids, server.SecretID)
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" })
}

// Text lays the settings out one to a line, for people to read and compare.
func (s Snapshot) Text() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(s) // Values were JSON when they were admitted.
	return text.String()
}

func (s Snapshot) same(other Snapshot) bool { return s.Text() == other.Text() }
