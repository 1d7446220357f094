// Package agent keeps the record of each Agent: what it is called, which
// Configuration and key it has, and what it may use.
//
// Saving an Agent starts nothing. The deployment package runs it and the
// deletion package removes it.
package agent

import (
	"time"

	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/manager/policy"
	"berth/internal/plugin"
	"berth/internal/repository"
	"berth/internal/workspace"
)

const nameLabel = "Agent name"

// Agent is a saved Agent, with what is observed of it now.
type Agent struct {
	ID                 string       `json:"id"`
	NamespaceID        string       `json:"namespaceId"`
	Name               string       `json:"name"`
	ServicePrincipalID string       `json:"servicePrincipalId"`
	ConfigurationID    string       `json:"configurationId"`
	Model              string       `json:"model"`
	HarnessAuth        *HarnessAuth `json:"harnessAuth"`
	// Harness comes from the Configuration, and decides ExecutionMode.
	Harness          harness.ID        `json:"harness"`
	ExecutionMode    compute.Mode      `json:"executionMode"`
	Plugins          plugin.Selections `json:"plugins"`
	RepositoryAccess repository.Access `json:"repositoryAccess"`
	// ManagerPermissions decide each call of the agent_manager tool.
	ManagerPermissions policy.Rules `json:"managerPermissions"`
	// NativeAdmin asks for browser chat.
	NativeAdmin  bool         `json:"nativeAdmin"`
	DesiredState DesiredState `json:"desiredRuntimeState"`
	// ActiveRevisionID is the last version that deployed, and
	// PendingRevisionID the one being deployed.
	ActiveRevisionID  string    `json:"activeRevisionId,omitempty"`
	PendingRevisionID string    `json:"pendingRevisionId,omitempty"`
	Lifecycle         Lifecycle `json:"status"`
	Runtime           Runtime   `json:"runtime"`
	CreatedAt         time.Time `json:"createdAt"`

	stored record
}

// DesiredState is whether an Agent should be running.
type DesiredState string

// The states that people can ask for.
const (
	ShouldRun  DesiredState = "running"
	ShouldStop DesiredState = "stopped"
)

// Lifecycle is whether an Agent is on its way out.
type Lifecycle string

// An Agent that is being deleted never becomes active again.
const (
	Active       Lifecycle = "active"
	BeingDeleted Lifecycle = "deleting"
)

// Options are the optional parts of a new Agent.
type Options struct {
	HarnessAuth *HarnessAuth `json:"harnessAuth,omitempty"`
	// ExecutionMode, if given, must be that of the Configuration's Harness.
	ExecutionMode    compute.Mode       `json:"executionMode,omitempty"`
	Plugins          plugin.Selections  `json:"plugins,omitempty"`
	RepositoryAccess *repository.Access `json:"repositoryAccess,omitempty"`
	NativeAdmin      bool               `json:"nativeAdmin,omitempty"`
	// ManagerPermissions are [policy.Default] if left out.
	ManagerPermissions policy.Rules `json:"managerPermissions,omitzero" required:"false"`
	// Files that are left out get their default text.
	InitialFiles workspace.Files `json:"initialWorkspaceFiles,omitempty"`
	// WorkspaceDefaultsID, if given, must identify today's default files.
	WorkspaceDefaultsID string `json:"workspaceDefaultsId,omitempty"`
	// HarnessFixed means that the caller cannot act on advice to choose another.
	HarnessFixed bool `json:"-"`
}

// Input is a new Agent.
type Input struct {
	Name            string `json:"name"`
	ConfigurationID string `json:"configurationId"`
	Options
}

// Proposal is an Agent and its Configuration before either is saved.
type Proposal struct {
	Name          *string             `json:"name,omitempty"`
	Configuration configuration.Input `json:"configuration"`
	Options

	// Replaces is the saved Agent that the proposal would change, if any.
	Replaces string `json:"-"`
}

// Patch changes the fields that are not nil.
type Patch struct {
	Name            *string
	ConfigurationID *string
	// HarnessAuth points to nil to drop the key.
	HarnessAuth **HarnessAuth
	NativeAdmin *bool
	Plugins     plugin.Selections
	// RepositoryAccess narrows at once, and widens at the next deploy.
	RepositoryAccess *repository.Access
	// ManagerPermissions count from the next call.
	ManagerPermissions policy.Rules
	// InitialFiles can change only until the first deploy has succeeded.
	InitialFiles workspace.Files
}

// RequireActive refuses work on an Agent that is being deleted.
func (a Agent) RequireActive() error {
	if a.Lifecycle == BeingDeleted {
		return fault.New(fault.AgentDeleting, "“%s” is being deleted", a.Name)
	}
	return nil
}

// NeverDeployed reports whether no deploy has succeeded and none is under way.
// Only then are the Agent's initial files still waiting.
func (a Agent) NeverDeployed() bool { return a.ActiveRevisionID == "" && a.PendingRevisionID == "" }

// RequireNeverDeployed refuses work on what an Agent was first made from.
func (a Agent) RequireNeverDeployed() error {
	if !a.NeverDeployed() {
		return fault.New(fault.ResourceConflict, "“%s” has been deployed, so it can no longer go back to the form", a.Name)
	}
	return nil
}
