// Package capability tells a client what it can ask for: what this Installation
// supports today, and what the caller is permitted to do with it.
package capability

import (
	"context"
	"sync"

	"berth/internal/access"
	"berth/internal/compute"
	"berth/internal/credential"
	"berth/internal/harness"
	"berth/internal/plugin"
	"berth/internal/provider"
	"berth/internal/secret"
	"berth/internal/workspace"
)

// Service holds the operations, all of which only read.
type Service struct {
	InstallationID, InstallationName string

	Access             *access.Control
	Secrets            *secret.Service
	Driver             compute.Driver
	Harness            harness.Harness
	HasBrowserChat     bool
	RequiresRepository bool
	PluginPolicies     harness.PluginPolicies
}

// Installation is this Berth as a whole.
type Installation struct {
	ID           string       `json:"id"`
	Name         string       `json:"name"`
	Capabilities Capabilities `json:"capabilities"`
}

// Capabilities are the choices that a new Agent has.
type Capabilities struct {
	ExecutionModes []compute.Mode `json:"executionModes"`
	Providers      []Provider     `json:"providers"`
	// RuntimeInstalled is false while the runtime is being fetched. Until then
	// a Configuration meets the runtime's schema only when it is deployed.
	RuntimeInstalled bool `json:"runtimeInstalled"`
	// AgentProvisioning is given only with the Installation.
	AgentProvisioning *Provisioning `json:"agentProvisioning,omitempty"`
	// NativeAdmin means that Agents can have browser chat.
	NativeAdmin bool `json:"nativeAdmin,omitempty"`
	// RepositoryAccessRequired means that a new Agent must have a repository.
	RepositoryAccessRequired bool              `json:"repositoryAccessRequired,omitempty"`
	CredentialSources        CredentialSources `json:"credentialSources"`
	PluginCatalogs           []PluginCatalog   `json:"pluginCatalogs"`
}

// PluginCatalog says which catalogues a Harness can use, and what it enforces for each.
type PluginCatalog struct {
	HarnessID      harness.ID      `json:"harnessId"`
	PluginPolicies plugin.Policies `json:"pluginPolicies"`
	// GatewayPluginPolicies apply instead where Codex has an OpenClaw gateway in front.
	GatewayPluginPolicies plugin.Policies `json:"gatewayPluginPolicies,omitempty"`
	// PluginDiscovery means that a personal access token opens a hosted catalogue.
	PluginDiscovery bool `json:"pluginDiscovery,omitempty"`
}

// Policies returns those for an Agent with or without a gateway in front of Codex.
func (c PluginCatalog) Policies(hasGateway bool) plugin.Policies {
	if hasGateway {
		return c.GatewayPluginPolicies
	}
	return c.PluginPolicies
}

// Provisioning lists the modes in which one job can create and deploy an Agent.
type Provisioning struct {
	ExecutionModes []compute.Mode `json:"executionModes"`
}

// CredentialSources lists the types of Credential Source.
type CredentialSources struct {
	Types []credential.Type `json:"types"`
}

// Provider is a model provider with the models that it is known to serve.
type Provider struct {
	ID       provider.Kind `json:"id"`
	Name     string        `json:"name"`
	NeedsKey bool          `json:"needsKey"`
	Models   []Model       `json:"models"`
}

// Model is one model of a Provider.
type Model struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// WorkspaceDefaults are the files that an Agent gets unless it is given others.
type WorkspaceDefaults struct {
	ID    string          `json:"id"`
	Files workspace.Files `json:"files"`
}

// Installation describes the Installation to someone who may read it.
func (s *Service) Installation(ctx context.Context, actor access.Actor) (Installation, error) {
	if err := s.Access.Require(ctx, actor, access.Read, access.Installation()); err != nil {
		return Installation{}, err
	}
	capabilities := s.current()
	capabilities.AgentProvisioning = &Provisioning{ExecutionModes: s.Driver.Capabilities().Provisions}
	return Installation{ID: s.InstallationID, Name: s.InstallationName, Capabilities: capabilities}, nil
}

// ForAgents returns the Capabilities to someone who may create Agents.
func (s *Service) ForAgents(ctx context.Context, actor access.Actor, namespaceID string) (Capabilities, error) {
	if err := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
		return Capabilities{}, err
	}
	return s.current(), nil
}

// ForEditing returns the Capabilities to someone who may update an Agent.
func (s *Service) ForEditing(ctx context.Context, actor access.Actor, namespaceID, agentID string) (Capabilities, error) {
	if err := s.Access.Require(ctx, actor, access.Update, access.Agent(namespaceID, agentID)); err != nil {
		return Capabilities{}, err
	}
	return s.current(), nil
}

// WorkspaceDefaults returns the default files to someone who may create Agents.
func (s *Service) WorkspaceDefaults(ctx context.Context, actor access.Actor, namespaceID string) (WorkspaceDefaults, error) {
	if err := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
		return WorkspaceDefaults{}, err
	}
	return WorkspaceDefaults{ID: workspace.DefaultsID(), Files: workspace.Defaults()}, nil
}

func (s *Service) current() Capabilities {
	return Capabilities{
		ExecutionModes:           s.Driver.Capabilities().Modes,
		Providers:                providers(),
		RuntimeInstalled:         s.Harness.Installed(),
		CredentialSources:        CredentialSources{Types: credential.Types()},
		NativeAdmin:              s.HasBrowserChat,
		RepositoryAccessRequired: s.RequiresRepository,
		PluginCatalogs: []PluginCatalog{
			{HarnessID: harness.OpenClaw, PluginPolicies: s.PluginPolicies.OpenClaw},
			{harness.Codex, s.PluginPolicies.Codex, s.PluginPolicies.FrontedCodex, true},
		},
	}
}

var providers = sync.OnceValue(func() (all []Provider) {
	for _, kind := range provider.Kinds() {
		offered := Provider{ID: kind, Name: kind.Label(), NeedsKey: kind.NeedsKey(), Models: []Model{}}
		for _, model := range kind.Models() {
			offered.Models = append(offered.Models, Model(model))
		}
		all = append(all, offered)
	}
	return all
})
